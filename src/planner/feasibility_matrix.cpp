#include <algorithm>
#include <bit>
#include <set>

#include "base/format.h"
#include "model/well_known.h"
#include "nodepools/node_group_builder.h"
#include "nodepools/node_template.h"
#include "planner/pod_groups.h"
#include "printers/amounts.h"
#include "scheduler/filter_plugins.h"

namespace stowage::planner {
namespace {

// An empty node of one offer in one zone.
struct Probe {
  size_t offer = 0;
  ZoneSet zone = 0;
  NodeId node;
};

std::vector<Probe> add_probes(Cluster& cluster, Offerings& offerings, const std::vector<Symbol>& resources) {
  const std::vector<Symbol>& zones = offerings.environment().zones;
  std::vector<Probe> probes;
  for (size_t offer = 0; offer < offerings.offers.size(); ++offer) {
    NodePool pool = offerings.pool_of(offer);
    nodepools::build_node_groups(cluster, pool, {});
    std::vector<int64_t>& room = offerings.offers[offer].room;
    room.assign(resources.size(), 0);
    for (const NodeGroup& group : pool.groups) {
      const nodepools::NodeTemplate shape(cluster, group);
      Resources left = Resources::from(group.template_node.allocatable);
      left.add(shape.initial_pod_requests(), -1);
      const int64_t pods = group.template_node.allocatable.get(known::kPods).value() - std::ssize(shape.initial_pods());
      if (pods <= 0 || left.milli_cpu < 0 || left.memory < 0 || left.ephemeral_storage < 0) continue;
      for (size_t r = 0; r < resources.size(); ++r) {
        room[r] = std::max(room[r], r == kPodsResource ? pods : left.get(resources[r]));
      }
      probes.push_back(
          {offer, ZoneSet{1} << (std::ranges::find(zones, group.zone) - zones.begin()), shape.add_to(cluster)});
    }
  }
  return probes;
}

bool is_arch_key(Symbol key) { return key.view().ends_with("kubernetes.io/arch"); }

bool asks_for_spot(const PodSpec& spec) {
  const auto is_spot_key = [](Symbol key) {
    return std::ranges::any_of(std::array{"true", "spot", "SPOT"}, [&](const char* value) {
      return Node{.meta = {.labels = {{key.view(), value}}}}.is_spot();
    });
  };
  return !values_asked_for(spec, is_spot_key).empty() ||
         spec.requires_label(Symbol("cloud.google.com/gke-provisioning"), Symbol("spot"));
}

std::string fix_for_selector(const PodSpec& spec) {
  if (std::ranges::count(values_asked_for(spec, is_arch_key), Symbol("arm64")) > 0) {
    return "allow Arm machines with --arch amd64,arm64; on GKE the pod must tolerate kubernetes.io/arch=arm64";
  }
  if (asks_for_spot(spec)) return "allow spot machines with --spot";
  if (spec.requires_label(known::kOs, Symbol("windows"))) {
    return "the catalogue has only Linux prices; write a Windows pool and simulate it";
  }
  if (std::ranges::any_of(spec.values_asked_of(kAcceleratorLabel), is_attached_accelerator)) {
    return "the catalogue has no price for a card that is attached to N1 machines; write that pool and simulate it";
  }
  if (!spec.values_asked_of(kComputeClassLabel).empty()) {
    return "its ComputeClass allows none of these machines; a spot priority needs --spot";
  }
  return "change what the pod asks for, or widen any --families, --exclude or --zones";
}

LeftOut why_left_out(const Pod& pod, const scheduler::FilterPlugins& check, const std::vector<Probe>& probes) {
  if (!check.prefilter_status().empty()) return {.why = check.prefilter_status()};
  // The filters run in the order of their rejections, so the highest is the nearest miss.
  const Probe* nearest = nullptr;
  for (const Probe& probe : probes) {
    const auto rank = [&](const Probe& p) {
      return std::pair(check.check(p.node), -std::ssize(check.reasons(p.node)));
    };
    if (nearest == nullptr || rank(probe) > rank(*nearest)) nearest = &probe;
  }
  if (nearest == nullptr) return {.why = "the DaemonSets and system requests fill every machine"};
  LeftOut out{.why = fmt::format("no machine takes one: {}", fmt::join(check.reasons(nearest->node), ", ")),
              .fix = fix_for_selector(pod.spec())};
  if (out.why.find("Insufficient") != std::string::npos) {
    out.why += "; it asks for " + printers::listed_requests(pod.cls->requests.resources);
  } else if (!pod.spec().node_selector.empty()) {
    out.why += "; it selects " + pod.spec().node_selector.str();
  }
  if (out.why.find("Insufficient ephemeral") != std::string::npos) out.fix = "give the nodes a larger --disk-size";
  return out;
}

// With more of a resource than all pods ask for, more is worth nothing.
std::vector<int64_t> total_requests(const PodGroups& pod_groups) {
  std::vector<int64_t> totals(pod_groups.resources.size());
  for (size_t r = 0; r < totals.size(); ++r) {
    double total = 0;
    for (const PodEquivalenceGroup& kind : pod_groups.kinds)
      total += static_cast<double>(kind.requests[r]) * kind.count;
    totals[r] = static_cast<int64_t>(std::min(total, 0x1p62));
  }
  return totals;
}

void drop_beaten_offers(Offerings& offerings, PodGroups& pod_groups) {
  std::set<std::vector<ZoneSet>> reaches;
  for (const PodEquivalenceGroup& kind : pod_groups.kinds) reaches.insert(kind.zones);
  const std::vector<int64_t> totals = total_requests(pod_groups);
  const auto is_as_good = [&](size_t a, size_t b) {
    const PoolOffering& one = offerings.offers[a];
    const PoolOffering& other = offerings.offers[b];
    if (one.role != other.role || one.price > other.price) return false;
    for (size_t r = 0; r < totals.size(); ++r) {
      if (one.room[r] < std::min(other.room[r], totals[r])) return false;
    }
    return std::ranges::all_of(reaches, [&](const std::vector<ZoneSet>& zones) { return (zones[b] & ~zones[a]) == 0; });
  };
  std::vector<size_t> kept;
  for (size_t b = 0; b < offerings.offers.size(); ++b) {
    bool is_beaten = std::ranges::all_of(reaches, [&](const std::vector<ZoneSet>& zones) { return zones[b] == 0; });
    for (size_t a = 0; a < offerings.offers.size() && !is_beaten; ++a) {
      is_beaten = a != b && is_as_good(a, b) && (a < b || !is_as_good(b, a));
    }
    if (!is_beaten) kept.push_back(b);
  }
  const auto keep = [&](auto& list) {
    for (size_t i = 0; i < kept.size(); ++i) list[i] = list[kept[i]];
    list.resize(kept.size());
  };
  keep(offerings.offers);
  for (PodEquivalenceGroup& kind : pod_groups.kinds) keep(kind.zones);
}

}  // namespace

void PodGroups::survey(Offerings& offerings, const SchedulerProfiles& profiles) {
  Cluster& cluster = input_->cluster;
  const std::vector<Probe> probes = add_probes(cluster, offerings, resources);
  std::map<WorkloadName, LeftOut> unplaced;
  for (PodEquivalenceGroup& kind : kinds) {
    const Pod& pod = cluster[kind.sample];
    const scheduler::FilterPlugins check(cluster, profiles.of(pod.spec().scheduler_name), pod);
    kind.zones.assign(offerings.offers.size(), 0);
    ZoneSet anywhere = 0;
    for (const Probe& probe : probes) {
      if (!nodepools::has_spread_keys(pod.spec(), cluster[probe.node]) || !check.prefilter_status().empty() ||
          check.check_static(cluster[probe.node]) != scheduler::FilterStatus::kNone ||
          check.check_local(probe.node, cluster.node_info(probe.node)) != scheduler::FilterStatus::kNone)
        continue;
      kind.zones[probe.offer] |= probe.zone;
      anywhere |= probe.zone;
    }
    kind.outlasts_zone = kind.outlasts_zone && std::popcount(anywhere) > 1;
    if (anywhere != 0) continue;
    if (!unplaced.contains(kind.workload)) unplaced[kind.workload] = why_left_out(pod, check, probes);
    unplaced[kind.workload].pods += std::exchange(kind.count, 0);
  }
  std::erase_if(kinds, [](const PodEquivalenceGroup& kind) { return kind.count == 0; });
  for (auto& [workload, pods] : unplaced) {
    pods.workload = workload;
    left_out.push_back(pods);
  }
  drop_beaten_offers(offerings, *this);
}

}  // namespace stowage::planner
