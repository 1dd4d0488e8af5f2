#include "support/random_cluster.h"

#include "base/format.h"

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
    spec.priority = random.chance(0.7) ? random.between(-1, 2) : 0;
    add_random_rules(random, spec);
  });
  if (random.chance(0.3)) made.labels.set("tier"_s, "x"_s);
  if (random.chance(0.2)) made.ns = "other"_s;
  return made;
}

void add_random_claim(Cluster& cluster, Random& random, PodTemplate& pod) {
  const auto where = [&] {
    const char* text = one_of(random, {"topology.kubernetes.io/zone=z0", "disk=ssd", "kubernetes.io/hostname=n1"});
    return NodeSelector{{{selector(text).expressions}}};
  };
  const Symbol name(fmt::format("data-{}", cluster.all<PersistentVolumeClaim>().size()));
  PersistentVolumeClaim claim{.meta = {.name = name, .ns = pod.ns}, .spec = {.storage_class = name}};
  if (random.chance(0.2)) claim.spec.access_modes = kReadWriteOncePod;
  if (random.chance(0.5)) {
    PersistentVolume volume{.meta = {.name = name}, .node_affinity = where(), .driver = "disk"_s, .handle = name};
    if (random.chance(0.3)) volume.meta.labels.set(known::kZone, Symbol(one_of(random, {"z0", "z0__z1"})));
    volume.phase = PersistentVolume::Phase::kBound;
    volume.claim_ns = pod.ns;
    volume.claim_name = name;
    cluster.put(std::move(volume));
    claim.spec.volume_name = name;
    claim.phase = PersistentVolumeClaim::Phase::kBound;
  } else {
    StorageClass storage{.meta = {.name = name}, .provisioner = "disk"_s, .wait_for_consumer = true};
    if (random.chance(0.3)) storage.allowed_topologies = where();
    cluster.put(std::move(storage));
  }
  cluster.put(std::move(claim));
  pod.own_claims = {{.name = "data"_s, .source = name}};
}

void add_random_devices(Cluster& cluster, Random& random) {
  cluster.put(DeviceClass{.meta = {.name = "card"_s}});
  const auto slice_named = [&](Symbol name) {
    std::vector<Device> devices;
    for (int i = random.between(1, 4); i > 0; --i) {
      Device& device = devices.emplace_back(Device{Symbol(fmt::format("d{}", i))});
      if (random.chance(0.01)) continue;
      device.attributes = {{"x"_s, "model"_s, DeviceAttribute::Type::kString, Symbol(one_of(random, {"s", "l"}))}};
    }
    const Symbol resource = random.chance(0.2) ? known::kNvidiaGpu : Symbol{};
    return ResourceSlice{.meta = {.name = name},
                         .set = {"x"_s, std::make_shared<const std::vector<Device>>(std::move(devices)), resource},
                         .pool = name};
  };
  for (const NodeId node : cluster.nodes().ids()) {
    ResourceSlice slice = slice_named(cluster[node].meta.name);
    slice.node_name = slice.pool;
    if (random.chance(0.7)) cluster.put(std::move(slice));
  }
  ResourceSlice network = slice_named("network"_s);
  network.set.resource = {};
  network.node_selector = NodeSelector{{random_node_term(random)}};
  if (random.chance(0.3)) cluster.put(std::move(network));
}

void add_random_device_claim(Cluster& cluster, Random& random, PodTemplate& pod) {
  DeviceClaim claim;
  do {
    const Symbol parent(fmt::format("r{}", claim.requests.size()));
    std::vector<DeviceRequest>& alternatives = claim.requests.emplace_back();
    do {
      alternatives.push_back({.name = Symbol(fmt::format("{}/a{}", parent, alternatives.size())),
                              .parent = parent,
                              .device_class = "card"_s,
                              .count = random.chance(0.8) ? 1 : 2,
                              .wants_all = random.chance(0.05),
                              .admin_access = random.chance(0.05)});
      if (random.chance(0.3)) alternatives.back().selectors = {"device.attributes['x'].model == 'l'"_s};
    } while (random.chance(0.2));
  } while (random.chance(0.2));
  if (random.chance(0.2)) claim.constraints = {{{}, "x"_s, "model"_s}};
  const size_t made = cluster.all<ResourceClaimTemplate>().size() + cluster.all<ResourceClaim>().size();
  const ObjectMeta meta{.name = Symbol(fmt::format("cards-{}", made)), .ns = pod.ns};
  const auto spec = std::make_shared<const DeviceClaim>(std::move(claim));
  const bool is_template = random.chance(0.8);
  if (is_template) cluster.put(ResourceClaimTemplate{.meta = meta, .spec = spec});
  if (!is_template) cluster.put(ResourceClaim{.meta = meta, .spec = spec});
  pod = pod.with_spec([&](PodSpec& with) { with.resource_claims = {{"cards"_s, meta.name, is_template}}; });
}

void disturb_at_random(Cluster& cluster, Random& random) {
  const Symbol name(fmt::format("n{}", random.below(cluster.nodes().slots() + 2)));
  const PodId pod = cluster.pods().empty() ? PodId{} : random.pick(cluster.pods().ids());
  const ObjectMeta meta{.name = Symbol(one_of(random, {"x", "y", "z"})), .ns = "default"_s};
  switch (random.below(pod ? 9 : 5)) {
    case 0:
      cluster.put(random_node(random, name.view()));
      break;
    case 1:
      if (const NodeId node = cluster.find_node(name)) cluster.remove(node);
      break;
    case 2:
      cluster.put(CsiNode{{.name = name}, {{"disk"_s, random.between(0, 2), {}}}});
      if (random.chance(0.5)) {
        cluster.put(VolumeAttachment{{.name = name}, "disk"_s, name, Symbol(fmt::format("data-{}", random.below(4)))});
      }
      break;
    case 3:
      cluster.put(PodDisruptionBudget{.meta = meta,
                                      .selector = random_pod_selector(random),
                                      .status = PodDisruptionBudget::Status{random.between(0, 2)}});
      break;
    case 4:
      cluster.put(Service{.meta = meta, .selector = {{"app", one_of(random, {"a", "b"})}}});
      break;
    case 5:
    case 6:
      cluster.remove(pod);
      break;
    case 7:
      cluster.update(pod, [](Pod& leaving) { leaving.deletion = kStart; });
      break;
    default:
      cluster.update(pod, [&](Pod& waiting) { waiting.nominated_node = name; });
  }
}

void disturb_storage_at_random(Cluster& cluster, Random& random) {
  const auto any = [&]<class Row>(const Table<Row>& table) {
    return table.empty() ? Id<Row>{} : random.pick(table.ids());
  };
  switch (random.below(4)) {
    case 0:
      if (const auto volume = any(cluster.all<PersistentVolume>())) {
        cluster.update(volume, [](PersistentVolume& row) {
          row.node_affinity.reset();
          row.meta.labels = {};
        });
      }
      break;
    case 1:
      if (const auto claim = any(cluster.all<PersistentVolumeClaim>()))
        cluster.update(claim, [](PersistentVolumeClaim& row) { row.selected_node = {}; });
      break;
    case 2:
      if (const auto drivers = any(cluster.all<CsiNode>())) cluster.remove(drivers);
      break;
    default:
      if (const auto attachment = any(cluster.all<VolumeAttachment>())) cluster.remove(attachment);
  }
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
  profiles[2].min_candidates = 2;
  return SchedulerProfiles(profiles);
}

}  // namespace stowage::test
