#include "controllers/garbage_collector.h"

#include "base/format.h"
#include "controllers/events.h"
#include "controllers/pod_deletion.h"

namespace stowage::controllers {
namespace {

template <class Row>
void remove_rows_in(Cluster& cluster, Symbol ns) {
  for (const Id<Row> id : cluster.all<Row>().ids()) {
    if (cluster[id].meta.ns == ns) cluster.remove(id);
  }
}

template <class... Rows>
void remove_objects_in(Cluster& cluster, Symbol ns, KindList<Rows...> /*kinds*/) {
  (remove_rows_in<Rows>(cluster, ns), ...);
}

}  // namespace

void GarbageCollector::on_node(const NodeChange& change) {
  if (change.type == Change::kRemoved) nodes_.push_back(change.node.meta.name);
}

void GarbageCollector::on_object(const ObjectChange& change) {
  if (change.type != Change::kRemoved) return;
  if (const WorkloadId owner = change.as<Workload>()) owners_.push_back(owner);
  if (const auto ns = change.as<Namespace>()) namespaces_.push_back(cluster_[ns].meta.name);
}

void GarbageCollector::reconcile() {
  for (const Symbol name : std::exchange(namespaces_, {})) collect_namespace(name);
  while (!owners_.empty()) {
    for (const WorkloadId owner : std::exchange(owners_, {})) collect_owned(owner);
  }
  for (const Symbol name : std::exchange(nodes_, {})) collect_node(name);
}

void GarbageCollector::collect_owned(WorkloadId owner) {
  while (!cluster_.workloads_of(owner).empty()) cluster_.remove(cluster_.workloads_of(owner).back());
  for (const PodId pod : copy_pods_of(cluster_, owner)) delete_pod(cluster_, pod);
}

void GarbageCollector::clear_node(Symbol name) {
  for (const PodId pod : cluster_.pods_bound_to(name)) {
    // An assumed pod is the scheduler's, which takes it back when its binding fails.
    if (!cluster_[pod].assumed) cluster_.remove(pod);
  }
}

void GarbageCollector::collect_node(Symbol name) {
  if (cluster_.find_node(name)) return;
  kNodeController.normal(cluster_, {Symbol("Node"), {}, name.str()}, "RemovingNode",
                         fmt::format("Node {0} event: Removing Node {0} from Controller", name));
  clear_node(name);
  if (const auto drivers = cluster_.find<CsiNode>({}, name)) cluster_.remove(drivers);
}

void GarbageCollector::collect_namespace(Symbol name) {
  remove_objects_in(cluster_, name, ObjectKinds{});
  for (const PodId pod : cluster_.pods().ids()) {
    if (cluster_[pod].ns() == name) delete_pod(cluster_, pod);
  }
}

}  // namespace stowage::controllers
