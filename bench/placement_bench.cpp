#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "model/well_known.h"
#include "sim/simulation.h"
#include "support/builders.h"

namespace stowage::test {
namespace {

enum class Rule : uint8_t { kNone, kZoneSpread, kHostAntiAffinity, kSelector, kSoftZoneAntiAffinity, kAny };

void add_rule(PodSpec& spec, Rule rule, const std::string& app, Random& random) {
  const LabelSelector own = selector("app=" + app);
  switch (rule == Rule::kAny ? static_cast<Rule>(random.below(static_cast<int>(Rule::kAny))) : rule) {
    case Rule::kZoneSpread:
      spec.spread = {{.max_skew = 1, .topology_key = known::kZone, .hard = true, .selector = own}};
      break;
    case Rule::kHostAntiAffinity:
      spec.pod_anti_affinity.required = {{.selector = own, .topology_key = known::kHostname}};
      break;
    case Rule::kSelector:
      spec.node_selector.set(known::kPool, Symbol(fmt::format("p{}", random.below(3))));
      break;
    case Rule::kSoftZoneAntiAffinity:
      spec.pod_anti_affinity.preferred = {{.selector = own, .topology_key = known::kZone, .weight = 50}};
      break;
    default:
      break;
  }
}

std::string three_sizes_in_three_zones(int nodes) {
  std::string text;
  for (int size = 0; size < 3; ++size) {
    text += fmt::format(
        "{{apiVersion: stowage.dev/v1alpha1, kind: NodePool, metadata: {{name: p{}}}, spec: {{zones: [a, b, c], "
        "minNodes: {}, maxNodes: {}, allocatable: {{cpu: {}, memory: {}Gi}}}}}}\n---\n",
        size, nodes / 9, nodes / 9, 16 << size, 64 << size);
  }
  return text;
}

// Controllers, scheduler and kubelets, for 30 pods on each of the given number of nodes.
void placement(benchmark::State& state, Rule rule, int fewest_replicas, int most_replicas) {
  const auto nodes = static_cast<int>(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    Diagnostics diagnostics;
    sim::SimulationInput input(sim::SimulationInput::Text{three_sizes_in_three_zones(nodes)}, {}, diagnostics);
    input.options.autoscale = false;
    input.cluster.events().set_keeps_routine(false);
    Random random(1, "placement");
    for (int left = 30 * nodes, number = 0; left > 0; ++number) {
      const std::string app = fmt::format("app-{}", number);
      const int replicas = std::min(left, random.between(fewest_replicas, most_replicas));
      const std::string cpu = fmt::format("{}m", 10 * random.between(5, 120));
      const std::string memory = fmt::format("{}Mi", random.between(64, 3000));
      const auto constrain = [&](PodSpec& spec) { add_rule(spec, rule, app, random); };
      input.cluster.put(workload(WorkloadKind::kReplicaSet, pod_template(app, cpu, memory, constrain), replicas));
      left -= replicas;
    }
    state.ResumeTiming();
    sim::Simulation(input, {}).run_until_quiet();

    int64_t placed = 0;
    input.cluster.pods().for_each([&](PodId, const Pod& pod) { placed += pod.is_bound() ? 1 : 0; });
    state.SetItemsProcessed(state.items_processed() + placed);
  }
}
BENCHMARK_CAPTURE(placement, plain, Rule::kNone, 100, 900)->Arg(5000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(placement, spread, Rule::kZoneSpread, 100, 900)->Arg(5000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(placement, anti_affinity, Rule::kHostAntiAffinity, 100, 900)
    ->Arg(5000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(placement, diverse, Rule::kAny, 1, 20)->Arg(5000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stowage::test
