#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <map>
#include <memory>
#include <set>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "model/catalogue.h"
#include "model/kubernetes_version.h"
#include "state/event_log.h"
#include "state/journal.h"
#include "state/node_change_log.h"
#include "state/node_index.h"
#include "state/node_info.h"
#include "state/observer.h"
#include "state/pod_index.h"
#include "state/volume_index.h"

namespace stowage {

class DeviceIndex;

// The cluster state: a table for each struct of model/kinds.h, and the indexes over them. One thread owns it.
// Every change goes through put, update, remove or place, which keep the indexes right, tell the observers,
// and inside a WhatIf record how to undo it.
class Cluster {
 public:
  Cluster();
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // Whoever drives the engine sets the time. Nothing else reads a clock.
  Instant now() const { return now_; }
  void set_now(Instant now) { now_ = now; }

  // model/version_changes.h has what depends on it. Set it before any pod is admitted.
  const KubernetesVersion& kubernetes_version() const { return kubernetes_version_; }
  void set_kubernetes_version(const KubernetesVersion& version) { kubernetes_version_ = version; }

  // Node auto-provisioning is on, so admission tolerates the taints of GPU and Arm nodes that do not exist yet.
  bool provisions_any_machine() const { return provisions_any_machine_; }
  void set_provisions_any_machine(bool is_on) { provisions_any_machine_ = is_on; }

  // It is a GKE Autopilot cluster: Google makes the nodes, adjusts the pods' requests, and bills most pods and not
  // their nodes.
  bool is_autopilot() const { return is_autopilot_; }
  void set_autopilot(bool is_on) { is_autopilot_ = is_on; }

  // The machine types and prices, with this cluster's region and MachineType objects. Set it before any pool is shaped.
  const Catalogue& catalogue() const { return catalogue_; }
  Catalogue& catalogue() { return catalogue_; }

  // Other controllers and people act on it too, as in `run`. Their cordons and taints stay, and every protection of a
  // pod holds on every node.
  bool is_shared() const { return is_shared_; }
  void set_shared(bool is_on) { is_shared_ = is_on; }

  // Set before any pool is shaped or any live node is read.
  const TaintConfig& taint_config() const { return taint_config_; }
  void set_taint_config(TaintConfig config) { taint_config_ = std::move(config); }

  // ---- Reading

  template <class Row>
  const Table<Row>& all() const {
    return std::get<Table<Row>>(tables_);
  }
  const Table<Pod>& pods() const { return all<Pod>(); }
  const Table<Node>& nodes() const { return all<Node>(); }

  template <class Row>
  const Row& operator[](Id<Row> id) const {
    return all<Row>()[id];
  }
  // Null when the row has gone.
  template <class Row>
  const Row* get(Id<Row> id) const {
    return all<Row>().contains(id) ? &all<Row>()[id] : nullptr;
  }
  // By name; `ns` is empty for cluster-wide kinds.
  template <class Row>
  Id<Row> find(Symbol ns, std::string_view name) const {
    return all<Row>().find({ns, name, {}});
  }
  template <class Row>
  Id<Row> find(Symbol ns, Symbol name) const {
    return all<Row>().find(ns, name);
  }
  template <class Row>
  const Row* get(Symbol ns, Symbol name) const {
    return get(find<Row>(ns, name));
  }
  NodeId find_node(Symbol name) const { return find<Node>({}, name); }
  WorkloadId find_workload(WorkloadKind kind, Symbol ns, std::string_view name) const {
    return all<Workload>().find({ns, name, filed_kind(kind)});
  }
  // For a reference without an API group. The kind Job finds a Volcano Job if no Job has that name.
  WorkloadId find_workload(Symbol kind, Symbol ns, std::string_view name) const {
    const WorkloadId id = all<Workload>().find({ns, name, kind});
    return id || kind != filed_kind(WorkloadKind::kJob) ? id : find_workload(WorkloadKind::kVolcanoJob, ns, name);
  }

  const NodeInfo& node_info(NodeId node) const { return node_infos_[node.index]; }
  // The pods with this nodeName, finished ones too, even if the node is absent. NodeInfo::pods has those that occupy
  // it.
  std::vector<PodId> pods_bound_to(Symbol node_name) const;
  // An owner's pods, also after it has gone. Changing any of them invalidates the span.
  std::span<const PodId> pods_of(WorkloadId owner) const;
  // The ReplicaSets of a Deployment, the Jobs of a CronJob.
  std::span<const WorkloadId> workloads_of(WorkloadId owner) const;
  // Follows owners up: from a ReplicaSet to its Deployment.
  WorkloadId top_owner(WorkloadId workload) const;
  // Every pod that matches, whatever its state.
  std::vector<PodId> select_pods(Symbol ns, const LabelSelector& selector) const;
  std::span<const PodId> pods_nominated_to(Symbol node_name) const;
  bool has_nominated_pods() const { return !nominated_.empty(); }
  // The nodes that some pod is nominated to, by id.
  std::vector<NodeId> nominated_nodes() const;
  // The pods that occupy a node and use this claim, once for each of their volumes that names it.
  const absl::btree_multiset<PodId>& claim_users(Symbol ns, Symbol claim) const;
  bool has_claims_with_several_users() const { return shared_claims_ > 0; }
  // True if any pod that occupies a node has a lower priority.
  bool has_pods_below(int32_t priority) const { return !priorities_.empty() && priorities_.begin()->first < priority; }
  // The budgets that select pods of this class, by slot. Valid until a budget comes or goes.
  std::span<const PdbId> budgets_of(const PodClass& cls) const { return pod_index_.budgets_of(cls); }
  // The Services whose selector is not empty and selects pods of this class, by slot.
  std::vector<Id<Service>> services_of(const PodClass& cls) const;
  // A node has at most one of these two, although a NodePool of each kind may have the same name.
  PoolId pool_of(const Node& node) const {
    return karpenter_pool_of(node) ? PoolId{} : find<NodePool>({}, node.pool_name());
  }
  KarpenterPoolId karpenter_pool_of(const Node& node) const {
    if (all<KarpenterNodePool>().empty()) return {};
    return find<KarpenterNodePool>({}, node.meta.labels.get(kKarpenterPoolLabel));
  }

  const NodeIndex& node_index() const { return node_index_; }
  const VolumeIndex& volume_index() const { return volume_index_; }
  const DeviceIndex& device_index() const { return *device_index_; }
  // The index is a cache: filling it changes no answer, so const users may do so.
  PodIndex& pod_index() const { return pod_index_; }

  // A generation tells a cache that it is stale. None is reused for another state, and a what-if restores the first
  // two. This one changes with any Node.
  uint64_t nodes_generation() const { return nodes_generation_; }
  // This one also changes with the pods on the nodes, and with every object but workloads, budgets, HPAs and VPAs.
  uint64_t placement_generation() const { return placement_generation_; }
  // These change, by node slot, with that node, its NodeInfo, its CSINode, its VolumeAttachments, its devices and the
  // pods nominated to it.
  std::span<const uint64_t> node_info_generations() const { return node_info_generations_; }
  // This one changes with the result of budgets_of.
  uint64_t budgets_generation() const { return budgets_generation_; }
  // The slots whose Node has changed, and those whose node_info_generations have.
  const NodeChangeLog& node_log() const { return node_log_; }
  const NodeChangeLog& node_info_log() const { return node_info_log_; }

  // ---- Changing

  const PodClass* intern(PodTemplate pod_template);

  // The pod's name must be new in its namespace.
  PodId add(Pod pod);
  // Adds an object, or replaces the one of that name, which keeps its id and creation time.
  NodeId put(Node node);
  template <class Row>
  Id<Row> put(Row row) {
    return std::get<Id<Row>>(put_object(&row));
  }

  // `change(Row&)` must not alter the name, nor a budget's selector.
  template <class Row, class Edit>
  void update(Id<Row> id, Edit&& change) {
    if constexpr (std::is_same_v<Row, Pod>) {
      if (journal_.is_recording()) save_pod(id);
      Pod& pod = table<Pod>().edit(id);
      const PodIndexedFields before = PodIndexedFields::of(pod);
      change(pod);
      pod_edited(id, before);
    } else if constexpr (std::is_same_v<Row, Node>) {
      update_node(id, [&](Node& node) { change(node); });
    } else {
      update_object(id, [&] { change(table<Row>().edit(id)); });
    }
  }

  // Puts a pod on a node, or with no id takes it off. It runs no filter. Inside a what-if, and for an assumed pod,
  // any such move takes and frees the devices of its claims.
  void place(PodId pod, NodeId node);

  // Removes an object at once, and nothing cascades: the pods of a removed node stay bound to its name.
  void remove(PodId id);
  void remove(NodeId id);
  template <class Row>
  void remove(Id<Row> id) {
    remove_object(id);
  }

  // Shows the catalogue the node's slices. It happens by itself as they come, but a new catalogue needs it again.
  void observe_devices_of(NodeId node);

  // Code that changes the cluster only to look ahead checks this.
  bool is_in_what_if() const { return journal_.is_open(); }

  // Does nothing inside a what-if.
  void record(Event event);
  EventLog& events() { return events_; }
  const EventLog& events() const { return events_; }

 private:
  friend class ClusterObserver;
  friend class WhatIf;

  template <class... Rows>
  using Tables = std::tuple<Table<Pod>, Table<Node>, Table<Rows>...>;
  template <class... Rows>
  using AnyPointer = std::variant<Rows*...>;

  template <class Row>
  Table<Row>& table() {
    return std::get<Table<Row>>(tables_);
  }

  // These three dispatch on the kind, so that the code that copies and moves each struct is compiled only once.
  ObjectKinds::AnyId put_object(ObjectKinds::Apply<AnyPointer> object);
  void update_object(ObjectKinds::AnyId any_id, absl::FunctionRef<void()> change);
  void remove_object(ObjectKinds::AnyId any_id);

  void update_node(NodeId id, absl::FunctionRef<void(Node&)> change);
  void save_pod(PodId id);
  void ensure_namespace(Symbol name);
  void pod_edited(PodId id, const PodIndexedFields& before);
  void pod_changed(Change type, PodId id, const PodIndexedFields& before, const PodIndexedFields& after);
  void occupy(PodId id, const PodIndexedFields& pod, int sign);
  void node_info_changed(NodeId id);
  void node_appeared(NodeId id);
  void volume_limit_changed(Symbol node_name, const CsiNode* drivers);
  void replace_node(NodeId id, Node node);
  void node_changed(const NodeChange& change);
  void object_changed(const ObjectChange& change);
  void owner_changed(WorkloadId id, WorkloadId before, WorkloadId after);
  void index_budget(PdbId id, int sign);
  void pod_with_claims_changed(PodId id, const PodIndexedFields& before, const PodIndexedFields& after);
  // `leaving` is an object that is being removed, if any.
  void mark_particular_claims(PodId id, ObjectKinds::AnyId leaving);
  void device_object_changed(const ObjectChange& change);
  template <class Row>
  void object_appeared(Id<Row> id);

  Instant now_ = kInfinitePast;
  KubernetesVersion kubernetes_version_;
  bool provisions_any_machine_ = false;
  bool is_autopilot_ = false;
  bool is_shared_ = false;
  Catalogue catalogue_;
  TaintConfig taint_config_;
  ObjectKinds::Apply<Tables> tables_;
  Journal journal_;
  std::vector<ClusterObserver*> observers_;
  EventLog events_;
  uint32_t last_pod_serial_ = 0;

  NodeIndex node_index_;
  VolumeIndex volume_index_;
  std::unique_ptr<DeviceIndex> device_index_;
  mutable PodIndex pod_index_;
  std::vector<NodeInfo> node_infos_;
  // Pods that name a node and are in no NodeInfo: they have finished, or the node does not exist.
  absl::flat_hash_map<Symbol, std::vector<PodId>> idle_bound_;
  PodPositions idle_positions_;
  absl::flat_hash_map<WorkloadId, std::vector<PodId>> owned_pods_;
  PodPositions owned_positions_;
  absl::flat_hash_map<WorkloadId, std::vector<WorkloadId>> owned_workloads_;
  absl::flat_hash_map<Symbol, std::vector<PodId>> nominated_;
  absl::flat_hash_map<std::pair<Symbol, Symbol>, absl::btree_multiset<PodId>> claim_users_;
  int shared_claims_ = 0;              // those with several users
  std::map<int32_t, int> priorities_;  // pod counts by priority, of the pods that occupy a node
  // By namespace and the first label of their selector. Built on first use after a Service has changed.
  mutable std::optional<absl::flat_hash_map<std::pair<Symbol, Label>, std::vector<Id<Service>>>> services_by_label_;

  uint64_t last_generation_ = 0;
  uint64_t nodes_generation_ = 0;
  uint64_t placement_generation_ = 0;
  uint64_t budgets_generation_ = 0;
  std::vector<uint64_t> node_info_generations_;
  NodeChangeLog node_log_;
  NodeChangeLog node_info_log_;
};

// Undoes, when it ends, every change made to the cluster since it began. Observers hear of none of them.
// What-ifs nest.
class WhatIf {
 public:
  explicit WhatIf(Cluster& cluster);
  ~WhatIf();
  WhatIf(const WhatIf&) = delete;
  WhatIf& operator=(const WhatIf&) = delete;

  // Hands the changes to the what-if around this one, which must exist.
  void keep();

 private:
  Cluster& cluster_;
  size_t mark_;
  uint64_t nodes_generation_;
  uint64_t placement_generation_;
  uint32_t last_pod_serial_;
  bool kept_ = false;
};

}  // namespace stowage
