#include "support/random_cluster.h"

namespace stowage::test {
namespace {

using Choices = std::initializer_list<const char*>;

const char* one_of(Random& random, Choices choices) { return random.pick(choices); }

Symbol random_topology_key(Random& random) {
  return Symbol(one_of(random, {"kubernetes.io/hostname", "topology.kubernetes.io/zone", "rack", "serial"}));
}

LabelSelector random_pod_selector(Random& random) {
  return selector(one_of(random, {"app=a", "app=b", "app=c", "app in (a,b)", "app!=a", "tier", "app=a,tier=x", ""}));
}

NodeSelectorTerm random_node_term(Random& random) {
  return {
      selector(one_of(random, {"topology.kubernetes.io/zone in (z0,z1)", "rack=r1", "!rack", "disk=ssd"})).expressions};
}

std::vector<PodAffinityTerm> random_pod_terms(Random& random, double chance, bool weighted) {
  std::vector<PodAffinityTerm> terms;
  while (random.chance(chance)) {
    PodAffinityTerm& term = terms.emplace_back();
    term.selector = random_pod_selector(random);
    term.topology_key = random_topology_key(random);
    term.weight = weighted ? random.between(1, 100) : 0;
    if (random.chance(0.2)) term.namespace_selector = selector(one_of(random, {"", "team=red"}));
  }
  return terms;
}

void add_random_rules(Random& random, PodSpec& spec) {
  if (random.chance(0.15)) spec.node_selector = {{"disk", "ssd"}};
  if (random.chance(0.15)) spec.node_affinity.required = NodeSelector{{random_node_term(random)}};
  while (random.chance(0.2)) spec.node_affinity.preferred.push_back({random.between(1, 100), random_node_term(random)});
  if (random.chance(0.3)) spec.tolerations.push_back({.key = "dedicated"_s, .match = Toleration::Match::kExists});
  spec.pod_affinity = {random_pod_terms(random, 0.08, false), random_pod_terms(random, 0.15, true)};
  spec.pod_anti_affinity = {random_pod_terms(random, 0.1, false), random_pod_terms(random, 0.15, true)};
  while (random.chance(0.3)) {
    spec.spread.push_back({.max_skew = random.between(1, 3),
                           .topology_key = random_topology_key(random),
                           .hard = random.chance(0.5),
                           .selector = random_pod_selector(random),
                           .min_domains = random.chance(0.1) ? 4 : 1,
                           .honor_node_affinity = random.chance(0.7),
                           .honor_node_taints = random.chance(0.3)});
  }
}

}  // namespace

Node random_node(Random& random, std::string_view name) {
  const char* cpu = one_of(random, {"940m", "2", "3920m", "16", "0"});
  Node made = node(name, cpu, one_of(random, {"2702252Ki", "4Gi", "58Gi"}));
  Labels& labels = made.meta.labels;
  if (random.chance(0.9)) labels.set(known::kZone, Symbol(one_of(random, {"z0", "z1", "z2"})));
  if (random.chance(0.7)) labels.set("rack"_s, Symbol(one_of(random, {"r0", "r1", "r2", "r3", "r4", ""})));
  if (random.chance(0.7)) labels.set("serial"_s, Symbol(name));
  if (random.chance(0.5)) labels.set("disk"_s, "ssd"_s);
  if (random.chance(0.01)) labels.set(known::kHostname, "twin"_s);
  if (random.chance(0.2)) {
    made.taints.push_back(*Taint::parse(one_of(random, {"dedicated:NoSchedule", "dedicated:PreferNoSchedule"})));
  }
  made.unschedulable = random.chance(0.05);
  if (random.chance(0.2)) made.allocatable.set(known::kPods, Quantity::from_count(3));
  if (random.chance(0.3)) made.allocatable.set(known::kNvidiaGpu, Quantity::from_count(2));
  if (random.chance(0.2))
    made.images = std::make_shared<std::vector<NodeImage>>(1, NodeImage{"nginx:1.27"_s, 900 << 20});
  return made;
}

PodTemplate random_template(Random& random) {
  const char* app = one_of(random, {"a", "b", "c", "d"});
  const char* cpu = one_of(random, {"", "0", "50m", "333m", "1"});
  const char* memory = one_of(random, {"", "64Mi", "129e6", "1Gi"});
  PodTemplate made = pod_template(app, cpu, memory, [&](PodSpec& spec) {
    Container& container = spec.containers[0];
    if (random.chance(0.08)) container.requests.set(known::kNvidiaGpu, Quantity::from_count(1));
    if (random.chance(0.08)) container.ports.push_back({.host_port = 80});
    if (random.chance(0.3)) spec.scheduler_name = Symbol(one_of(random, {"packing", "curve", "custom"}));
    spec.priority = random.chance(0.3) ? random.between(-1, 2) : 0;
    add_random_rules(random, spec);
  });
  if (random.chance(0.3)) made.labels.set("tier"_s, "x"_s);
  if (random.chance(0.2)) made.ns = "other"_s;
  return made;
}

SchedulerProfiles varied_profiles() {
  std::vector<SchedulerProfile> profiles(3);
  profiles[0].name = "packing"_s;
  profiles[0].strategy = {ScoringStrategy::Type::kMostAllocated, {{known::kCpu, 3}, {known::kMemory, 7}}, {}};
  profiles[1].name = "curve"_s;
  profiles[1].strategy = {ScoringStrategy::Type::kRequestedToCapacityRatio,
                          {{known::kCpu, 1}, {known::kNvidiaGpu, 2}},
                          {{0, 0}, {60, 10}, {100, 3}}};
  profiles[2].name = "custom"_s;
  profiles[2].weight(Plugin::kNodeResourcesFit) = 9;
  profiles[2].hard_pod_affinity_weight = 40;
  profiles[2].system_spread_defaults = false;
  profiles[2].default_spread = {{.max_skew = 2, .topology_key = known::kZone},
                                {.topology_key = "rack"_s, .hard = false}};
  return SchedulerProfiles(profiles);
}

}  // namespace stowage::test
