#include "sim/simulation_input.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/format.h"
#include "codec/autoscaler_status.h"
#include "codec/decode/canonical.h"
#include "controllers/dry_run.h"
#include "controllers/resource_quota.h"
#include "manifest/scenario/scenario_decode.h"
#include "nodepools/autoscaler_args.h"
#include "sim/cloud.h"

namespace stowage::sim {
namespace {

bool brings_nodes(const Step& step) {
  const auto* apply = std::get_if<step::Apply>(&step.action);
  return apply != nullptr && apply->brings_nodes;
}

std::vector<std::string> args_of_workload(const Workload& workload) {
  if (workload.kind != WorkloadKind::kDeployment || workload.replicas == 0 || !workload.pod.spec) return {};
  if (workload.pod.spec->source.view().find("cluster-autoscaler") == std::string_view::npos) return {};
  std::vector<std::string> args = nodepools::autoscaler_args_in(codec::parse_raw(workload.pod.spec->source));
  if (!args.empty()) return args;
  return absl::StrSplit(workload.meta.annotations.get(nodepools::kAutoscalerFlagsAnnotation).str(), ' ',
                        absl::SkipEmpty());
}

// Returns and notes the usable args of the input's Cluster Autoscaler, but for the flags named in `given`.
std::vector<std::string> find_autoscaler_args(const Cluster& cluster, const std::vector<std::string>& given,
                                              Diagnostics& diagnostics) {
  std::vector<std::string> args;
  std::string object;
  for (const WorkloadId id : cluster.all<Workload>().ids()) {
    std::vector<std::string> own = args_of_workload(cluster[id]);
    if (own.empty() || own == args) continue;
    if (!args.empty()) {
      diagnostics.warn({.object = object,
                        .message = fmt::format(
                            "Deployment {} runs Cluster Autoscaler too, with other flags, so those of neither are used",
                            cluster[id].meta.key()),
                        .fix = "give Stowage the flags that it should use"});
      return {};
    }
    args = std::move(own);
    object = "Deployment " + cluster[id].meta.key();
  }
  std::erase_if(args, [&](const std::string& arg) {
    if (std::ranges::count(given, nodepools::flag_name_of(arg)) > 0) return true;
    nodepools::AutoscalerOptions unused;
    const std::string wrong = nodepools::apply_autoscaler_arg(arg, unused);
    if (wrong.empty()) return false;
    diagnostics.warn(
        {.object = object,
         .message = fmt::format("Cluster Autoscaler's --{} is not used: {}", nodepools::flag_name_of(arg), wrong),
         .fix = "give Stowage that flag"});
    return true;
  });
  if (!args.empty()) {
    diagnostics.note(
        {.object = object, .message = fmt::format("the autoscaler runs with its flags: {}", fmt::join(args, " "))});
  }
  return args;
}

}  // namespace

SimulationInput::SimulationInput(const std::vector<std::string>& paths, const SimulationInputOptions& input_options,
                                 Diagnostics& diagnostics)
    : options(input_options) {
  cluster.set_provisions_any_machine(options.auto_provisions);
  prepare(manifest::load_input(paths, {options.now, options.undated_start, options.manifests}, cluster, diagnostics),
          diagnostics);
}

SimulationInput::SimulationInput(Text text, const SimulationInputOptions& input_options, Diagnostics& diagnostics)
    : options(input_options) {
  cluster.set_provisions_any_machine(options.auto_provisions);
  prepare(manifest::load_text(text.yaml, {options.now, options.undated_start, options.manifests}, cluster, diagnostics),
          diagnostics);
}

void SimulationInput::prepare(manifest::LoadedInput loaded, Diagnostics& diagnostics) {
  profiles = std::move(loaded.profiles);
  profile_documents = std::move(loaded.profile_documents);
  for (const std::shared_ptr<yamljson::Document>& scenario : loaded.scenarios) {
    for (Step& step : manifest::decode_scenario(*scenario, diagnostics)) steps.push_back(std::move(step));
  }
  if (loaded.scenarios.size() > 1) {
    diagnostics.note({.message = fmt::format("the input holds {} Scenarios, which run one after the other",
                                             loaded.scenarios.size())});
  }
  for (const auto& [id, reason] : controllers::pods_over_quota(cluster)) {
    diagnostics.error(loaded.provenance.diagnostic("Pod", {.name = Symbol(cluster[id].name), .ns = cluster[id].ns()},
                                                   "spec.containers", "the API server would refuse this pod: " + reason,
                                                   "change its requests and limits, or raise the quota"));
  }
  if (diagnostics.has_errors()) return;

  if (options.autoscale) autoscaler_args = find_autoscaler_args(cluster, options.given_flags, diagnostics);
  options.taints = nodepools::with_autoscaler_args({.taints = options.taints}, autoscaler_args).taints;
  cluster.set_taint_config(options.taints);
  pool_setup = {.autoscale = options.autoscale && !options.resumed,
                .assume_pool = options.assume_pool && std::none_of(steps.begin(), steps.end(), brings_nodes),
                .config_maps = codec::read_autoscaler_config_maps(cluster, diagnostics)};
  nodepools::prepare_pools(cluster, pool_setup, diagnostics, [&](const NodePool& pool, const std::string& field) {
    return loaded.provenance.diagnostic("NodePool", pool.meta, field, "");
  });
  if (diagnostics.has_errors() || options.resumed) return;
  add_initial_nodes(cluster, options.seed);
  controllers::assume_storage_classes(cluster, diagnostics);
}

}  // namespace stowage::sim
