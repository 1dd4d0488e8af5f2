#include <algorithm>

#include "model/well_known.h"
#include "state/cluster.h"

// The members of Cluster for every kind but pods and nodes.
namespace stowage {

template <class Row>
void Cluster::object_appeared(Id<Row> id) {
  if constexpr (std::is_same_v<Row, Workload>) owner_changed(id, {}, (*this)[id].owner);
  if constexpr (std::is_same_v<Row, PodDisruptionBudget>) budgets_by_class_.clear();
  object_changed({Change::kAdded, id});
}

ObjectKinds::AnyId Cluster::put_object(ObjectKinds::Apply<AnyPointer> object) {
  const auto put_row = [this]<class Row>(Row* row) -> ObjectKinds::AnyId {
    ensure_namespace(row->meta.ns);
    if constexpr (std::is_same_v<Row, Namespace>) row->meta.labels.set(known::kNamespaceName, row->meta.name);
    if (const Id<Row> existing = all<Row>().find(key_of(*row))) {
      if constexpr (std::is_same_v<Row, PodDisruptionBudget>) {
        if (row->selector != (*this)[existing].selector) budgets_by_class_.clear();
      }
      row->meta.created = (*this)[existing].meta.created;
      update(existing, [&](Row& stored) { stored = std::move(*row); });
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
      const std::optional<LabelSelector> selector = row.selector;
      change();
      STOWAGE_CHECK(row.selector == selector || budgets_by_class_.empty());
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
    Row removed = table<Row>().erase(id);
    if constexpr (std::is_same_v<Row, PodDisruptionBudget>) budgets_by_class_.clear();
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
  if (const auto volume = change.as<PersistentVolume>()) {
    volume_index_.update(volume, change.type == Change::kRemoved ? nullptr : &(*this)[volume]);
  }
  if (!change.as<Workload>() && !change.as<PodDisruptionBudget>() && !change.as<HorizontalPodAutoscaler>() &&
      !change.as<VerticalPodAutoscaler>()) {
    placement_generation_ = ++last_generation_;
  }
  if (journal_.is_open()) return;
  for (ClusterObserver* observer : observers_) observer->on_object(change);
}

void Cluster::ensure_namespace(Symbol name) {
  if (!name.empty() && !find<Namespace>({}, name.view())) put(Namespace{.meta = {.name = name}, .implied = true});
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

std::span<const PdbId> Cluster::budgets_of(const PodClass& cls) const {
  if (all<PodDisruptionBudget>().empty()) return {};
  const auto [entry, is_new] = budgets_by_class_.try_emplace(&cls);
  std::vector<PdbId>& budgets = entry->second;
  if (is_new) {
    all<PodDisruptionBudget>().for_each([&](PdbId id, const PodDisruptionBudget& budget) {
      if (budget.meta.ns == cls.ns && budget.selector && budget.selector->matches(cls.labels)) budgets.push_back(id);
    });
  }
  return budgets;
}

}  // namespace stowage
