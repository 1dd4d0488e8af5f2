#include <algorithm>

#include "model/well_known.h"
#include "state/cluster.h"

// The members of Cluster for every kind but pods and nodes.
namespace stowage {

template <class Row>
void Cluster::object_appeared(Id<Row> id) {
  if constexpr (std::is_same_v<Row, Workload>) owner_changed(id, {}, (*this)[id].owner);
  if constexpr (std::is_same_v<Row, PodDisruptionBudget>) index_budget(id, +1);
  object_changed({Change::kAdded, id});
}

ObjectKinds::AnyId Cluster::put_object(ObjectKinds::Apply<AnyPointer> object) {
  const auto put_row = [this]<class Row>(Row* row) -> ObjectKinds::AnyId {
    ensure_namespace(row->meta.ns);
    if constexpr (std::is_same_v<Row, Namespace>) row->meta.labels.set(known::kNamespaceName, row->meta.name);
    if (const Id<Row> existing = all<Row>().find_namesake(*row)) {
      row->meta.created = (*this)[existing].meta.created;
      update(existing, [&](Row& stored) {
        if constexpr (std::is_same_v<Row, PodDisruptionBudget>) {
          if (row->selector != stored.selector) {
            index_budget(existing, -1);
            stored.selector = row->selector;
            index_budget(existing, +1);
          }
        }
        stored = std::move(*row);
      });
      return existing;
    }
    if (row->meta.created == kNever) row->meta.created = now_;
    const Id<Row> id = table<Row>().insert(std::move(*row));
    if (journal_.is_recording()) journal_.record([this, id] { remove(id); });
    object_appeared(id);
    return id;
  };
  return std::visit(put_row, object);
}

void Cluster::update_object(ObjectKinds::AnyId any_id, absl::FunctionRef<void()> change) {
  const auto update_row = [&]<class Row>(Id<Row> id) {
    const Row& row = (*this)[id];
    if (journal_.is_recording()) journal_.record([this, saved = Row(row)]() mutable { put_object(&saved); });
    if constexpr (std::is_same_v<Row, Workload>) {
      const WorkloadId owner = row.owner;
      change();
      owner_changed(id, owner, row.owner);
    } else if constexpr (std::is_same_v<Row, PodDisruptionBudget> && kChecksAreOn) {
      const std::pair before{row.selector, budgets_generation_};
      change();
      STOWAGE_CHECK(row.selector == before.first || budgets_generation_ != before.second);
    } else {
      change();
    }
    STOWAGE_CHECK(all<Row>().has_kept_key(id));
  };
  std::visit(update_row, any_id);
  object_changed({Change::kUpdated, any_id});
}

void Cluster::remove_object(ObjectKinds::AnyId any_id) {
  object_changed({Change::kRemoved, any_id});
  const auto remove_row = [this]<class Row>(Id<Row> id) {
    if constexpr (std::is_same_v<Row, Workload>) owner_changed(id, (*this)[id].owner, {});
    if constexpr (std::is_same_v<Row, PodDisruptionBudget>) index_budget(id, -1);
    Row removed = table<Row>().erase(id);
    if (!journal_.is_recording()) return;
    journal_.record([this, id, saved = std::move(removed)]() mutable {
      table<Row>().revive(id, std::move(saved));
      object_appeared(id);
    });
  };
  std::visit(remove_row, any_id);
}

void Cluster::object_changed(const ObjectChange& change) {
  if (change.as<Namespace>()) pod_index_.namespace_labels_changed();
  if (change.as<Service>()) services_by_label_.reset();
  if (const auto drivers = change.as<CsiNode>())
    volume_limit_changed((*this)[drivers].meta.name, change.type == Change::kRemoved ? nullptr : &(*this)[drivers]);
  if (const auto volume = change.as<PersistentVolume>()) {
    volume_index_.update(volume, change.type == Change::kRemoved ? nullptr : &(*this)[volume]);
  }
  if (const auto attachment = change.as<VolumeAttachment>()) {
    const Symbol former_node = volume_index_.node_of(attachment);
    volume_index_.update(attachment, change.type == Change::kRemoved ? nullptr : &(*this)[attachment]);
    for (const Symbol node : {former_node, (*this)[attachment].node_name})
      volume_limit_changed(node, get<CsiNode>({}, node));
  }
  if (const auto type = change.as<MachineTypeObject>()) {
    catalogue_.state((*this)[type].meta.name, change.type == Change::kRemoved ? nullptr : (*this)[type].spec);
  }
  if (change.as<ResourceClaim>() || change.as<ResourceSlice>() || change.as<ResourceClaimTemplate>() ||
      change.as<DeviceClass>())
    device_object_changed(change);
  if (!change.as<Workload>() && !change.as<PodDisruptionBudget>() && !change.as<HorizontalPodAutoscaler>() &&
      !change.as<VerticalPodAutoscaler>()) {
    placement_generation_ = ++last_generation_;
  }
  if (journal_.is_open()) return;
  for (ClusterObserver* observer : observers_) observer->on_object(change);
}

void Cluster::ensure_namespace(Symbol name) {
  if (!name.empty() && !find<Namespace>({}, name)) put(Namespace{.meta = {.name = name}, .implied = true});
}

void Cluster::owner_changed(WorkloadId id, WorkloadId before, WorkloadId after) {
  if (before == after) return;
  if (before && std::erase(owned_workloads_[before], id) > 0 && owned_workloads_[before].empty()) {
    owned_workloads_.erase(before);
  }
  if (after) owned_workloads_[after].push_back(id);
}

std::span<const WorkloadId> Cluster::workloads_of(WorkloadId owner) const {
  const auto found = owned_workloads_.find(owner);
  return found == owned_workloads_.end() ? std::span<const WorkloadId>{} : found->second;
}

WorkloadId Cluster::top_owner(WorkloadId workload) const {
  // Bounded, because owner references in the input can form a ring.
  constexpr int kMaxChain = 8;
  for (int step = 0; step < kMaxChain && get(workload) != nullptr; ++step) {
    if (get((*this)[workload].owner) == nullptr) break;
    workload = (*this)[workload].owner;
  }
  return workload;
}

void Cluster::index_budget(PdbId id, int sign) {
  budgets_generation_ = ++last_generation_;
  const PodDisruptionBudget& budget = (*this)[id];
  if (!budget.selector) return;
  pod_index_.index_budget(id, pod_index_.select(budget.meta.ns, *budget.selector), sign);
}

std::vector<Id<Service>> Cluster::services_of(const PodClass& cls) const {
  if (all<Service>().empty()) return {};
  if (!services_by_label_) {
    auto& index = services_by_label_.emplace();
    all<Service>().for_each([&](Id<Service> id, const Service& service) {
      if (!service.selector.empty()) index[{service.meta.ns, *service.selector.begin()}].push_back(id);
    });
  }
  std::vector<Id<Service>> found;
  for (const Label& label : cls.labels) {
    const auto filed = services_by_label_->find(std::pair(cls.ns, label));
    if (filed == services_by_label_->end()) continue;
    std::ranges::copy_if(filed->second, std::back_inserter(found),
                         [&](Id<Service> id) { return cls.labels.includes((*this)[id].selector); });
  }
  std::ranges::sort(found, {}, &Id<Service>::index);
  return found;
}

}  // namespace stowage
