#include "state/cluster.h"

#include <algorithm>
#include <limits>

#include "state/device_index.h"

namespace stowage {
namespace {

template <class Key>
std::span<const PodId> pods_listed(const absl::flat_hash_map<Key, std::vector<PodId>>& lists, Key key) {
  const auto found = lists.find(key);
  return found == lists.end() ? std::span<const PodId>{} : found->second;
}

// Moves a pod between lists; the empty key is no list.
template <class Key>
void relist(absl::flat_hash_map<Key, std::vector<PodId>>& lists, PodPositions& positions, PodId id, Key from, Key to) {
  if (from == to) return;
  if (from != Key{}) {
    const auto list = lists.find(from);
    positions.remove(list->second, id);
    if (list->second.empty()) lists.erase(list);
  }
  if (to != Key{}) positions.add(lists[to], id);
}

Symbol idle_on(const PodIndexedFields& pod) { return pod.occupied_node() ? Symbol{} : pod.node_name; }

Symbol live_nomination(const PodIndexedFields& pod) {
  return pod.node_name.empty() && !pod.is_finished() ? pod.nominated_node : Symbol{};
}

}  // namespace

Cluster::Cluster()
    : node_index_(nodes()),
      device_index_(std::make_unique<DeviceIndex>(all<ResourceSlice>(), all<ResourceClaim>())),
      pod_index_(pods(), all<Namespace>()) {}
Cluster::~Cluster() = default;

void Cluster::record(Event event) {
  if (journal_.is_open()) return;
  for (ClusterObserver* observer : observers_) observer->on_event(event);
  events_.record(std::move(event), now_);
}

const PodClass* Cluster::intern(PodTemplate pod_template) {
  ensure_namespace(pod_template.ns);
  return pod_index_.intern(std::move(pod_template), kubernetes_version_);
}

PodId Cluster::add(Pod pod) {
  STOWAGE_CHECK(pod.cls != nullptr);
  pod.serial = ++last_pod_serial_;
  if (pod.created == kNever) pod.created = now_;
  pod.node = pod.has_node() ? find_node(pod.node_name) : NodeId{};
  const PodId id = table<Pod>().insert(std::move(pod));
  if (journal_.is_recording()) journal_.record([this, id] { remove(id); });
  pod_changed(Change::kAdded, id, {}, PodIndexedFields::of(pods()[id]));
  return id;
}

void Cluster::remove(PodId id) {
  pod_changed(Change::kRemoved, id, PodIndexedFields::of(pods()[id]), {});
  Pod removed = table<Pod>().erase(id);
  if (!journal_.is_recording()) return;
  journal_.record([this, id, saved = std::move(removed)]() mutable {
    table<Pod>().revive(id, std::move(saved));
    pod_changed(Change::kAdded, id, {}, PodIndexedFields::of(pods()[id]));
  });
}

void Cluster::place(PodId pod, NodeId node) {
  if (journal_.is_recording()) {
    const Pod& row = pods()[pod];
    if (row.has_node() && !row.node) {
      save_pod(pod);
    } else {
      // Slots in place of ids keep the undo small enough to need no allocation.
      constexpr uint32_t kNoSlot = UINT32_MAX;
      journal_.record(
          [this, slot = pod.index, from = row.node ? row.node.index : kNoSlot] {
            place(pods().id_at(slot), from != kNoSlot ? nodes().id_at(from) : NodeId{});
          },
          pod);
    }
  }
  Pod& row = table<Pod>().edit(pod);
  const PodIndexedFields before = PodIndexedFields::of(row);
  row.node = node;
  row.node_name = node ? nodes()[node].meta.name : Symbol{};
  pod_changed(Change::kUpdated, pod, before, PodIndexedFields::of(row));
}

void Cluster::save_pod(PodId id) {
  journal_.record([this, id, saved = Pod(pods()[id])]() mutable {
    const PodIndexedFields before = PodIndexedFields::of(pods()[id]);
    table<Pod>().edit(id) = std::move(saved);
    pod_edited(id, before);
  });
}

void Cluster::pod_edited(PodId id, const PodIndexedFields& before) {
  STOWAGE_CHECK(pods().has_kept_key(id));
  Pod& pod = table<Pod>().edit(id);
  if (pod.node_name != before.node_name) {
    const Node* named = get(pod.node);
    if (named == nullptr || named->meta.name != pod.node_name) pod.node = find_node(pod.node_name);
  }
  pod_changed(Change::kUpdated, id, before, PodIndexedFields::of(pod));
}

void Cluster::pod_changed(Change type, PodId id, const PodIndexedFields& before, const PodIndexedFields& after) {
  if (before.occupied_node() != after.occupied_node() || before.cls != after.cls) {
    occupy(id, before, -1);
    occupy(id, after, +1);
  } else if (before.terminating != after.terminating) {
    placement_generation_ = ++last_generation_;
  }
  pod_index_.pod_changed(id, before, after);
  relist(owned_pods_, owned_positions_, id, before.owner, after.owner);
  relist(idle_bound_, idle_positions_, id, idle_on(before), idle_on(after));

  const Symbol from = live_nomination(before);
  const Symbol to = live_nomination(after);
  if (from != to) {
    if (!from.empty() && std::erase(nominated_[from], id) > 0 && nominated_[from].empty()) nominated_.erase(from);
    if (!to.empty()) nominated_[to].push_back(id);
  }
  if (from != to || before.cls != after.cls) {
    if (!from.empty()) node_info_changed(find_node(from));
    if (!to.empty()) node_info_changed(find_node(to));
  }
  const bool knows_claims = !all<ResourceClaim>().empty() || !all<ResourceClaimTemplate>().empty();
  if (knows_claims && pods()[id].spec().has_resource_claims()) pod_with_claims_changed(id, before, after);

  if (journal_.is_open()) return;
  const PodChange change{type, id, pods()[id], before, after};
  for (ClusterObserver* observer : observers_) observer->on_pod(change);
}

void Cluster::occupy(PodId id, const PodIndexedFields& pod, int sign) {
  if (!pod.occupied_node()) return;
  NodeInfo& info = node_infos_[pod.node.index];
  if (sign > 0) {
    info.add(id, *pod.cls);
  } else {
    info.remove(id, *pod.cls);
  }
  if ((priorities_[pod.cls->priority] += sign) == 0) priorities_.erase(pod.cls->priority);
  for (const Volume& volume : pod.cls->volumes) {
    if (volume.type != Volume::Type::kClaim) continue;
    const std::pair claim{pod.cls->ns, volume.source};
    absl::btree_multiset<PodId>& users = claim_users_[claim];
    shared_claims_ -= users.size() > 1 ? 1 : 0;
    if (sign > 0) {
      users.insert(id);
    } else {
      users.erase(id);
    }
    shared_claims_ += users.size() > 1 ? 1 : 0;
    if (users.empty()) claim_users_.erase(claim);
  }
  node_info_changed(pod.node);
}

// The node may be absent.
void Cluster::node_info_changed(NodeId id) {
  placement_generation_ = ++last_generation_;
  if (!id) return;
  node_info_generations_[id.index] = last_generation_;
  node_info_log_.add(id.index, nodes().slots());
}

std::vector<PodId> Cluster::pods_bound_to(Symbol node_name) const {
  const std::span<const PodId> idle = pods_listed(idle_bound_, node_name);
  std::vector<PodId> bound;
  if (const NodeId node = find_node(node_name)) bound = node_info(node).pods;
  bound.insert(bound.end(), idle.begin(), idle.end());
  return bound;
}

std::span<const PodId> Cluster::pods_of(WorkloadId owner) const { return pods_listed(owned_pods_, owner); }

std::span<const PodId> Cluster::pods_nominated_to(Symbol node_name) const { return pods_listed(nominated_, node_name); }

std::vector<NodeId> Cluster::nominated_nodes() const {
  std::vector<NodeId> found;
  for (const auto& entry : nominated_) {
    if (const NodeId node = find_node(entry.first)) found.push_back(node);
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::vector<PodId> Cluster::select_pods(Symbol ns, const LabelSelector& selector) const {
  std::vector<PodId> selected;
  for (const PodClass* cls : pod_index_.select(ns, selector).classes) {
    const std::span<const PodId> members = pod_index_.pods_of(*cls);
    selected.insert(selected.end(), members.begin(), members.end());
  }
  return selected;
}

const absl::btree_multiset<PodId>& Cluster::claim_users(Symbol ns, Symbol claim) const {
  static const absl::btree_multiset<PodId> none;
  const auto found = claim_users_.find(std::pair{ns, claim});
  return found == claim_users_.end() ? none : found->second;
}

NodeId Cluster::put(Node node) {
  if (const NodeId existing = find_node(node.meta.name)) {
    node.meta.created = nodes()[existing].meta.created;
    replace_node(existing, std::move(node));
    return existing;
  }
  if (node.meta.created == kNever) node.meta.created = now_;
  const NodeId id = table<Node>().insert(std::move(node));
  if (journal_.is_recording()) journal_.record([this, id] { remove(id); });
  node_appeared(id);
  return id;
}

void Cluster::node_appeared(NodeId id) {
  const Node& node = nodes()[id];
  node_infos_.resize(nodes().slots());
  node_info_generations_.resize(nodes().slots());
  node_infos_[id.index].set_allocatable(node);
  volume_limit_changed(node.meta.name, get<CsiNode>({}, node.meta.name));
  node_index_.add(id, node);
  node_changed({Change::kAdded, id, node, nullptr});

  for (const PodId pod : pods_bound_to(node.meta.name)) {
    const PodIndexedFields before = PodIndexedFields::of(pods()[pod]);
    table<Pod>().edit(pod).node = id;
    pod_edited(pod, before);
  }
}

// The node may be absent, and its CSINode too.
void Cluster::volume_limit_changed(Symbol node_name, const CsiNode* drivers) {
  const NodeId id = find_node(node_name);
  if (!id) return;
  int lowest = std::numeric_limits<int>::max();
  if (drivers != nullptr) {
    for (const CsiNode::Driver& driver : drivers->drivers)
      lowest = std::min(lowest, driver.max_volumes.value_or(lowest));
    lowest -= static_cast<int>(volume_index_.attachments_of(node_name).size());
  }
  node_infos_[id.index].volumes_in_limit = lowest;
  node_info_changed(id);
}

void Cluster::update_node(NodeId id, absl::FunctionRef<void(Node&)> change) {
  Node node = nodes()[id];
  change(node);
  replace_node(id, std::move(node));
}

void Cluster::replace_node(NodeId id, Node node) {
  STOWAGE_CHECK(node.meta.name == nodes()[id].meta.name);
  Node before = std::exchange(table<Node>().edit(id), std::move(node));
  const Node& after = nodes()[id];
  if (before.meta.labels != after.meta.labels || before.images != after.images) {
    node_index_.remove(id, before);
    node_index_.add(id, after);
    pod_index_.node_labels_changed();
  }
  node_infos_[id.index].set_allocatable(after);
  node_changed({Change::kUpdated, id, after, &before});
  if (!journal_.is_recording()) return;
  journal_.record([this, id, saved = std::move(before)]() mutable { replace_node(id, std::move(saved)); });
}

void Cluster::remove(NodeId id) {
  const Node& node = nodes()[id];
  for (const PodId pod : pods_bound_to(node.meta.name)) {
    const PodIndexedFields before = PodIndexedFields::of(pods()[pod]);
    table<Pod>().edit(pod).node = {};
    pod_edited(pod, before);
  }
  node_changed({Change::kRemoved, id, node, nullptr});
  node_index_.remove(id, node);

  Node removed = table<Node>().erase(id);
  if (!journal_.is_recording()) return;
  journal_.record([this, id, saved = std::move(removed)]() mutable {
    table<Node>().revive(id, std::move(saved));
    node_appeared(id);
  });
}

void Cluster::node_changed(const NodeChange& change) {
  node_info_changed(change.id);
  nodes_generation_ = last_generation_;
  node_log_.add(change.id.index, nodes().slots());
  if (journal_.is_open()) return;
  if (!all<ResourceSlice>().empty() &&
      (change.type == Change::kAdded ||
       (change.before != nullptr && change.before->pool_name() != change.node.pool_name())))
    observe_devices_of(change.id);
  for (ClusterObserver* observer : observers_) observer->on_node(change);
}

ClusterObserver::ClusterObserver(Cluster& cluster) : observed_(cluster) { observed_.observers_.push_back(this); }
ClusterObserver::~ClusterObserver() { std::erase(observed_.observers_, this); }

}  // namespace stowage
