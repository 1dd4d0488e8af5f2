#include "cost/allocation.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/format.h"
#include "model/autopilot.h"
#include "model/well_known.h"
#include "nodepools/pools.h"
#include "sim/lookup.h"
#include "state/device_index.h"
#include "state/prefetch.h"
#include "state/resource_claims.h"

namespace stowage::cost {
namespace {

// The key of a row that has no namespace and no kind.
std::tuple<Symbol, Symbol, Symbol> key_named(Symbol name) { return {Symbol{}, name, Symbol{}}; }

// OpenCost's default prices for an hour. Only their ratio counts: they are scaled to add up to the node's price.
constexpr double kBasePerMilliCpu = 0.031611 / 1000;
constexpr double kBasePerByte = 0.004237 / (1 << 30);
constexpr double kBasePerGpu = 0.95;

constexpr double kCents = 100;
constexpr double kMillionths = 1e6;

// Counts GPUs and other accelerators. A MIG slice such as nvidia.com/mig-3g.20gb is that many sevenths of a card.
double gpus_in(const Resources& resources) {
  constexpr std::string_view kMig = "nvidia.com/mig-";
  constexpr std::string_view kWhole[] = {"nvidia.com/gpu",  "nvidia.com/gpu.shared", "amd.com/gpu",
                                         "habana.ai/gaudi", "aws.amazon.com/neuron", "google.com/tpu"};
  double gpus = 0;
  for (const Resources::Scalar& scalar : resources.scalars) {
    const std::string_view name = scalar.name.view();
    const auto amount = static_cast<double>(scalar.amount);
    if (std::ranges::count(kWhole, name) > 0) gpus += amount;
    if (name.starts_with(kMig) && name.size() > kMig.size() && absl::ascii_isdigit(name[kMig.size()]))
      gpus += amount * (name[kMig.size()] - '0') / 7;
  }
  return gpus;
}

// As gpu.nvidia.com and gpu.amd.com are.
bool is_gpu_driver(Symbol driver) { return driver.view().starts_with("gpu."); }

double published_gpus(const Cluster& cluster, const Node& node) {
  if (cluster.device_index().slices_on(node.meta.name).empty()) return 0;
  double gpus = 0;
  for (const DeviceOffer& offer : cluster.device_index().offers_to(node.meta.name, node.meta.labels))
    gpus += offer.is_local() && is_gpu_driver(offer.set->driver) ? 1 : 0;
  return gpus;
}

// The pods that share a ResourceClaim have equal parts of its GPUs.
double claimed_gpus(const Cluster& cluster, const Pod& pod) {
  double gpus = 0;
  for (const PodResourceClaim& entry : pod.spec().resource_claims) {
    const ResourceClaim* claim = cluster.get(claim_of(cluster, pod, entry));
    if (claim == nullptr || claim->allocation == nullptr) continue;
    const double part = 1 / static_cast<double>(std::max<size_t>(claim->reserved_for.size(), 1));
    for (const DeviceAllocation::Result& result : claim->allocation->results)
      gpus += is_gpu_driver(result.driver) && !result.admin_access ? part : 0;
  }
  return gpus;
}

Parts amounts_in(const Resources& resources) {
  return {static_cast<double>(resources.milli_cpu), static_cast<double>(resources.memory), gpus_in(resources)};
}

// Divides a price among some amounts of the resources, as in the specification's Appendix A.
Parts divide(double price, const Parts& amounts) {
  const Parts base{amounts.cpu * kBasePerMilliCpu, amounts.memory * kBasePerByte, amounts.gpu * kBasePerGpu};
  if (base.total() <= 0) return {.cpu = price};
  Parts parts;
  parts.add(base, price / base.total());
  return parts;
}

// Rounds each amount to a whole number of 1/`unit`, so that they add up to `total` rounded. The largest remainders are
// rounded up.
void round_together(const std::vector<double*>& amounts, double total, double unit) {
  std::vector<std::pair<double, double*>> remainders;
  double missing = std::round(total * unit);
  for (double* amount : amounts) {
    const double whole = std::floor(*amount * unit);
    remainders.emplace_back(*amount * unit - whole, amount);
    *amount = whole;
    missing -= whole;
  }
  std::ranges::stable_sort(remainders, std::greater{}, [](const auto& entry) { return entry.first; });
  for (const auto& [remainder, amount] : remainders) *amount = (*amount + (missing-- > 0 ? 1 : 0)) / unit;
}

void round_bill(Bill& bill) {
  std::vector<Bill::Row*> rows{&bill.idle};
  for (Bill::Row& row : bill.rows) rows.push_back(&row);
  std::vector<double> totals(rows.size());
  std::vector<double*> monthly;
  std::vector<double*> costs;
  std::vector<double*> idle_parts;
  double cost = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    monthly.push_back(&(totals[i] = rows[i]->per_month.total()));
    costs.push_back(&rows[i]->cost);
    if (rows[i]->idle_per_month > 0) idle_parts.push_back(&rows[i]->idle_per_month);
    cost += rows[i]->cost;
  }
  round_together(monthly, std::accumulate(totals.begin(), totals.end(), 0.0), kCents);
  round_together(costs, cost, kMillionths);
  round_together(idle_parts, totals.front(), kCents);
  for (size_t i = 0; i < rows.size(); ++i) {
    Parts& parts = rows[i]->per_month;
    round_together({&parts.cpu, &parts.memory, &parts.gpu}, totals[i], kCents);
    bill.total.per_month.add(parts, 1);
    bill.total.cost += rows[i]->cost;
  }
}

double hours_in(Duration duration) { return std::chrono::duration<double, std::ratio<3600>>(duration).count(); }

}  // namespace

CostRecorder::CostRecorder(Cluster& cluster, Grouping grouping, const MeasuredUse& use)
    : ClusterObserver(cluster), cluster_(cluster), grouping_(grouping), use_(use), start_(cluster.now()) {
  for (const NodeId id : cluster.nodes().ids()) add_node(id);
}

void CostRecorder::add_node(NodeId id) {
  nodes_.resize(cluster_.nodes().slots());
  nodes_[id.index] = {nodepools::price_of(cluster_, cluster_[id]), cluster_.now()};
  ++(nodes_[id.index].price ? priced_nodes_ : unpriced_nodes_);
  changed_.insert(id.index);
}

void CostRecorder::on_pod(const PodChange& change) {
  const NodeId before = change.before.occupied_node();
  const NodeId after = change.after.occupied_node();
  if (before == after && change.before.cls == change.after.cls && change.before.owner == change.after.owner) return;
  if (before) changed_.insert(before.index);
  if (after) changed_.insert(after.index);
}

void CostRecorder::on_node(const NodeChange& change) {
  if (change.type == Change::kAdded) add_node(change.id);
  if (change.type != Change::kRemoved) return;
  charge_until_now(nodes_[change.id.index]);
  nodes_[change.id.index] = {};
}

void CostRecorder::sample() {
  std::exchange(changed_, {}).for_each([&](uint32_t slot) {
    const NodeId id = cluster_.nodes().id_at(slot);
    if (!id) return;
    charge_until_now(nodes_[slot]);
    prefetch_pods(cluster_, cluster_.node_info(id).pods);
    split(id, nodes_[slot]);
  });
}

void CostRecorder::charge_until_now(NodeCharges& charges) {
  const double hours = hours_in(cluster_.now() - std::exchange(charges.since, cluster_.now()));
  for (const auto& [account, parts] : charges.per_hour) accounts_[account].spent.add(parts, hours);
}

void CostRecorder::split(NodeId id, NodeCharges& charges) {
  const Node& node = cluster_[id];
  charges.per_hour.clear();
  if (charges.price && (cluster_.is_autopilot() || charges.price->source == Price::Source::kAutopilot))
    charges.price = nodepools::price_of(cluster_, node);
  if (!charges.price) return;
  prices_.add(*charges.price);
  const std::vector<PodId>& pods = cluster_.node_info(id).pods;

  if (charges.price->source == Price::Source::kAutopilot) {
    for (const PodId pod_id : pods) {
      const Pod& pod = cluster_[pod_id];
      const double price =
          autopilot::bill_for(cluster_.catalogue(), node, {&pod.cls, 1}, {}).value_or(Price{}).per_hour;
      charges.per_hour.emplace_back(account_of(row_of(pod, node), false),
                                    divide(price, amounts_in(pod.cls->requests.resources)));
    }
    return;
  }

  ResourceList capacity = node.capacity;
  capacity.raise_to(node.allocatable);
  Parts size = amounts_in(Resources::from(capacity));
  size.gpu = std::max(size.gpu, published_gpus(cluster_, node));
  // Time-slicing offers each card several times, and a node without a device plugin offers none.
  const MachineType* machine = cluster_.catalogue().find(node.instance_type().view());
  const double cards = machine != nullptr && machine->gpus > 0 ? machine->gpus : size.gpu;
  const Parts price = divide(charges.price->per_hour, {size.cpu, size.memory, cards});

  Parts taken;
  for (const PodId pod_id : pods) {
    const Pod& pod = cluster_[pod_id];
    Parts amounts = amounts_in(pod.cls->requests.resources);
    amounts.cpu = std::max(amounts.cpu, use_.mean_of(cluster_, pod, known::kCpu));
    amounts.memory = std::max(amounts.memory, use_.mean_of(cluster_, pod, known::kMemory));
    amounts.gpu += claimed_gpus(cluster_, pod);
    taken.add(amounts, 1);
    charges.per_hour.emplace_back(account_of(row_of(pod, node), false), amounts);
  }
  Parts idle = price;
  for (double Parts::*resource : {&Parts::cpu, &Parts::memory, &Parts::gpu}) {
    // Pods that together take more than the node has share its price.
    const double whole = std::max(size.*resource, taken.*resource);
    if (whole <= 0) continue;
    for (auto& [account, parts] : charges.per_hour) parts.*resource *= price.*resource / whole;
    idle.*resource *= 1 - taken.*resource / whole;
  }
  charges.per_hour.emplace_back(account_of(key_named(node.pool_name()), true), idle);
}

CostRecorder::RowKey CostRecorder::row_of(const Pod& pod, const Node& node) const {
  if (grouping_.by == Grouping::By::kNamespace) return key_named(pod.ns());
  if (grouping_.by == Grouping::By::kPool) return key_named(node.pool_name());
  const Workload* owner = cluster_.get(cluster_.top_owner(pod.owner));
  if (grouping_.by == Grouping::By::kWorkload)
    return owner != nullptr ? workload_key(*owner) : RowKey{pod.ns(), sim::workload_name(cluster_, pod), Symbol("Pod")};
  Symbol value = pod.cls->labels.get(grouping_.label);
  if (value.empty() && owner != nullptr) value = owner->meta.labels.get(grouping_.label);
  if (const Namespace* ns = value.empty() ? cluster_.get<Namespace>({}, pod.ns()) : nullptr)
    value = ns->meta.labels.get(grouping_.label);
  return key_named(value);
}

size_t CostRecorder::account_of(const RowKey& key, bool is_idle) {
  const auto [entry, is_new] = account_index_.try_emplace(std::pair(key, is_idle), accounts_.size());
  if (is_new) accounts_.push_back({key, is_idle});
  return entry->second;
}

Bill CostRecorder::bill(bool is_mean) {
  sample();
  Bill bill{.grouping = grouping_,
            .elapsed = cluster_.now() - start_,
            .is_mean = is_mean && cluster_.now() > start_,
            .prices = prices_,
            .priced_nodes = priced_nodes_,
            .unpriced_nodes = unpriced_nodes_};
  std::vector<Parts> per_hour(accounts_.size());
  for (NodeCharges& charges : nodes_) {
    charge_until_now(charges);
    if (bill.is_mean) continue;
    for (const auto& [account, parts] : charges.per_hour) per_hour[account].add(parts, 1);
  }
  std::map<RowKey, Bill::Row> rows;
  for (size_t i = 0; i < accounts_.size(); ++i) {
    const Account& account = accounts_[i];
    if (bill.is_mean) per_hour[i].add(account.spent, 1 / hours_in(bill.elapsed));
    Bill::Row& row = account.is_idle ? bill.idle : rows[account.key];
    row.per_month.add(per_hour[i], nodepools::kHoursPerMonth);
    row.cost += account.spent.total();
    if (account.is_idle && grouping_.by == Grouping::By::kPool)
      rows[account.key].idle_per_month = per_hour[i].total() * nodepools::kHoursPerMonth;
  }
  for (auto& [key, row] : rows) {
    const auto& [ns, name, kind] = key;
    row.name = name.empty() ? std::string(kNoName) : ns.empty() ? name.str() : fmt::format("{}/{}", ns, name);
    row.kind = kind;
    bill.rows.push_back(std::move(row));
  }
  round_bill(bill);
  std::ranges::stable_sort(bill.rows, std::greater{},
                           [](const Bill::Row& row) { return std::round(row.per_month.total() * kCents); });
  return bill;
}

Diagnostic unpriced_warning(int nodes) {
  return {.message = fmt::format("the costs leave out {} of unknown price", counted(nodes, "node")),
          .fix = "give the prices with --prices, or set pricePerHour in a NodePool"};
}

bool is_running_as_given(const Cluster& cluster) {
  bool has_manifests = false;
  cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    const int64_t observed = workload.status.observed_generation;
    has_manifests |= workload.owner_state == OwnerState::kPresent &&
                     (workload.meta.uid.empty() || (observed > 0 && observed < workload.meta.generation));
  });
  cluster.pods().for_each(
      [&](PodId, const Pod& pod) { has_manifests |= pod.awaits_node() && (!pod.origin || pod.origin->uid.empty()); });
  return !has_manifests && !cluster.nodes().empty();
}

}  // namespace stowage::cost
