#include <algorithm>
#include <bit>
#include <set>

#include "autoscaler/node_template.h"
#include "autoscaler/pool_shape.h"
#include "autoscaler/provisioning/plan.h"
#include "base/format.h"
#include "model/well_known.h"
#include "plan/census.h"
#include "report/amounts.h"
#include "scheduler/fit_check.h"

namespace stowage::plan {
namespace {

// An empty node of one offer in one zone.
struct Probe {
  size_t offer = 0;
  ZoneSet zone = 0;
  NodeId node;
};

std::vector<Probe> add_probes(Cluster& cluster, Market& market, const std::vector<Symbol>& resources) {
  const std::vector<Symbol>& zones = market.site().zones;
  std::vector<Probe> probes;
  for (size_t offer = 0; offer < market.offers.size(); ++offer) {
    NodePool pool = market.pool_of(offer);
    shape_pool(cluster, pool, {});
    std::vector<int64_t>& room = market.offers[offer].room;
    room.assign(resources.size(), 0);
    for (const NodeGroup& group : pool.groups) {
      const NodeTemplate shape(cluster, group);
      Resources left = Resources::from(group.sample.allocatable);
      left.add(shape.resident_requests(), -1);
      const int64_t pods = group.sample.allocatable.get(known::kPods).value() - std::ssize(shape.residents());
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

LeftOut why_left_out(const Pod& pod, const FitCheck& check, const std::vector<Probe>& probes) {
  if (!check.refusal().empty()) return {.why = check.refusal()};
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
    out.why += "; it asks for " + listed_requests(pod.cls->demand.requests);
  } else if (!pod.spec().node_selector.empty()) {
    out.why += "; it selects " + pod.spec().node_selector.str();
  }
  if (out.why.find("Insufficient ephemeral") != std::string::npos) out.fix = "give the nodes a larger --disk-size";
  return out;
}

// With more of a resource than all pods ask for, more is worth nothing.
std::vector<int64_t> total_requests(const Census& census) {
  std::vector<int64_t> totals(census.resources.size());
  for (size_t r = 0; r < totals.size(); ++r) {
    double total = 0;
    for (const Kind& kind : census.kinds) total += static_cast<double>(kind.requests[r]) * kind.count;
    totals[r] = static_cast<int64_t>(std::min(total, 0x1p62));
  }
  return totals;
}

void drop_beaten_offers(Market& market, Census& census) {
  std::set<std::vector<ZoneSet>> reaches;
  for (const Kind& kind : census.kinds) reaches.insert(kind.zones);
  const std::vector<int64_t> totals = total_requests(census);
  const auto is_as_good = [&](size_t a, size_t b) {
    const Offer& one = market.offers[a];
    const Offer& other = market.offers[b];
    if (one.role != other.role || one.price > other.price) return false;
    for (size_t r = 0; r < totals.size(); ++r) {
      if (one.room[r] < std::min(other.room[r], totals[r])) return false;
    }
    return std::ranges::all_of(reaches, [&](const std::vector<ZoneSet>& zones) { return (zones[b] & ~zones[a]) == 0; });
  };
  std::vector<size_t> kept;
  for (size_t b = 0; b < market.offers.size(); ++b) {
    bool is_beaten = std::ranges::all_of(reaches, [&](const std::vector<ZoneSet>& zones) { return zones[b] == 0; });
    for (size_t a = 0; a < market.offers.size() && !is_beaten; ++a) {
      is_beaten = a != b && is_as_good(a, b) && (a < b || !is_as_good(b, a));
    }
    if (!is_beaten) kept.push_back(b);
  }
  const auto keep = [&](auto& list) {
    for (size_t i = 0; i < kept.size(); ++i) list[i] = list[kept[i]];
    list.resize(kept.size());
  };
  keep(market.offers);
  for (Kind& kind : census.kinds) keep(kind.zones);
}

}  // namespace

void Census::survey(Market& market, const SchedulerProfiles& profiles) {
  Cluster& cluster = world_->cluster;
  const std::vector<Probe> probes = add_probes(cluster, market, resources);
  std::map<Family, LeftOut> homeless;
  for (Kind& kind : kinds) {
    const Pod& pod = cluster[kind.sample];
    const FitCheck check(cluster, profiles.of(pod.spec().scheduler_name), pod);
    kind.zones.assign(market.offers.size(), 0);
    ZoneSet anywhere = 0;
    for (const Probe& probe : probes) {
      if (!has_spread_keys(pod.spec(), cluster[probe.node]) || !check.refusal().empty() ||
          check.check_static(cluster[probe.node]) != Rejection::kNone ||
          check.check_local(probe.node, cluster.load(probe.node)) != Rejection::kNone)
        continue;
      kind.zones[probe.offer] |= probe.zone;
      anywhere |= probe.zone;
    }
    kind.outlasts_zone = kind.outlasts_zone && std::popcount(anywhere) > 1;
    if (anywhere != 0) continue;
    if (!homeless.contains(kind.family)) homeless[kind.family] = why_left_out(pod, check, probes);
    homeless[kind.family].pods += std::exchange(kind.count, 0);
  }
  std::erase_if(kinds, [](const Kind& kind) { return kind.count == 0; });
  for (auto& [family, pods] : homeless) {
    pods.family = family;
    left_out.push_back(pods);
  }
  drop_beaten_offers(market, *this);
}

}  // namespace stowage::plan
