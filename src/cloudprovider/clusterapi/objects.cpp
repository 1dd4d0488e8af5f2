#include "cloudprovider/clusterapi/objects.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "base/format.h"
#include "codec/decode/field_readers.h"
#include "model/well_known.h"

namespace stowage::cloudprovider::clusterapi {
namespace {

using fields::child;

std::vector<std::string> comma_separated(std::string_view text) {
  return absl::StrSplit(std::string(text), ',', absl::SkipEmpty());
}

// An absent one is zero. Negative: it is malformed.
int size_annotation(const json::object& annotations, std::string_view which) {
  const std::string key = fmt::format("{}/cluster-api-autoscaler-node-group-{}-size", kGroup, which);
  int size = 0;
  if (!fields::has(annotations, key)) return 0;
  return absl::SimpleAtoi(std::string(fields::text(annotations, key)), &size) ? size : -1;
}

// Cluster API copies only these from a Machine to its Node.
bool reaches_the_node(Symbol label) {
  const std::string domain = fmt::format(".{}", label.view().substr(0, label.view().find('/')));
  return domain == ".node-role.kubernetes.io" || domain.ends_with(".node-restriction.kubernetes.io") ||
         domain.ends_with(".node.cluster.x-k8s.io");
}

// Follows nodegroup.GetOptions. Returns what is wrong with one of them, or nothing.
std::string read_options(const json::object& annotations, NodeGroupOptions& options) {
  std::string mistake;
  const auto read = [&](std::string_view name, auto& option, auto&& parse, std::string_view expected) {
    const std::string key = fmt::format("{}/autoscaling-options-{}", kGroup, name);
    const std::string text(fields::text(annotations, key));
    if (text.empty()) return;
    option = parse(absl::AsciiStrToLower(text));
    if (!option) mistake = fmt::format("its annotation {} is \"{}\", and must be {}", key, text, expected);
  };
  const auto read_share = [&](std::string_view name, std::optional<double>& option) {
    const auto parse = [](const std::string& text) {
      double share = 0;
      return absl::SimpleAtod(text, &share) && share >= 0 && share <= 1 ? std::optional(share) : std::nullopt;
    };
    read(name, option, parse, "a number from 0 to 1");
  };
  const auto read_time = [&](std::string_view name, std::optional<Duration>& option, Duration least) {
    const auto parse = [&](const std::string& text) {
      const std::optional<Duration> time = parse_duration(text);
      return time >= least ? time : std::nullopt;
    };
    read(name, option, parse, fmt::format("a duration such as 10m, {} or more", format_duration(least)));
  };
  read_share("scaledownutilizationthreshold", options.utilization_threshold);
  read_share("scaledowngpuutilizationthreshold", options.gpu_utilization_threshold);
  read_time("scaledownunneededtime", options.unneeded_time, 0s);
  read_time("scaledownunreadytime", options.unready_time, 0s);
  read_time("maxnodeprovisiontime", options.max_node_provision_time, 1s);
  read_time("maxnodestartuptime", options.max_node_startup_time, 1s);
  return mistake;
}

constexpr const char* kRollingOut = "it is rolling out";
constexpr const char* kShrinkingAlready = "it is shrinking already";
constexpr const char* kLacksMachines = "it has yet to make some of its machines";

std::string foreign_mark_reason(const Machine& machine) {
  return fmt::format("Machine {} has the annotation {}, and might go instead", machine.cloud.id, kDeleteAnnotation);
}

}  // namespace

Discovery Discovery::parse(const std::string& spec) {
  constexpr std::string_view kPrefix = "clusterapi:";
  const auto refuse = [&] {
    throw InputError({.message = fmt::format("--node-group-auto-discovery: cannot read \"{}\"", spec),
                      .fix = "write it as clusterapi:clusterName=NAME,namespace=NAME,LABEL=VALUE, or a part of that"});
  };
  Discovery discovery;
  if (spec.empty()) return discovery;
  if (!spec.starts_with(kPrefix)) refuse();
  for (const std::string& pair : comma_separated(spec.substr(kPrefix.size()))) {
    const std::vector<std::string> sides = absl::StrSplit(pair, '=');
    if (sides.size() != 2 || sides[0].empty()) refuse();
    if (sides[0] == "clusterName") {
      discovery.cluster = sides[1];
    } else if (sides[0] == "namespace") {
      discovery.ns = sides[1];
    } else {
      discovery.labels.set(Symbol(sides[0]), Symbol(sides[1]));
    }
  }
  return discovery;
}

bool Discovery::allows(const json::object& deployment) const {
  return (ns.empty() || ns == fields::metadata_text(deployment, "namespace")) &&
         (cluster.empty() || cluster == cluster_of(deployment)) &&
         codec::read::labels(child(deployment, "metadata"), "labels").includes(labels);
}

std::string key_of(const json::object& body) {
  return fmt::format("{}/{}", fields::metadata_text(body, "namespace"), fields::metadata_text(body, "name"));
}

std::string cluster_of(const json::object& deployment) {
  const std::string_view name = fields::text(child(deployment, "spec"), "clusterName");
  return std::string(
      name.empty() ? fields::text(child(deployment, "metadata", "labels"), "cluster.x-k8s.io/cluster-name") : name);
}

Machine Machine::from(const json::object& body) {
  const json::object& meta = child(body, "metadata");
  const json::object& status = child(body, "status");
  Machine machine{.cloud = {.id = std::string(fields::text(meta, "name")),
                            .provider_id = std::string(fields::text(child(body, "spec"), "providerID")),
                            .node_name = std::string(fields::text(child(status, "nodeRef"), "name"))},
                  .version = std::string(fields::text(meta, "resourceVersion"))};
  fields::each(meta, "ownerReferences", [&](const json::object& owner) {
    if (fields::text(owner, "kind") == "MachineSet") machine.set = fields::text(owner, "name");
  });
  // One that its set has let go keeps the label, and no change of the replicas would delete it.
  if (!machine.set.empty()) {
    machine.deployment =
        fmt::format("{}/{}", fields::text(meta, "namespace"), fields::text(child(meta, "labels"), kDeploymentLabel));
  }
  if (const json::value* mark = fields::find(child(meta, "annotations"), kDeleteAnnotation)) {
    machine.mark = fields::text(*mark) == kOurMark ? Mark::kOurs : Mark::kForeign;
  }
  for (const json::object* place : {&status, &child(status, "deprecated", "v1beta1")}) {
    for (const char* key : {"failureMessage", "failureReason"}) {
      if (machine.cloud.failure.empty()) machine.cloud.failure = fields::text(*place, key);
    }
  }
  if (!machine.cloud.failure.empty() || fields::text(status, "phase") == "Failed") {
    machine.cloud.state = CloudMachine::State::kFailed;
  }
  machine.cloud.is_running = !machine.cloud.node_name.empty() || fields::text(status, "phase") == "Running";
  if (!fields::text(meta, "deletionTimestamp").empty()) machine.cloud.state = CloudMachine::State::kLeaving;
  return machine;
}

std::optional<CloudGroup> group_of(const json::object& deployment, std::span<const Machine> machines,
                                   std::string& diagnostic) {
  const json::object& annotations = child(deployment, "metadata", "annotations");
  const json::object& spec = child(deployment, "spec");
  CloudGroup group{.id = "MachineDeployment/" + key_of(deployment),
                   .min_nodes = size_annotation(annotations, "min"),
                   .max_nodes = size_annotation(annotations, "max"),
                   .target = codec::read::count(spec, "replicas").value_or(-1)};
  if (group.min_nodes < 0 || group.max_nodes < group.min_nodes) {
    diagnostic = "its min-size and max-size annotations must be whole numbers, in that order";
    return std::nullopt;
  }
  const bool is_paused = fields::has(annotations, "cluster.x-k8s.io/paused") || fields::is_true(spec, "paused");
  const bool is_deleted = !fields::metadata_text(deployment, "deletionTimestamp").empty();
  if (group.max_nodes == 0 || group.target < 0 || is_paused || is_deleted) return std::nullopt;

  // A mark alone deletes nothing: whoever set it may have died before lowering the replicas.
  auto surplus = std::ssize(machines) - std::ranges::count_if(machines, &Machine::is_deleted) - group.target;
  for (const Machine& machine : machines) {
    group.machines.push_back(machine.cloud);
    if (machine.is_deleted() || machine.mark == Machine::Mark::kNone || surplus <= 0) continue;
    group.machines.back().state = CloudMachine::State::kLeaving;
    --surplus;
  }
  group.scale_down_block = scale_down_block(machines, group.target);
  // The flag in its place might remove a node that the option was meant to keep.
  if (std::string mistake = read_options(annotations, group.options); !mistake.empty()) {
    group.scale_down_block = {.reason = std::move(mistake), .needs_attention = true};
  }
  return group;
}

Node template_node_of(const json::object& deployment, const json::object& template_status) {
  const auto annotation = [&](std::string_view name) {
    return fields::text(child(deployment, "metadata", "annotations"),
                        fmt::format("capacity.cluster-autoscaler.kubernetes.io/{}", name));
  };
  Node node{.meta = {.labels = {{known::kOs.view(), "linux"}, {known::kArch.view(), "amd64"}}}};
  const auto offer = [&](Symbol resource, std::string_view text) {
    const std::optional<Quantity> amount = Quantity::parse(text);
    if (!resource.empty() && amount && *amount > Quantity()) node.capacity.set(resource, *amount);
  };
  offer(known::kPods, "110");
  for (const json::key_value_pair& entry : child(template_status, "capacity")) {
    const json::value& amount = entry.value();
    offer(Symbol(entry.key()), amount.is_int64() ? std::to_string(amount.get_int64()) : fields::text(amount));
  }
  offer(known::kCpu, annotation("cpu"));
  offer(known::kMemory, annotation("memory"));
  offer(known::kEphemeralStorage, annotation("ephemeral-disk"));
  offer(known::kPods, annotation("maxPods"));
  offer(Symbol(annotation("gpu-type")), annotation("gpu-count"));
  node.allocatable = node.capacity;

  const auto label = [&](Symbol key, std::string_view value) {
    if (!value.empty()) node.meta.labels.set(key, Symbol(value));
  };
  const json::object& machine = child(deployment, "spec", "template");
  label(known::kArch, fields::text(child(template_status, "nodeInfo"), "architecture"));
  label(known::kOs, fields::text(child(template_status, "nodeInfo"), "operatingSystem"));
  label(known::kZone, fields::text(child(machine, "spec"), "failureDomain"));
  for (const Label& one : codec::read::labels(child(machine, "metadata"), "labels")) {
    if (reaches_the_node(one.key)) node.meta.labels.set(one.key, one.value);
  }
  for (const std::string& pair : comma_separated(annotation("labels"))) {
    const size_t equals = pair.find('=');
    if (equals != std::string::npos)
      node.meta.labels.set(Symbol(pair.substr(0, equals)), Symbol(pair.substr(equals + 1)));
  }
  node.taints = codec::read::list(child(machine, "spec"), "taints", codec::read::taint);
  for (const std::string& text : comma_separated(annotation("taints"))) {
    if (const std::optional<Taint> taint = Taint::parse(text)) node.set_taint(*taint);
  }
  return node;
}

std::optional<ScaleDownBlock> scale_down_block(std::span<const Machine> machines, int replicas) {
  std::set<std::string> sets;
  std::vector<const Machine*> foreign;
  int present = 0;
  int ours = 0;
  for (const Machine& machine : machines) {
    if (machine.is_deleted()) continue;
    ++present;
    sets.insert(machine.set);
    ours += machine.mark == Machine::Mark::kOurs ? 1 : 0;
    if (machine.mark == Machine::Mark::kForeign) foreign.push_back(&machine);
  }
  if (sets.size() > 1) return ScaleDownBlock{kRollingOut};
  if (present < replicas) return ScaleDownBlock{kLacksMachines};
  // A deletion of ours is over in a moment, and the next one waits for it.
  if (present - ours > replicas) return ScaleDownBlock{kShrinkingAlready};
  if (foreign.empty()) return std::nullopt;
  return ScaleDownBlock{.reason = foreign_mark_reason(*foreign.front()),
                        .needs_attention = true,
                        .except_machine = foreign.size() == 1 ? foreign.front()->cloud.id : ""};
}

std::variant<std::vector<MarkChange>, ScaleDownHold> plan_marks(std::span<const Machine> machines, int replicas,
                                                                const CloudStep& step) {
  std::vector<MarkChange> marks;
  std::vector<MarkChange> unfinished;
  std::set<std::string> sets;
  int present = 0;
  for (const Machine& machine : machines) {
    if (machine.is_deleted()) continue;
    ++present;
    sets.insert(machine.set);
    const std::string& name = machine.cloud.id;
    if (std::ranges::find(step.machines, name, &CloudMachine::id) != step.machines.end()) {
      // Also when it has the mark, for the check of its version.
      marks.push_back({name, machine.version, true});
    } else if (machine.mark == Machine::Mark::kOurs) {
      unfinished.push_back({name, machine.version, false});
    } else if (machine.mark == Machine::Mark::kForeign) {
      return ScaleDownHold{ActionResult::kRefused, foreign_mark_reason(machine)};
    }
  }
  if (sets.size() > 1) return ScaleDownHold{ActionResult::kRefused, kRollingOut};
  if (present > replicas) return ScaleDownHold{ActionResult::kConflict, kShrinkingAlready};
  // Replicas without a machine go before any machine does. That is as good for a launch, but not for a node.
  const auto has_node = [](const CloudMachine& machine) { return static_cast<bool>(machine.node); };
  if (present < replicas && std::ranges::any_of(step.machines, has_node)) {
    return ScaleDownHold{ActionResult::kConflict, kLacksMachines};
  }
  // Last, so that some machine has a mark all along, should a request whose answer was lost still arrive.
  marks.insert(marks.end(), unfinished.begin(), unfinished.end());
  return marks;
}

}  // namespace stowage::cloudprovider::clusterapi
