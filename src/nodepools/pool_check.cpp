#include <algorithm>

#include "base/format.h"
#include "model/catalogue.h"
#include "model/provisioning_policy.h"
#include "model/well_known.h"
#include "nodepools/node_group_builder.h"

namespace stowage::nodepools {
namespace {

// Far above what Kubernetes supports, and low enough that a slip of the finger cannot exhaust memory.
constexpr int64_t kMaxNodesAtStart = 200'000;

class PoolCheck {
 public:
  PoolCheck(const NodePool& pool, Diagnostics& diagnostics, const Diagnostic& where)
      : spec_(pool.spec),
        diagnostics_(diagnostics),
        where_(where),
        is_from_eksctl_(pool.meta.annotations.has(kReadFromEksctl)) {
    where_.object = (is_from_eksctl_ ? "node group " : "NodePool ") + pool.meta.name.str();
  }

  void check_machine(const Node* member) const {
    if (find_machine_type(spec_.machine_type.view()) != nullptr) return;
    if (!spec_.allocatable.empty()) {
      for (const Symbol resource : {known::kCpu, known::kMemory}) {
        if (!spec_.allocatable.get(resource).is_zero()) continue;
        fail("allocatable", fmt::format("offers no {}", resource), "write it as {cpu: 1930m, memory: 5Gi, pods: 110}");
      }
    } else if (spec_.machine_type.empty()) {
      if (member != nullptr) return;
      fail("machineType", "the pool names no machine, and has no node to copy",
           "add `machineType: e2-standard-4`, or `allocatable: {cpu: 1930m, memory: 5Gi}`");
    } else if (member == nullptr || member->instance_type() != spec_.machine_type) {
      const std::optional<std::string_view> likely = likely_machine_type(spec_.machine_type.view());
      fail("machineType", fmt::format("the catalogue has no machine type \"{}\"", spec_.machine_type),
           fmt::format("{}describe it{} with `allocatable: {{cpu: 1930m, memory: 5Gi}}`",
                       likely ? fmt::format("did you mean \"{}\"? If not, ", *likely) : "",
                       is_from_eksctl_ ? " in a NodePool of the same name," : ""));
    }
  }

  void check_counts() const {
    const int64_t zones = std::max<int64_t>(std::ssize(spec_.zones), 1);
    const auto over_zones = [&](std::optional<int> count) {
      return count ? std::optional(*count * zones) : std::nullopt;
    };
    check_order("minNodes", spec_.min_nodes, "maxNodes", spec_.max_nodes);
    check_order("initialNodes", spec_.initial_nodes, "maxNodes", spec_.max_nodes);
    check_order("totalMinNodes", spec_.total_min_nodes, "totalMaxNodes", spec_.total_max_nodes);
    check_order("minNodes", over_zones(spec_.min_nodes), "totalMaxNodes", spec_.total_max_nodes);
    if (!spec_.zones.empty()) {
      check_order("totalMinNodes", spec_.total_min_nodes, "maxNodes in every zone", over_zones(spec_.max_nodes));
    }
    check_order("initialNodes", over_zones(spec_.initial_nodes), "totalMaxNodes", spec_.total_max_nodes);
    check_order("totalInitialNodes", spec_.total_initial_nodes, "totalMaxNodes", spec_.total_max_nodes);
    if (!spec_.zones.empty())
      check_order("totalInitialNodes", spec_.total_initial_nodes, "maxNodes in every zone",
                  over_zones(spec_.max_nodes));
    constexpr std::string_view kBound = "a pool can start with";
    check_order("minNodes", over_zones(spec_.min_nodes), kBound, kMaxNodesAtStart);
    check_order("initialNodes", over_zones(spec_.initial_nodes), kBound, kMaxNodesAtStart);
    check_order("totalMinNodes", spec_.total_min_nodes, kBound, kMaxNodesAtStart);
    check_order("totalInitialNodes", spec_.total_initial_nodes, kBound, kMaxNodesAtStart);
  }

  void check_zone_of(const Node& member) const {
    const Symbol zone = member.zone();
    if (spec_.zones.empty() || zone.empty() || std::ranges::find(spec_.zones, zone) != spec_.zones.end()) return;
    diagnostics_.warn(diagnostic("zones", fmt::format("the pool has nodes in {}, where it can only shrink", zone),
                                 fmt::format("add {} to its zones", zone)));
  }

 private:
  void check_order(std::string_view field, std::optional<int64_t> count, std::string_view bound_name,
                   std::optional<int64_t> bound) const {
    if (!count || !bound || *count <= *bound) return;
    fail(field, fmt::format("asks for {}, more than {} ({})", counted(*count, "node"), bound_name, *bound),
         "minNodes, maxNodes and initialNodes count in each zone; totalMinNodes and totalMaxNodes over all zones");
  }

  Diagnostic diagnostic(std::string_view field, std::string message, std::string fix) const {
    const std::string path = is_from_eksctl_ && field == "machineType" ? "instanceType" : fmt::format("spec.{}", field);
    return {where_.file, where_.line, where_.object, path, std::move(message), std::move(fix)};
  }
  void fail(std::string_view field, std::string message, std::string fix) const {
    diagnostics_.error(diagnostic(field, std::move(message), std::move(fix)));
  }

  const PoolSpec& spec_;
  Diagnostics& diagnostics_;
  Diagnostic where_;
  bool is_from_eksctl_;
};

}  // namespace

bool check_pool(const Cluster& cluster, const NodePool& pool, std::span<const NodeId> members, Diagnostics& diagnostics,
                const Diagnostic& where) {
  const int errors_before = diagnostics.error_count();
  const PoolCheck check(pool, diagnostics, where);
  check.check_machine(cluster.get(typical_member(cluster, members, {})));
  check.check_counts();
  for (const NodeId member : members) check.check_zone_of(cluster[member]);
  return diagnostics.error_count() == errors_before;
}

}  // namespace stowage::nodepools
