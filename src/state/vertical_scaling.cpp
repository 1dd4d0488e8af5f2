#include "state/vertical_scaling.h"

#include <algorithm>
#include <tuple>

#include "base/format.h"
#include "model/well_known.h"

namespace stowage {
namespace {

// amount * times / over, rounded down to a thousandth of a core or to a byte.
Quantity in_proportion(Symbol resource, Quantity amount, Quantity times, Quantity over) {
  __extension__ using Product = __int128;
  const auto units = [&](Quantity quantity) { return resource == known::kCpu ? quantity.milli() : quantity.value(); };
  const Product scaled = Product{units(amount)} * units(times) / units(over);
  return quantity_of(resource, static_cast<int64_t>(std::min<Product>(scaled, Resources::kMax)));
}

}  // namespace

WorkloadId vpa_target(const Cluster& cluster, const VerticalPodAutoscaler& vpa) {
  const WorkloadId id = cluster.find_workload(vpa.target.kind, vpa.meta.ns, vpa.target.name.view());
  return id && cluster.top_owner(id) == id ? id : WorkloadId{};
}

const VerticalPodAutoscaler* controlling_vpa(const Cluster& cluster, WorkloadId owner) {
  if (cluster.all<VerticalPodAutoscaler>().empty()) return nullptr;
  const Workload* top = cluster.get(cluster.top_owner(owner));
  if (top == nullptr) return nullptr;
  const VerticalPodAutoscaler* oldest = nullptr;
  cluster.all<VerticalPodAutoscaler>().for_each([&](VpaId, const VerticalPodAutoscaler& vpa) {
    if (vpa.target.name != top->meta.name || vpa.meta.ns != top->meta.ns || vpa.target.kind != top->kind_name()) return;
    if (vpa.mode == VerticalPodAutoscaler::Mode::kOff) return;
    if (oldest == nullptr ||
        std::tie(vpa.meta.created, vpa.meta.name) < std::tie(oldest->meta.created, oldest->meta.name))
      oldest = &vpa;
  });
  return oldest;
}

Quantity allowed_request(const Cluster& cluster, const VerticalPodAutoscaler& vpa, const Container& container,
                         Symbol resource, Quantity recommended) {
  const VerticalPodAutoscaler::ContainerPolicy& policy = vpa.policy_for(container.name);
  const Quantity request = container.requests.get(resource);
  const Quantity limit = container.limits.get(resource);
  Quantity amount = policy.capped(resource, recommended);
  cluster.all<LimitRange>().for_each([&](Id<LimitRange>, const LimitRange& range) {
    for (const LimitRange::Item& item : range.items) {
      if (range.meta.ns != vpa.meta.ns || item.type != "Container") continue;
      amount = std::max(amount, item.min.get(resource));
      const Quantity most = item.max.get(resource);
      if (most.is_zero()) continue;
      // The maximum is for the limit, which grows with the request.
      const bool has_ratio = policy.scales_limits && !limit.is_zero() && !request.is_zero();
      amount = std::min(amount, has_ratio ? in_proportion(resource, most, request, limit) : most);
    }
  });
  return policy.scales_limits || limit.is_zero() ? amount : std::min(amount, limit);
}

std::string apply_recommendation(const Cluster& cluster, const VerticalPodAutoscaler& vpa, PodSpec& spec) {
  std::string updates;
  for (size_t index = 0; index < spec.containers.size(); ++index) {
    Container& container = spec.containers[index];
    const ContainerRecommendation* recommendation = vpa.recommendation_for(container.name);
    if (recommendation == nullptr) continue;
    const VerticalPodAutoscaler::ContainerPolicy& policy = vpa.policy_for(container.name);
    std::string parts;
    for (const auto& [resource, target] : recommendation->target) {
      if (!policy.controls(resource)) continue;
      const Quantity before = container.requests.get(resource);
      const Quantity limit = container.limits.get(resource);
      const Quantity request = allowed_request(cluster, vpa, container, resource, target);
      container.requests.set(resource, request);
      parts += fmt::format("{}{} request", parts.empty() ? "" : ", ", resource);
      if (!policy.scales_limits || limit.is_zero()) continue;
      container.limits.set(resource, before.is_zero() ? request : in_proportion(resource, limit, request, before));
      parts += fmt::format(", {} limit", resource);
    }
    if (!parts.empty()) updates += fmt::format("{}container {}: {}", updates.empty() ? "" : "; ", index, parts);
  }
  return updates.empty() ? updates : fmt::format("Pod resources updated by {}: {}", vpa.meta.name, updates);
}

}  // namespace stowage
