#include <algorithm>
#include <map>

#include "base/format.h"
#include "base/json_fields.h"
#include "base/overloaded.h"
#include "codec/decode/canonical.h"
#include "codec/decode/field_readers.h"
#include "manifest/loader.h"
#include "model/catalogue.h"
#include "model/well_known.h"
#include "state/node_claims.h"

// The members of Loader that remember what a side of `diff` holds, and take away what the second side drops.
namespace stowage::manifest {
namespace {

template <class Range>
auto copy_of(const Range& ids) {
  return std::vector(ids.begin(), ids.end());
}

// With all that it owns, as the garbage collector would.
void delete_workload_now(Cluster& cluster, WorkloadId id) {
  if (!id) return;
  for (const PodId pod : copy_of(cluster.pods_of(id))) cluster.remove(pod);
  for (const WorkloadId child : copy_of(cluster.workloads_of(id))) {
    if (cluster[child].owner != id) continue;
    cluster.update(child, [](Workload& row) { row.owner = {}; });  // owners in the input may form a ring
    delete_workload_now(cluster, child);
  }
  if (cluster.get(id) != nullptr) cluster.remove(id);
}

void delete_node_now(Cluster& cluster, NodeId id) {
  for (const PodId pod : cluster.pods_bound_to(cluster[id].meta.name)) cluster.remove(pod);
  cluster.remove(id);
}

void delete_object_now(Cluster& cluster, const ObjectKey& key, const json::object& body) {
  const ObjectMeta meta{.name = std::get<2>(key), .ns = std::get<1>(key)};
  // A custom resource owns its pods through a stand-in.
  const Symbol kind = filed_kind(fields::text(body, "apiVersion"), fields::text(body, "kind"));
  delete_workload_now(cluster, cluster.all<Workload>().find({meta.ns, meta.name.view(), kind}));
  codec::Decoded blank = codec::blank_record(body);
  std::visit(Overloaded{[](Event&) {}, [](Workload&) {},
                        [&](codec::DecodedPod&) {
                          if (const PodId id = cluster.find<Pod>(meta.ns, meta.name)) cluster.remove(id);
                        },
                        [&](Node&) {
                          if (const NodeId id = cluster.find_node(meta.name)) delete_node_now(cluster, id);
                        },
                        [&]<class Row>(Row& row) {
                          row.meta = meta;
                          if (const Id<Row> id = cluster.all<Row>().find_namesake(row)) cluster.remove(id);
                        }},
             blank);
  if (std::holds_alternative<ScaledObject>(blank)) {
    for (const HpaId id : cluster.all<HorizontalPodAutoscaler>().ids()) {
      if (cluster[id].meta.ns == meta.ns && cluster[id].scaled_object == meta.name) cluster.remove(id);
    }
  }
  if (std::holds_alternative<KarpenterNodePool>(blank)) delete_node_claims_of(cluster, meta.name);
}

// Whether the second side's own files give the pool another maximum than the first side has.
bool changes_maximum(const ComparedInput* side, Symbol pool) {
  const ObjectKey key{Symbol("NodePool.stowage.dev"), Symbol(), pool};
  if (side == nullptr || side->before == nullptr || !side->own.contains(key)) return false;
  const auto maximum_in = [&](const ComparedInput& input) {
    const auto found = input.objects.find(key);
    if (found == input.objects.end()) return json::array();
    json::object spec = fields::child(codec::parse_raw(found->second.text), "spec");
    return json::array{json::value(spec["maxNodes"]), json::value(spec["totalMaxNodes"])};
  };
  return maximum_in(*side) != maximum_in(*side->before);
}

// An auto scaling group obeys its maximum at once. GKE and AKS leave an autoscaled pool to the autoscaler.
bool is_shrunk_by_cloud(const PoolSpec& spec, const Node& member) {
  const MachineType* machine = find_built_in_type(member.instance_type().view());
  if (machine == nullptr) machine = find_built_in_type(spec.machine_type.view());
  return (machine != nullptr && machine->cloud == CloudKind::kEks) ||
         (spec.min_nodes == spec.max_nodes && spec.total_min_nodes == spec.total_max_nodes);
}

// The newest of the fullest zone goes first, which keeps the zones even.
void delete_nodes_beyond(Cluster& cluster, std::vector<NodeId> nodes, size_t most) {
  std::ranges::sort(nodes, {},
                    [&](NodeId id) { return std::pair(cluster[id].meta.created, cluster[id].meta.name.view()); });
  std::map<Symbol, std::vector<NodeId>> by_zone;
  for (const NodeId id : nodes) by_zone[cluster[id].zone()].push_back(id);
  for (size_t left = nodes.size(); left > most; --left) {
    std::vector<NodeId>& fullest =
        std::ranges::max_element(by_zone, {}, [](const auto& zone) { return zone.second.size(); })->second;
    delete_node_now(cluster, fullest.back());
    fullest.pop_back();
  }
}

}  // namespace

void Loader::remember_document(Symbol kind, const json::object& body) {
  if (compared_ == nullptr) return;
  const std::string_view name = fields::metadata_text(body, "name");
  ObjectKey key{kind, {}, Symbol(name)};
  for (int count = 2; compared_->objects.contains(key); ++count) {
    std::get<2>(key) = Symbol(fmt::format("{}#{}", name, count));
  }
  compared_->objects[key] = {codec::canonical_json(body)};
}

void Loader::find_deleted() {
  if (compared_ == nullptr) return;
  for (const PendingManifest& manifest : pending_) {
    if (manifest.is_own) compared_->own.try_emplace(manifest.key);
  }
  if (compared_->before == nullptr) return;
  for (const auto& [key, manifests] : compared_->before->own) {
    // What only the first side's dump holds is not taken from the manifests that both sides have.
    if (!compared_->own.contains(key) && (!manifests.empty() || index_.contains(key))) deleted_.insert(key);
  }
}

// Without a dump's copy, the nodes that both sides have were launched from the first side's manifests.
void Loader::recall_first_sides_node_pools() {
  if (compared_ == nullptr || compared_->before == nullptr) return;
  const auto recall = [&]<class Row>(Id<Row> id, Symbol kind) {
    const auto earlier = compared_->before->objects.find({kind, {}, cluster_[id].meta.name});
    if (earlier == compared_->before->objects.end() || !cluster_[id].meta.uid.empty() || cluster_[id].loaded_hash)
      return;
    json::object body = codec::parse_raw(earlier->second.text);
    const codec::Decoded record = codec::decode(body, {}, specs_);
    cluster_.update(id, [&](Row& row) { remember_first_copy(std::get_if<Row>(&record), row); });
  };
  for (const KarpenterPoolId id : cluster_.all<KarpenterNodePool>().ids()) recall(id, kKarpenterPoolKind);
  for (const Id<NodeClass> id : cluster_.all<NodeClass>().ids()) recall(id, cluster_[id].kind);
}

void Loader::delete_objects() {
  if (compared_ == nullptr) return;
  // A namespace takes all in it along, unless this side still has manifests for it.
  absl::flat_hash_set<Symbol> namespaces;
  for (const auto& [kind, ns, name] : deleted_) {
    if (kind == "Namespace") namespaces.insert(name);
    // A pool takes its nodes along, but for those that this side's own files hold.
    if (kind != "NodePool.stowage.dev") continue;
    for (const NodeId node : cluster_.nodes().ids()) {
      const bool is_own = compared_->own.contains({Symbol("Node"), Symbol(), cluster_[node].meta.name});
      if (cluster_[node].pool_name() == name && !is_own && !cluster_.karpenter_pool_of(cluster_[node]))
        delete_node_now(cluster_, node);
    }
  }
  for (const PendingManifest& manifest : pending_) {
    if (!deleted_.contains(manifest.key)) namespaces.erase(std::get<1>(manifest.key));
  }
  std::erase_if(compared_->objects, [&](const auto& entry) {
    if (!deleted_.contains(entry.first) && !namespaces.contains(std::get<1>(entry.first))) return false;
    delete_object_now(cluster_, entry.first, codec::parse_raw(entry.second.text));
    return true;
  });
  for (const WorkloadId id : cluster_.all<Workload>().ids()) {
    const Workload* workload = cluster_.get(id);
    if (workload != nullptr && namespaces.contains(workload->meta.ns)) delete_workload_now(cluster_, id);
  }
  // The pods of an owner that the dump lacks are compared through its stand-in.
  cluster_.all<Workload>().for_each([&](WorkloadId, const Workload& owner) {
    if (owner.owner_state != OwnerState::kAssumed || owner.owner || !owner.pod.spec) return;
    const json::object body{
        {"spec", {{"replicas", owner.replicas}, {"template", {{"spec", codec::parse_raw(owner.pod.spec->source)}}}}}};
    compared_->objects.try_emplace({Symbol(owner.kind_name()), owner.meta.ns, owner.meta.name},
                                   ComparedInput::Object{codec::canonical_json(body)});
  });
}

// A pool file may be older than the dump, so only a change of its maximum removes nodes.
void Loader::shrink_pools() {
  cluster_.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    const PoolSpec& spec = pool.spec;
    if (!pool.meta.annotations.has(known::kReadFrom) || (!spec.total_max_nodes && !spec.max_nodes)) return;
    std::vector<NodeId> nodes;
    cluster_.nodes().for_each([&](NodeId id, const Node& node) {
      if (node.pool_name() == pool.meta.name) nodes.push_back(id);
    });
    const int64_t most = spec.total_max_nodes
                             ? *spec.total_max_nodes
                             : spec.max_nodes.value_or(0) * std::max<int64_t>(std::ssize(spec.zones), 1);
    if (std::ssize(nodes) <= most) return;
    Diagnostic excess =
        input_.provenance.diagnostic("NodePool", pool.meta, "spec",
                                     fmt::format("the input has {} of {}, which may have {}; ",
                                                 counted(std::ssize(nodes), "node"), pool.meta.name, most));
    if (changes_maximum(compared_, pool.meta.name) && is_shrunk_by_cloud(spec, cluster_[nodes.front()])) {
      excess.message += "the rest are removed at the start with their pods, and the cloud may choose other nodes";
      delete_nodes_beyond(cluster_, std::move(nodes), static_cast<size_t>(most));
      return diagnostics_.note(excess);
    }
    excess.message += "only those go that the autoscaler finds unneeded";
    excess.fix = "to see the smaller pool, give the manifests without the nodes";
    diagnostics_.warn(excess);
  });
}

}  // namespace stowage::manifest
