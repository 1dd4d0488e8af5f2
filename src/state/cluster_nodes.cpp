#include "state/cluster.h"

namespace stowage {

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
  node_index_.add(id, node);
  node_changed({Change::kAdded, id, node, nullptr});

  for (const PodId pod : pods_bound_to(node.meta.name)) {
    const PodIndexedFields before = PodIndexedFields::of(pods()[pod]);
    table<Pod>().edit(pod).node = id;
    pod_edited(pod, before);
  }
}

void Cluster::replace_node(NodeId id, Node node) {
  Node before = std::exchange(table<Node>().edit(id), std::move(node));
  const Node& after = nodes()[id];
  if (before.meta.labels != after.meta.labels || before.images != after.images) {
    node_index_.remove(id, before);
    node_index_.add(id, after);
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
  node_info_generations_[change.id.index] = nodes_generation_ = placement_generation_ = ++last_generation_;
  if (journal_.is_open()) return;
  for (ClusterObserver* observer : observers_) observer->on_node(change);
}

}  // namespace stowage
