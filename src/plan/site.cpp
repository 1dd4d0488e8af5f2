#include "plan/site.h"

#include <algorithm>
#include <map>
#include <set>

#include "autoscaler/pool_shape.h"
#include "autoscaler/provisioning/rules.h"
#include "base/format.h"
#include "model/machine_rules.h"
#include "model/well_known.h"
#include "plan/hardware.h"

namespace stowage::plan {
namespace {

constexpr size_t kUsualZones = 3;

// The input's nodes, and the next node of each of its pools.
template <class Visit>
void for_each_own_node(const Cluster& input, Visit visit) {
  input.nodes().for_each([&](NodeId, const Node& node) { visit(node); });
  input.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    if (pool.origin == NodePool::Origin::kAssumed) return;
    for (const NodeGroup& group : pool.groups) visit(group.sample);
  });
}

template <class Visit>
void for_each_spec(const Cluster& input, Visit visit) {
  absl::flat_hash_set<const PodSpec*> seen;
  input.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    if (workload.pod.spec && workload.kind != WorkloadKind::kDaemonSet) visit(*workload.pod.spec);
  });
  input.pods().for_each([&](PodId, const Pod& pod) {
    if (pod.pinned_node.empty() && seen.insert(&pod.spec()).second) visit(pod.spec());
  });
}

std::optional<CloudKind> cloud_of(const Node& node) {
  if (node.provider_id.starts_with("gce://")) return CloudKind::kGke;
  if (node.provider_id.starts_with("aws://")) return CloudKind::kEks;
  const MachineType* machine = find_machine_type(node.instance_type().view());
  return machine != nullptr ? std::optional(machine->cloud) : std::nullopt;
}

// "us-east-1a" and "us-east-1" have a dash before their number; "us-east1-b" and "us-east1" have none.
CloudKind cloud_of_place(Symbol place) {
  const size_t number = place.view().find_first_of("0123456789");
  const bool is_aws = number != std::string_view::npos && number > 0 && place.view()[number - 1] == '-';
  return is_aws ? CloudKind::kEks : CloudKind::kGke;
}

CloudKind likely_cloud(const Cluster& input, const Options& options) {
  if (options.cloud) return *options.cloud;
  for (const MachineType& machine : machine_types()) {
    const auto names_it = [&](const std::string& name) { return name == machine.name; };
    if (std::ranges::any_of(options.limits.families, names_it)) return machine.cloud;
  }
  if (!options.zones.empty()) return cloud_of_place(options.zones.front());
  std::optional<CloudKind> cloud;
  for_each_own_node(input, [&](const Node& node) { cloud = cloud ? cloud : cloud_of(node); });
  for (const ActiveRule& rule : active_rules(input, options.autoscaler.provisioning))
    cloud = cloud.value_or(rule.cloud);
  return cloud.value_or(CloudKind::kGke);
}

bool has_zone_rule(const PodSpec& spec) {
  const auto is_zonal = [](const auto& rule) { return is_zone_key(rule.topology_key); };
  return std::ranges::any_of(spec.spread, is_zonal) || std::ranges::any_of(spec.pod_anti_affinity.required, is_zonal) ||
         std::ranges::any_of(spec.pod_anti_affinity.preferred, is_zonal);
}

bool is_region_key(Symbol key) { return key == known::kRegion || key == known::kBetaRegion; }

// A name of no cloud's form may be in any region.
bool lies_outside(Symbol zone, Symbol region) { return region_of_zone(zone) != zone && region_of_zone(zone) != region; }

void check_zones(const std::vector<Symbol>& zones, CloudKind cloud) {
  for (const Symbol zone : zones) {
    if (lies_outside(zone, region_of_zone(zones.front()))) {
      throw InputError({.message = fmt::format("--zones: {} and {} are in different regions", zones.front(), zone),
                        .fix = "a cluster is in one region; plan for each on its own"});
    }
    if (zone.view().find_first_of("0123456789") == std::string_view::npos || cloud_of_place(zone) == cloud) continue;
    throw InputError({.message = fmt::format("--zones: {} is a zone of the other cloud", zone),
                      .fix = fmt::format("name zones such as {}, or change --cloud", default_zone(cloud))});
  }
}

std::vector<Symbol> machine_keys_of(const Cluster& input) {
  std::set<Symbol> keys;
  for_each_spec(input, [&](const PodSpec& spec) {
    for (const Label& label : spec.node_selector) keys.insert(label.key);
    if (!spec.node_affinity.required) return;
    for (const NodeSelectorTerm& term : spec.node_affinity.required->terms) {
      for (const Requirement& rule : term.expressions) keys.insert(rule.key);
    }
  });
  std::erase_if(keys, [](Symbol key) { return !describes_ec2_machine(key); });
  return {keys.begin(), keys.end()};
}

std::vector<Symbol> zones_for(const Cluster& input, CloudKind cloud, const Options& options) {
  std::set<Symbol> found;
  std::set<Symbol> regions;
  bool wants_several = options.survive.zone;
  for_each_own_node(input, [&](const Node& node) {
    if (cloud_of(node) == cloud && !node.zone().empty()) found.insert(node.zone());
  });
  for (const ActiveRule& rule : active_rules(input, options.autoscaler.provisioning)) {
    if (rule.cloud != cloud) continue;
    if (rule.zones_are == ActiveRule::Zones::kStated) found.insert(rule.base.zones.begin(), rule.base.zones.end());
    if (std::ranges::count(rule.requirements, known::kRegion, &Requirement::key) > 0) {
      regions.insert(region_of_zone(rule.base.zones.front()));
    }
  }
  const bool has_own_zones = !found.empty();
  const Symbol own_zone = has_own_zones ? *found.begin() : Symbol{};
  for_each_spec(input, [&](const PodSpec& spec) {
    for (const Symbol zone : values_asked_for(spec, is_zone_key)) found.insert(zone);
    for (const Symbol region : values_asked_for(spec, is_region_key)) regions.insert(region);
    wants_several = wants_several || (!has_own_zones && has_zone_rule(spec));
  });
  const Symbol region = !found.empty()     ? region_of_zone(has_own_zones ? own_zone : *found.begin())
                        : !regions.empty() ? *regions.begin()
                                           : region_of_zone(default_zone(cloud));
  std::erase_if(found, [&](Symbol zone) { return lies_outside(zone, region); });
  const bool has_enough = has_own_zones && found.size() > 1;
  for (const Symbol zone : usual_zones(cloud, region)) {
    if (found.size() < (wants_several && !has_enough ? kUsualZones : 1)) found.insert(zone);
  }
  return {found.begin(), found.end()};
}

// What the input's pools declare, else what the static pods of its middle node take.
ResourceList own_system_requests(const Cluster& input) {
  ResourceList declared;
  input.all<NodePool>().for_each([&](PoolId, const NodePool& pool) { declared.raise_to(pool.spec.system_requests); });
  if (!declared.empty() || input.nodes().empty()) return declared;
  std::vector<ResourceList> by_node;
  input.nodes().for_each([&](NodeId id, const Node&) {
    ResourceList& total = by_node.emplace_back();
    for (const PodId pod : input.load(id).pods) {
      if (input[pod].mirror) total.add(effective_requests(input[pod].spec()));
    }
  });
  std::ranges::stable_sort(by_node, {}, [](const ResourceList& list) { return list.get(known::kCpu).milli(); });
  return by_node[(by_node.size() - 1) / 2];
}

std::vector<NodeMarks> marks_of(const Cluster& input) {
  std::map<std::string, NodeMarks> marks;
  for_each_own_node(input, [&](const Node& node) {
    Node plain = without_particulars(node);
    std::string key = plain.meta.labels.str();
    for (const Taint& taint : plain.taints) key += " " + taint.str();
    marks.try_emplace(key, NodeMarks{node.pool_name(), std::move(plain.meta.labels), std::move(plain.taints)});
  });
  std::vector<NodeMarks> list;
  list.reserve(marks.size());
  for (auto& entry : marks) list.push_back(std::move(entry.second));
  return list;
}

}  // namespace

bool is_zone_key(Symbol key) {
  return key == known::kZone || key == known::kBetaZone || key == "topology.gke.io/zone" ||
         key == "topology.ebs.csi.aws.com/zone";
}

std::vector<Symbol> values_asked_for(const PodSpec& spec, bool (*is_key)(Symbol)) {
  std::vector<Symbol> values;
  for (const Label& label : spec.node_selector) {
    if (is_key(label.key)) values.push_back(label.value);
  }
  if (!spec.node_affinity.required) return values;
  for (const NodeSelectorTerm& term : spec.node_affinity.required->terms) {
    for (const Requirement& rule : term.expressions) {
      if (rule.op != Operator::kIn || !is_key(rule.key)) continue;
      values.insert(values.end(), rule.values.begin(), rule.values.end());
    }
  }
  return values;
}

Site site_of(const Cluster& input, const Options& options) {
  Site site{.cloud = likely_cloud(input, options), .own_marks = marks_of(input)};
  check_zones(options.zones, site.cloud);
  site.zones = options.zones.empty() ? zones_for(input, site.cloud, options) : options.zones;
  if (site.zones.size() > kMostZones) {
    throw InputError({.message = fmt::format("a plan can span {} zones, not {}", kMostZones, site.zones.size()),
                      .fix = "choose among them with --zones"});
  }
  if (options.survive.zone && site.zones.size() < 2) {
    throw InputError({.message = "--survive zone needs two zones or more", .fix = "name more with --zones"});
  }
  if (site.cloud == CloudKind::kEks) site.machine_keys = machine_keys_of(input);
  input.all<PoolSource>().for_each([&](Id<PoolSource>, const PoolSource& source) {
    if (source.kind == kComputeClassKind && site.cloud == CloudKind::kGke) site.compute_classes.push_back(source);
  });
  site.every_pool.system_requests = options.system_requests.value_or(own_system_requests(input));
  site.every_pool.disk_size = options.disk_size;
  site.every_pool.max_pods = options.max_pods;
  return site;
}

}  // namespace stowage::plan
