#include <algorithm>

#include "base/format.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/scheduler_config.h"

namespace stowage::codec {
namespace {

void decode_weighted_resources(const ConfigField& list, int64_t heaviest, std::vector<WeightedResource>& resources) {
  const std::vector<ConfigField> items = list.items();
  if (!items.empty()) resources.clear();
  for (const ConfigField& item : items) {
    item.allow({"name", "weight"});
    resources.push_back({Symbol(item["name"].text()), std::max<int64_t>(item["weight"].number(1, 0, heaviest), 1)});
  }
}

void decode_shape(const ConfigField& ratio, ScoringStrategy& strategy) {
  ratio.allow({"shape"});
  for (const ConfigField& item : ratio["shape"].items()) {
    item.allow({"utilization", "score"});
    const ScoringStrategy::Point point{item["utilization"].number(0, 0, 100), item["score"].number(0, 0, 10)};
    if (!strategy.shape.empty() && point.utilization <= strategy.shape.back().utilization) {
      item["utilization"].error("utilization values must be sorted in increasing order");
    }
    strategy.shape.push_back(point);
  }
  if (strategy.type == ScoringStrategy::Type::kRequestedToCapacityRatio && strategy.shape.empty()) {
    ratio["shape"].error("Required value: at least one point must be specified",
                         "add shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]");
  }
}

void decode_fit_args(const ConfigField& args, SchedulerProfile& profile) {
  args.allow({"apiVersion", "kind", "ignoredResources", "ignoredResourceGroups", "scoringStrategy"});
  for (const ConfigField& name : args["ignoredResources"].items()) profile.ignored_resources.emplace_back(name.text());
  for (const ConfigField& group : args["ignoredResourceGroups"].items()) {
    if (group.text().find('/') != std::string_view::npos) {
      group.error("resource group name can't contain '/'", "list a single resource under ignoredResources");
    }
    profile.ignored_resource_groups.emplace_back(group.text());
  }
  const ConfigField strategy = args["scoringStrategy"];
  strategy.allow({"type", "resources", "requestedToCapacityRatio"});
  if (strategy.present() && strategy["type"].text().empty()) {
    strategy["type"].error("Required value", "add type: LeastAllocated, MostAllocated or RequestedToCapacityRatio");
  }
  profile.strategy.type = static_cast<ScoringStrategy::Type>(
      strategy["type"].choice({"LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"}));
  decode_weighted_resources(strategy["resources"], 100, profile.strategy.resources);
  decode_shape(strategy["requestedToCapacityRatio"], profile.strategy);
}

void check_node_term(const ConfigField& term) {
  term.allow({"matchExpressions", "matchFields"});
  for (const std::string_view list : {"matchExpressions", "matchFields"}) {
    for (const ConfigField& requirement : term[list].items()) {
      requirement.allow({"key", "operator", "values"});
      const auto op =
          static_cast<Operator>(requirement["operator"].choice({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}));
      const std::vector<ConfigField> values = requirement["values"].items();
      for (const ConfigField& value : values) value.text();
      if (values.empty() != (op == Operator::kExists || op == Operator::kDoesNotExist)) {
        requirement["values"].error(fmt::format("must be {} for the operator {}", values.empty() ? "given" : "empty",
                                                enum_names::kOperator[op]));
      }
    }
  }
}

void decode_node_affinity_args(const ConfigField& args, SchedulerProfile& profile) {
  args.allow({"apiVersion", "kind", "addedAffinity"});
  const ConfigField added = args["addedAffinity"];
  added.allow({enum_names::kRequired, enum_names::kPreferred});
  added[enum_names::kRequired].allow({"nodeSelectorTerms"});
  for (const ConfigField& term : added[enum_names::kRequired]["nodeSelectorTerms"].items()) check_node_term(term);
  for (const ConfigField& term : added[enum_names::kPreferred].items()) {
    term.allow({"weight", "preference"});
    term["weight"].number(0, 0, INT32_MAX);
    check_node_term(term["preference"]);
  }
  profile.added_affinity = read::node_affinity(added.object());
}

void decode_spread_args(const ConfigField& args, SchedulerProfile& profile) {
  args.allow({"apiVersion", "kind", "defaultConstraints", "defaultingType"});
  profile.system_spread_defaults = args["defaultingType"].choice({"System", "List"}) == 0;
  for (const ConfigField& item : args["defaultConstraints"].items()) {
    item.allow({"maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector", "minDomains", "nodeAffinityPolicy",
                "nodeTaintsPolicy", "matchLabelKeys"});
    for (const std::string_view key : {"maxSkew", "topologyKey", "whenUnsatisfiable"}) {
      if (!item[key].present()) item[key].error("Required value");
    }
    item["maxSkew"].number(1, 1, INT32_MAX);
    item["whenUnsatisfiable"].choice({"DoNotSchedule", "ScheduleAnyway"});
    if (item["labelSelector"].present()) {
      item["labelSelector"].error("Forbidden: constraint must not define a selector, as they deduced for each pod",
                                  "remove labelSelector");
    }
    profile.default_spread.push_back(read::spread_constraint(item.object()));
  }
  if (profile.system_spread_defaults && !profile.default_spread.empty()) {
    args["defaultingType"].error("Invalid value: \"System\": when .defaultConstraints are not empty",
                                 "set defaultingType: List");
  }
}

void decode_preemption_args(const ConfigField& args, SchedulerProfile& profile) {
  args.allow({"apiVersion", "kind", "minCandidateNodesPercentage", "minCandidateNodesAbsolute"});
  profile.min_candidate_percentage = static_cast<int>(args["minCandidateNodesPercentage"].number(10, 0, 100));
  profile.min_candidates = static_cast<int>(args["minCandidateNodesAbsolute"].number(100, 0, INT32_MAX));
  if (profile.min_candidate_percentage == 0 && profile.min_candidates == 0) {
    args.error("minCandidateNodesPercentage and minCandidateNodesAbsolute cannot both be zero");
  }
}

void decode_args(std::string_view plugin, const ConfigField& args, SchedulerProfile& profile) {
  if (plugin == "NodeResourcesFit") return decode_fit_args(args, profile);
  if (plugin == "NodeAffinity") return decode_node_affinity_args(args, profile);
  if (plugin == "PodTopologySpread") return decode_spread_args(args, profile);
  if (plugin == "DefaultPreemption") return decode_preemption_args(args, profile);
  if (plugin == "NodeResourcesBalancedAllocation") {
    args.allow({"apiVersion", "kind", "resources"});
    decode_weighted_resources(args["resources"], 1, profile.balanced_resources);
  } else if (plugin == "InterPodAffinity") {
    args.allow({"apiVersion", "kind", "hardPodAffinityWeight", "ignorePreferredTermsOfExistingPods"});
    profile.hard_pod_affinity_weight = static_cast<int>(args["hardPodAffinityWeight"].number(1, 0, 100));
    profile.ignore_preferred_terms_of_existing_pods = args["ignorePreferredTermsOfExistingPods"].flag();
  } else if (plugin == "VolumeBinding") {
    args.allow({"apiVersion", "kind", "bindTimeoutSeconds", "shape"});
    if (args["shape"].present()) args["shape"].warn("scoring by storage capacity is not modelled");
  }
}

}  // namespace

void decode_plugin_config(const ConfigField& configs, SchedulerProfile& profile) {
  std::vector<std::string_view> seen;
  for (const ConfigField& config : configs.items()) {
    config.allow({"name", "args"});
    const std::string_view name = config["name"].text();
    if (std::find(seen.begin(), seen.end(), name) != seen.end()) {
      config["name"].error(fmt::format("Duplicate value: \"{}\"", name), "merge the two entries");
    } else if (check_plugin_name(config["name"])) {
      decode_args(name, config["args"], profile);
    }
    seen.push_back(name);
  }
}

}  // namespace stowage::codec
