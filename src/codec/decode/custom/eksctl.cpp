#include <absl/strings/ascii.h>
#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/json_fields.h"
#include "codec/decode/custom/kinds.h"
#include "codec/encode/encode.h"
#include "model/machine_limits.h"

namespace stowage::codec {
namespace {

// Every field of a pool stands where its node group does.
class NodeGroupLines final : public yamljson::SourceMap {
 public:
  explicit NodeGroupLines(int line) : line_(line) {}
  int line_of(std::string_view /*field*/) const override { return line_; }

 private:
  int line_;
};

// "m5.12xlarge" is spelt as EC2 spells, whether or not the catalogue has it.
bool looks_like_ec2_type(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos || name.find_first_of("0123456789") > dot) return false;
  std::string_view size = name.substr(dot + 1);
  size.remove_prefix(std::min(size.find_first_not_of("0123456789"), size.size()));
  return size == "nano" || size == "micro" || size == "small" || size == "medium" || size == "large" ||
         size == "xlarge" || size.starts_with("metal");
}

// A bare number is in GiB, and every unit is a power of 1024, however it is spelt. Zero for any size.
double selected_gibibytes(const ConfigField& selector) {
  const json::value* memory = fields::find(selector.object(), "memory");
  if (memory == nullptr) return 0;
  if (memory->is_number()) return memory->to_number<double>();
  const std::string text(selector["memory"].text());
  const size_t unit = text.find_first_not_of("0123456789. ");
  const char scale = unit == std::string::npos ? 'g' : absl::ascii_tolower(text[unit]);
  const double amount = std::strtod(text.c_str(), nullptr);
  if (amount <= 0 || std::string_view("mgt").find(scale) == std::string_view::npos) {
    selector["memory"].error("is not an amount of memory", "write it like 4GiB");
  }
  return scale == 'm' ? amount / 1024 : scale == 't' ? amount * 1024 : amount;
}

Symbol select_instance_type(const ConfigField& selector) {
  const std::optional<int> cpus = selector["vCPUs"].count(1);
  const int gpus = selector["gpus"].count().value_or(0);
  const double gib = selected_gibibytes(selector);
  const bool is_arm = selector["cpuArchitecture"].choice({"x86_64", "amd64", "arm64"}) == 2;
  const MachineLimits limits{.cloud = CloudKind::kEks, .amd64 = !is_arm, .arm64 = is_arm};
  const MachineType* best = nullptr;
  for (const MachineType& machine : machine_types()) {
    if (!limits.allows(machine) || machine.cpus != cpus.value_or(machine.cpus) || machine.gpus != gpus) continue;
    if (gib > 0 && static_cast<double>(machine.memory_mib) != gib * 1024) continue;
    if (best == nullptr || machine.on_demand_price < best->on_demand_price) best = &machine;
  }
  if (best == nullptr) {
    selector.error("no machine type of the catalogue matches", "name an instanceType instead");
    return {};
  }
  selector.note(fmt::format("read as {}, the catalogue's cheapest match", best->name));
  return Symbol(best->name);
}

Symbol read_instance_type(const ConfigField& group) {
  const ConfigField list =
      group["instanceTypes"].present() ? group["instanceTypes"] : group["instancesDistribution"]["instanceTypes"];
  std::vector<ConfigField> types = list.items();
  if (types.empty() && !group["instanceType"].text().empty()) types.push_back(group["instanceType"]);
  if (types.empty() && group["instanceSelector"].present()) return select_instance_type(group["instanceSelector"]);
  if (types.empty()) {
    if (group["launchTemplate"].present())
      group["launchTemplate"].warn("cannot be read, so the nodes are m5.large", "add instanceType");
    return Symbol("m5.large");
  }
  std::string_view chosen;
  for (const ConfigField& type : types) {
    const std::string_view name = type.text();
    if (!looks_like_ec2_type(name)) {
      const std::optional<std::string_view> likely = likely_machine_type(name);
      const bool helps = likely && looks_like_ec2_type(*likely);
      type.error(fmt::format("\"{}\" is no EC2 instance type", name),
                 helps ? fmt::format("did you mean \"{}\"?", *likely) : "write one such as m5.large");
    }
    if (chosen.empty() && find_machine_type(name) != nullptr) chosen = name;
  }
  if (chosen.empty()) chosen = types.front().text();
  if (types.size() > 1) list.note(fmt::format("all its nodes are taken to be {}", chosen));
  return Symbol(chosen);
}

// Each of the three that is absent follows from the others, as in eksctl.
void read_group_sizes(const ConfigField& group, PoolSpec& spec) {
  constexpr int kUsualSize = 2;
  const std::optional<int> least = group["minSize"].count();
  const std::optional<int> most = group["maxSize"].count();
  const int desired =
      group["desiredCapacity"].count().value_or(least.value_or(std::min(kUsualSize, most.value_or(kUsualSize))));
  spec.total_initial_nodes = desired;
  spec.total_min_nodes = least.value_or(desired);
  spec.total_max_nodes = most.value_or(std::max(desired, *spec.total_min_nodes));
  if (spec.total_min_nodes > spec.total_max_nodes && least) {
    group["minSize"].error(fmt::format("{} is more than maxSize ({})", *least, *spec.total_max_nodes),
                           "lower it, or raise maxSize");
  } else if (desired < spec.total_min_nodes || desired > spec.total_max_nodes) {
    group["desiredCapacity"].error(fmt::format("{} is not between minSize and maxSize", desired),
                                   "change one of the three");
  }
}

bool is_spot_distribution(const ConfigField& distribution) {
  if (!distribution.present()) return false;
  const int on_demand = distribution["onDemandPercentageAboveBaseCapacity"].count(0, 100).value_or(100);
  const int base = distribution["onDemandBaseCapacity"].count().value_or(0);
  const bool is_spot = on_demand < 50;
  if (on_demand < 100 && (on_demand > 0 || base > 0)) {
    distribution.note(
        fmt::format("a pool does not mix capacity types, so all its nodes are {}", is_spot ? "spot" : "on demand"),
        "write two node groups to tell them apart");
  }
  return is_spot;
}

std::vector<Taint> read_group_taints(const ConfigField& field) {
  if (field.is_list()) return field.taints();
  // The older form: `key: value:Effect`.
  std::vector<Taint> taints;
  for (const json::key_value_pair& member : field.object()) {
    const std::string_view key = member.key();
    const std::string_view rest = field[key].text();
    const std::optional<Taint> taint =
        Taint::parse(fmt::format("{}={}{}", key, rest.find(':') == std::string_view::npos ? ":" : "", rest));
    if (!taint) field[key].error("must be a value and an effect", "write it like \"true:NoSchedule\"");
    if (taint) taints.push_back(*taint);
  }
  return taints;
}

std::vector<Symbol> read_cluster_zones(const ConfigField& config, bool is_private) {
  std::vector<Symbol> zones = config["availabilityZones"].label_values();
  if (!zones.empty()) return zones;
  const ConfigField subnets = config["vpc"]["subnets"][is_private ? "private" : "public"];
  std::string_view region = config["metadata"]["region"].label_value().view();
  if (region.empty()) region = "us-east-1";
  for (const json::key_value_pair& subnet : subnets.object()) {
    // A subnet is named by its zone, or says it.
    Symbol zone = subnets[subnet.key()]["az"].label_value();
    if (zone.empty() && std::string_view(subnet.key()).starts_with(region)) zone = Symbol(subnet.key());
    if (!zone.empty() && std::ranges::find(zones, zone) == zones.end()) zones.push_back(zone);
  }
  if (!zones.empty()) return zones;
  config["availabilityZones"].note(fmt::format("eksctl would choose the zones; assuming {0}a, {0}b and {0}c", region),
                                   "list them");
  for (const char letter : {'a', 'b', 'c'}) zones.emplace_back(fmt::format("{}{}", region, letter));
  return zones;
}

NodePool read_node_group(const ConfigField& config, const ConfigField& group, bool is_managed) {
  group.warn_of_misspellings({"name", "instanceType", "instanceTypes", "instanceName", "instanceSelector",
                              "instancesDistribution", "minSize", "maxSize", "desiredCapacity", "availabilityZones",
                              "spot", "labels", "taints", "tags", "volumeSize", "volumeType", "volumeName",
                              "maxPodsPerNode"});
  group["name"].required_text("give the node group a name");
  const Symbol cluster = config["metadata"]["name"].label_value();
  NodePool pool{
      .meta = {.name = group["name"].label_value(), .annotations = {{kReadFromEksctl.view(), cluster.view()}}}};
  PoolSpec& spec = pool.spec;
  spec.machine_type = read_instance_type(group);
  read_group_sizes(group, spec);
  spec.zones = group["availabilityZones"].label_values();
  if (spec.zones.empty()) spec.zones = read_cluster_zones(config, group["privateNetworking"].flag());
  spec.spot = group["spot"].flag() || is_spot_distribution(group["instancesDistribution"]);
  spec.labels = {{"alpha.eksctl.io/cluster-name", cluster.view()},
                 {"alpha.eksctl.io/nodegroup-name", pool.meta.name.view()}};
  if (!is_managed) spec.labels.set(Symbol("node-lifecycle"), Symbol(spec.spot ? "spot" : "on-demand"));
  spec.labels.set_all(group["labels"].labels());
  spec.taints = read_group_taints(group["taints"]);
  if (const int gib = group["volumeSize"].count().value_or(0); gib > 0)
    spec.disk_size = Quantity::from_bytes(int64_t{gib} << 30);
  if (const int pods = group["maxPodsPerNode"].count().value_or(0); pods > 0) spec.max_pods = pods;
  if (group["amiFamily"].text().starts_with("Windows")) spec.labels.set(Symbol("kubernetes.io/os"), Symbol("windows"));
  for (const std::string_view key : {"kubeletExtraConfig", "overrideBootstrapCommand", "subnets"}) {
    if (group[key].present()) group[key].note("is not read, so it changes nothing about the nodes");
  }
  return pool;
}

}  // namespace

std::vector<yamljson::Document> pools_of_eksctl(const yamljson::Document& config, Diagnostics& diagnostics) {
  const int errors_before = diagnostics.error_count();
  const ConfigField body(config, diagnostics);
  body.warn_of_misspellings({"nodeGroups", "managedNodeGroups", "availabilityZones"});
  std::vector<yamljson::Document> pools;
  std::set<Symbol> names;
  for (const bool is_managed : {false, true}) {
    for (const ConfigField& group : body[is_managed ? "managedNodeGroups" : "nodeGroups"].items()) {
      const NodePool pool = read_node_group(body, group, is_managed);
      if (!names.insert(pool.meta.name).second)
        group["name"].error("another node group has this name", "rename one of them");
      pools.push_back({encode_manifest(pool), config.file,
                       std::make_shared<NodeGroupLines>(config.diagnostic(group.path(), "").line)});
    }
  }
  if (body["fargateProfiles"].present() || body["autoModeConfig"]["enabled"].flag()) {
    body.warn("Fargate and the built-in pools of Auto Mode are not modelled: their pods need a node group");
  }
  if (diagnostics.error_count() > errors_before) return {};
  body.note(fmt::format("read as {}, which the autoscaler keeps between minSize and maxSize",
                        counted(std::ssize(pools), "pool")));
  return pools;
}

}  // namespace stowage::codec
