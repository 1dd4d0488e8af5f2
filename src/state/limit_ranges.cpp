#include "state/limit_ranges.h"

#include <absl/strings/str_join.h>

#include "base/format.h"
#include "model/pod_requests.h"

namespace stowage {
namespace {

// One item of a range, held against the requests and limits of a container or a pod.
struct RangeCheck {
  const LimitRange::Item& item;
  const ResourceList& requests;
  const ResourceList& limits;
  std::vector<std::string>& breaches;

  void run() const {
    for (const auto& [name, bound] : item.min) check_min(name, bound);
    for (const auto& [name, bound] : item.max) check_max(name, bound);
    for (const auto& [name, bound] : item.max_ratio) check_ratio(name, bound);
  }

  void check_min(Symbol name, Quantity bound) const {
    const auto breach = [&](const std::string& how) {
      breaches.push_back(fmt::format("minimum {} usage per {} is {}{}", name, item.type, bound.str(), how));
    };
    const Quantity* request = requests.find(name);
    const Quantity* limit = limits.find(name);
    if (request == nullptr) return breach(".  No request is specified");
    if (*request < bound) return breach(", but request is " + request->str());
    if (limit != nullptr && *limit < bound) breach(", but limit is " + limit->str());
  }

  void check_max(Symbol name, Quantity bound) const {
    const auto breach = [&](const std::string& how) {
      breaches.push_back(fmt::format("maximum {} usage per {} is {}{}", name, item.type, bound.str(), how));
    };
    const Quantity* limit = limits.find(name);
    if (limit == nullptr) return breach(".  No limit is specified");
    if (*limit > bound) return breach(", but limit is " + limit->str());
    if (requests.get(name) > bound) breach(", but request is " + requests.get(name).str());
  }

  void check_ratio(Symbol name, Quantity bound) const {
    const auto breach = [&](const std::string& how) {
      breaches.push_back(
          fmt::format("{} max limit to request ratio per {} is {}, but {}", name, item.type, bound.str(), how));
    };
    if (requests.get(name).is_zero()) return breach("no request is specified or request is 0");
    if (limits.get(name).is_zero()) return breach("no limit is specified or limit is 0");
    const double ratio =
        static_cast<double>(limits.get(name).milli()) / static_cast<double>(requests.get(name).milli());
    if (ratio * 1000 > static_cast<double>(bound.milli())) breach(fmt::format("provided ratio is {:f}", ratio));
  }
};

ResourceList pod_total(const PodSpec& spec, ResourceList Container::*list, ResourceList pod_level) {
  pod_level.fill_from(container_total(spec, list));
  return pod_level;
}

}  // namespace

void fill_from_range(PodSpec& spec, const LimitRange& range) {
  // Of two items that give a default, the later counts.
  for (auto item = range.items.rbegin(); item != range.items.rend(); ++item) {
    if (item->type != "Container") continue;
    for (std::vector<Container>* containers : {&spec.containers, &spec.init_containers}) {
      for (Container& container : *containers) {
        container.limits.fill_from(item->default_limits);
        container.requests.fill_from(item->default_requests);
      }
    }
  }
}

std::string breach_of_range(const PodSpec& spec, const LimitRange& range) {
  std::vector<std::string> breaches;
  for (const LimitRange::Item& item : range.items) {
    if (item.type == "Container") {
      for (const Container& c : spec.containers) RangeCheck{item, c.requests, c.limits, breaches}.run();
      for (const Container& c : spec.init_containers) RangeCheck{item, c.requests, c.limits, breaches}.run();
    } else if (item.type == "Pod") {
      RangeCheck{item, pod_total(spec, &Container::requests, spec.pod_requests),
                 pod_total(spec, &Container::limits, spec.pod_limits), breaches}
          .run();
    }
  }
  std::vector<std::string> distinct;
  for (std::string& breach : breaches) {
    if (std::find(distinct.begin(), distinct.end(), breach) == distinct.end()) distinct.push_back(std::move(breach));
  }
  const std::string joined = absl::StrJoin(distinct, ", ");
  return distinct.size() > 1 ? "[" + joined + "]" : joined;
}

}  // namespace stowage
