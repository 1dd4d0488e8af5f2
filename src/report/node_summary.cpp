#include "report/node_summary.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/format.h"
#include "model/well_known.h"
#include "report/amounts.h"
#include "sim/cloud.h"
#include "sim/lookup.h"

namespace stowage {
namespace {

std::string_view tenant_state(const Cluster& cluster, const Pod& pod) {
  if (pod.is_terminating()) return "terminating";
  if (pod.phase == PodPhase::kPending) return "pending";
  return is_available(cluster, pod) ? "" : "not ready";
}

}  // namespace

std::string Tenant::str(int width) const {
  std::string suffix = pods > 1 ? fmt::format(" ×{}", pods) : "";
  if (!state.empty()) suffix += fmt::format(" ({})", state);
  return shortened(name, width - width_of(suffix)) + suffix;
}

std::vector<Tenant> tenants_of(const Cluster& cluster, NodeId node, const PodFilter& filter) {
  std::map<std::tuple<bool, Symbol, Symbol, std::string_view>, int> counts;
  for (const PodId id : cluster.load(node).pods) {
    const Pod& pod = cluster[id];
    if (filter.accepts(pod))
      ++counts[{belongs_to_node(cluster, pod), family_name(cluster, pod), pod.ns(), tenant_state(cluster, pod)}];
  }
  std::vector<Tenant> tenants;
  tenants.reserve(counts.size());
  for (const auto& [key, pods] : counts) {
    tenants.push_back({printable(std::get<1>(key).view()), std::get<3>(key), std::get<0>(key), pods});
  }
  return tenants;
}

std::string_view node_state(const Node& node) {
  if (!node.is_ready()) return "NotReady";
  if (node.is_stopped) return "stopped";
  if (node.has_taint(kTaintReclaimed)) return "reclaimed";
  if (node.has_taint(known::kTaintToBeDeleted)) return "leaving";
  if (node.unschedulable) return "cordoned";
  return node.has_taint(known::kTaintDeletionCandidate) ? "unneeded" : "";
}

std::string usage_bar(const Screen& screen, int64_t used, int64_t total, int cells) {
  const double share = total > 0 ? static_cast<double>(used) / static_cast<double>(total) : 0;
  const int full = std::clamp(static_cast<int>(std::lround(std::min(share, 1.0) * cells)), used > 0 ? 1 : 0, cells);
  const Ink ink = share > 1 ? Ink::kBad : share >= 0.9 ? Ink::kWarn : Ink::kGood;
  return fmt::format("{}{} {:>4}", paint(screen, ink, repeated("█", full)),
                     paint(screen, Ink::kFaint, repeated("░", cells - full)), percent(used, total));
}

}  // namespace stowage
