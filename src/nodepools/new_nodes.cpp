#include "base/format.h"
#include "model/well_known.h"
#include "nodepools/pools.h"

namespace stowage::nodepools {
namespace {

struct MachineIdentity {
  std::string name;
  std::string provider_id;
};

// Long enough for any pool, and short enough for the hostname label.
constexpr size_t kPoolNameInNode = 36;

MachineIdentity gke_identity(std::string_view pool, const NodeGroup& group, Random& random) {
  const Node& sample = group.template_node;
  std::string name = sample.meta.name.str();
  name.resize(name.rfind('-') + 1);
  if (name.empty()) name = fmt::format("gke-cluster-{}-{:08x}-", pool, stable_hash(group.name) >> 32);
  append_name_suffix(name, random.next(), 4);
  const std::string project = sample.provider_id.substr(0, sample.provider_id.find('/', std::size("gce://")));
  return {name, fmt::format("{}/{}/{}", project, group.zone, name)};
}

MachineIdentity eks_identity(const NodeGroup& group, Random& random) {
  const Symbol region = group.template_node.region();
  const std::string domain = region.empty() || region == "us-east-1" ? "ec2" : region.str() + ".compute";
  const uint64_t address = random.next();
  return {
      fmt::format("ip-10-{}-{}-{}.{}.internal", address % 32, (address >> 8) % 256, 4 + (address >> 16) % 250, domain),
      fmt::format("aws:///{}/i-0{:016x}", group.zone, random.next())};
}

MachineIdentity identity_in(const NodePool& pool, const NodeGroup& group, Random& random) {
  const std::string_view pool_name = pool.meta.name.view().substr(0, kPoolNameInNode);
  const Node& sample = group.template_node;
  if (sample.provider_id.starts_with("gce://")) return gke_identity(pool_name, group, random);
  if (sample.provider_id.starts_with("aws://")) return eks_identity(group, random);

  constexpr std::string_view kScaleSet = "-vmss";
  const size_t scale_set = sample.meta.name.view().find(kScaleSet);
  const bool in_scale_set = scale_set != std::string_view::npos;
  std::string name = in_scale_set ? fmt::format("{}{}0", sample.meta.name.view().substr(0, scale_set), kScaleSet)
                                  : fmt::format("{}-", pool_name);
  append_name_suffix(name, random.next(), 5);
  return {name, "stowage://" + name};
}

}  // namespace

Node make_node(const Cluster& cluster, const NodePool& pool, const NodeGroup& group, Random& random) {
  MachineIdentity identity = identity_in(pool, group, random);
  while (cluster.find<Node>({}, identity.name)) identity = identity_in(pool, group, random);
  Node node = group.template_node;
  node.meta.name = Symbol(identity.name);
  node.meta.labels.set(known::kHostname, node.meta.name);
  node.provider_id = std::move(identity.provider_id);
  return node;
}

std::vector<Pod> make_static_pods(Cluster& cluster, const NodeGroup& group, Symbol node_name) {
  std::vector<Pod> pods;
  for (const StaticPod& source : group.static_pods) {
    std::string name = fmt::format("{}-{}", source.name, node_name);
    if (cluster.find<Pod>(source.pod.ns, name)) continue;
    pods.push_back({.name = std::move(name),
                    .cls = cluster.intern(source.pod),
                    .node_name = node_name,
                    .scheduled = cluster.now(),
                    .started = cluster.now(),
                    .ready_since = cluster.now(),
                    .phase = PodPhase::kRunning,
                    .mirror = true});
  }
  return pods;
}

}  // namespace stowage::nodepools
