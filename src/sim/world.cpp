#include "sim/world.h"

#include <algorithm>

#include "base/format.h"
#include "codec/autoscaler_status.h"
#include "codec/scenario_decode.h"
#include "sim/autoscaler_args.h"
#include "sim/cloud.h"
#include "workloads/preview.h"
#include "workloads/quota_rules.h"

namespace stowage {
namespace {

bool brings_nodes(const Step& step) {
  const auto* apply = std::get_if<step::Apply>(&step.action);
  return apply != nullptr && apply->brings_nodes;
}

}  // namespace

World::World(const std::vector<std::string>& paths, const WorldOptions& world_options, Diagnostics& diagnostics)
    : options(world_options) {
  cluster.set_provisions_any_machine(options.auto_provisions);
  prepare(load_input(paths, {options.now, options.undated_start, options.manifests}, cluster, diagnostics),
          diagnostics);
}

World::World(Text text, const WorldOptions& world_options, Diagnostics& diagnostics) : options(world_options) {
  cluster.set_provisions_any_machine(options.auto_provisions);
  prepare(load_text(text.yaml, {options.now, options.undated_start, options.manifests}, cluster, diagnostics),
          diagnostics);
}

void World::prepare(Input input, Diagnostics& diagnostics) {
  profiles = std::move(input.profiles);
  profile_documents = std::move(input.profile_documents);
  for (const std::shared_ptr<Document>& scenario : input.scenarios) {
    for (Step& step : decode_scenario(*scenario, diagnostics)) steps.push_back(std::move(step));
  }
  if (input.scenarios.size() > 1) {
    diagnostics.note({.message = fmt::format("the input holds {} Scenarios, which run one after the other",
                                             input.scenarios.size())});
  }
  for (const auto& [id, reason] : workloads::pods_over_quota(cluster)) {
    diagnostics.error(input.provenance.problem("Pod", {.name = Symbol(cluster[id].name), .ns = cluster[id].ns()},
                                               "spec.containers", "the API server would refuse this pod: " + reason,
                                               "change its requests and limits, or raise the quota"));
  }
  if (diagnostics.has_errors()) return;

  if (options.autoscale) autoscaler_args = find_autoscaler_args(cluster, options.given_flags, diagnostics);
  options.taints = with_autoscaler_args({.taints = options.taints}, autoscaler_args).taints;
  cluster.set_taint_config(options.taints);
  pool_setup = {.autoscale = options.autoscale && !options.resumed,
                .assume_pool = options.assume_pool && std::none_of(steps.begin(), steps.end(), brings_nodes),
                .config_maps = read_autoscaler_config_maps(cluster, diagnostics)};
  prepare_pools(cluster, pool_setup, diagnostics, [&](const NodePool& pool, const std::string& field) {
    return input.provenance.problem("NodePool", pool.meta, field, "");
  });
  if (diagnostics.has_errors() || options.resumed) return;
  add_initial_nodes(cluster, options.seed);
  assume_storage_classes(cluster, diagnostics);
}

}  // namespace stowage
