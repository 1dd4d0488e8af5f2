#include <algorithm>

#include "base/format.h"
#include "model/machine_rules.h"
#include "printers/amounts.h"
#include "printers/plan_output.h"
#include "printers/text.h"

namespace stowage::printers {
namespace {

std::string monthly(double per_hour) { return dollars(per_hour * nodepools::kHoursPerMonth); }
std::string above(double cost, double base) { return fmt::format("{:.1f}%", std::max(0.0, cost / base - 1) * 100); }

std::string pool_table(const planner::Plan& plan, const Screen& screen) {
  TextTable table("llrrrrr");
  table.add_header(screen, {"POOL", "MACHINE", "NODES", "MIN-MAX", "CPU", "MEMORY", "A MONTH"});
  std::string notes;
  for (const planner::PlannedPool& planned : plan.pools) {
    const PoolSpec& spec = planned.pool.spec;
    const std::string name = printable(planned.pool.meta.name.view());
    const PoolLimits limits = limits_of(spec);
    table.add({paint(screen, Color::kAccent, name), spec.machine_type.str() + (spec.spot ? " spot" : ""),
               grouped(planned.nodes), fmt::format("{}-{}", limits.min, limits.max),
               percent(planned.requested.milli_cpu, planned.allocatable.milli_cpu),
               percent(planned.requested.memory, planned.allocatable.memory), monthly(planned.nodes * planned.price)});
    std::vector<std::string> facts;
    if (spec.zones.size() < plan.zones.size()) facts.push_back(fmt::format("only in {}", spec.zones.front()));
    if (spec.is_system) facts.emplace_back("a system pool");
    if (const Labels labels = labels_to_set(spec); !labels.empty()) facts.push_back("labelled " + labels.str());
    for (const Taint& taint : spec.taints) facts.push_back("tainted " + taint.str());
    if (planned.nodes > planned.first_nodes) {
      facts.push_back(fmt::format("starts with {}, and the autoscaler adds {}", many(planned.first_nodes, "node"),
                                  grouped(planned.nodes - planned.first_nodes)));
    }
    if (planned.peak_nodes > planned.nodes) {
      facts.push_back(fmt::format("has {} for a while, until the autoscaler has packed the pods closer",
                                  many(planned.peak_nodes, "node")));
    }
    if (planned.nodes == 0 && plan.survives.spot && !spec.spot)
      facts.emplace_back("empty until the spot nodes are lost");
    if (!facts.empty())
      notes += paragraph(screen, "  " + name + ": ", printable(fmt::format("{}", fmt::join(facts, "; "))));
  }
  return table.str(2) + (notes.empty() ? "" : "\n" + notes);
}

std::string cost_line(const planner::Plan& plan, const Screen& screen) {
  return fmt::format("{} a month ({} an hour), at {} for the machines alone",
                     paint(screen, Color::kStrong, monthly(plan.cost)), dollars(plan.cost), plan.prices.str());
}

std::string saving_line(const planner::Plan& plan, const Screen& screen) {
  if (!plan.baseline || plan.baseline->nodes == 0) return {};
  const planner::Baseline& own = *plan.baseline;
  if (own.unpriced_nodes > 0) {
    return fmt::format("unknown: the input has {} of unknown price", many(own.unpriced_nodes, "node"));
  }
  std::string against = fmt::format("the input's own {} at {}", many(own.nodes, "node"), monthly(own.cost));
  if (own.pending_pods > 0) against += fmt::format(", which leave {} Pending", many(own.pending_pods, "pod"));
  const double saving = own.cost - plan.cost;
  if (std::abs(saving) * nodepools::kHoursPerMonth < 0.005) return "none against " + against;
  if (saving < 0) return fmt::format("none: it costs {} a month more than {}", monthly(-saving), against);
  return fmt::format("{} a month ({:.0f}%) against {}", paint(screen, Color::kGood, monthly(saving)),
                     saving / own.cost * 100, against);
}

std::string karpenter_line(const planner::Plan& plan) {
  if (!plan.karpenter) return {};
  const planner::KarpenterPlan& other = *plan.karpenter;
  std::string text = fmt::format("would settle on {} at {} a month", many(other.nodes, "node"), monthly(other.cost));
  if (other.pending_pods > 0) text += fmt::format(", and leave {} Pending", many(other.pending_pods, "pod"));
  if (plan.survives.needs_spare_room()) text += ", with no spare room";
  return text + "; -o karpenter prints its NodePools";
}

std::string bound_line(const planner::Plan& plan) {
  if (plan.cost <= plan.lower_bound * (1 + 1e-6)) return "no cluster of these machines can cost less";
  return fmt::format("no cluster of these machines can cost less than {}; this is {} more", monthly(plan.lower_bound),
                     above(plan.cost, plan.lower_bound));
}

std::string confirmation_line(const planner::Plan& plan) {
  std::string text = fmt::format("a simulation of these pools places {}", many(plan.pods, "pod"));
  if (plan.pods_without_their_disk > 0)
    text += fmt::format(", but {} cannot attach a disk there", plan.pods_without_their_disk);
  if (plan.survives.needs_spare_room()) {
    const std::string_view loss = !plan.survives.zone ? "node" : plan.survives.node ? "node or zone" : "zone";
    text += fmt::format("\nafter losing any one {}, they fit without a new node", loss);
  }
  if (plan.cost_without_spot) {
    text += fmt::format("\nafter losing all spot nodes, they run on demand at {} a month",
                        monthly(*plan.cost_without_spot));
  }
  int stranded = 0;
  for (const auto& entry : plan.stranded) stranded += entry.second;
  return stranded == 0 ? text : text + fmt::format("\nbut for {} tied to what is lost", many(stranded, "pod"));
}

std::string chance_line(const planner::SeedSensitivity& runs) {
  if (runs.is_steady()) return {};
  std::vector<std::string> parts;
  if (runs.dearer > 0) parts.push_back(fmt::format("{} cost more, up to {}", runs.dearer, monthly(runs.highest_cost)));
  if (runs.failing > 0) parts.push_back(fmt::format("{} left a pod Pending", runs.failing));
  return fmt::format("the scheduler breaks ties at random; of {} with other seeds, {}", many(runs.seeds, "run"),
                     fmt::join(parts, ", and "));
}

std::string runner_up_note(const planner::RunnerUp& other) {
  std::vector<std::string_view> notes;
  if (other.is_best_of_one_type) notes.emplace_back("the best single type");
  if (other.is_steadier) notes.emplace_back("the same with other seeds");
  return notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, "; "));
}

std::string left_out_line(const planner::Plan& plan, const Screen& screen) {
  std::vector<std::string> names;
  for (const planner::LeftOut& out : plan.left_out)
    names.push_back(fmt::format("{} of {}", many(out.pods, "pod"), planner::name_of(out.workload)));
  return names.empty() ? "" : paint(screen, Color::kWarn, printable(some_of(names, 4)));
}

std::string runner_up_table(const planner::Plan& plan, const Screen& screen) {
  if (plan.runners_up.empty()) return {};
  TextTable table("rr");
  for (const planner::RunnerUp& other : plan.runners_up) {
    std::vector<std::string> parts;
    for (const planner::RunnerUp::Part& part : other.parts) {
      parts.push_back(fmt::format("{} × {}{}", grouped(part.nodes), part.machine_type, part.spot ? " spot" : ""));
    }
    table.add({monthly(other.cost), "+" + above(other.cost, plan.cost),
               fmt::format("{}{}", fmt::join(parts, ", "), paint(screen, Color::kFaint, runner_up_note(other)))});
  }
  return "\n" + paint(screen, Color::kStrong, "Runners-up") + "\n" + table.str(2);
}

}  // namespace

std::string plan_text(const planner::Plan& plan, const Screen& screen) {
  const std::vector<Symbol> places = plan.zones.front() == kNoAzureZone ? std::vector{plan.region} : plan.zones;
  std::string title = fmt::format("The cheapest pools for {} on {}, in {}", many(plan.pods, "pod"), name_of(plan.cloud),
                                  fmt::join(places, ", "));
  if (plan.busiest_at) title += ", at the Scenario's busiest moment, after " + format_duration(*plan.busiest_at);
  std::string text =
      paragraph(screen, "", paint(screen, Color::kStrong, printable(title))) + "\n" + pool_table(plan, screen) + "\n";
  const auto add = [&](std::string_view name, const std::string& line) {
    if (!line.empty()) text += paragraph(screen, "  " + padded(paint(screen, Color::kFaint, name), 11), line);
  };
  add("Cost", cost_line(plan, screen));
  add("Saving", saving_line(plan, screen));
  add("Karpenter", karpenter_line(plan));
  add("Bound", bound_line(plan));
  add("Confirmed", confirmation_line(plan));
  add("Chance", chance_line(plan.seed_sensitivity));
  add("Left out", left_out_line(plan, screen));
  add("Searched",
      fmt::format("{} in up to {}; {} simulated{}", many(static_cast<int64_t>(plan.machine_types), "machine type"),
                  many(static_cast<int64_t>(plan.max_pools), "pool"), many(plan.mixes_simulated, "design"),
                  plan.is_exhaustive ? ", and every cheaper one ruled out" : ""));
  return text + runner_up_table(plan, screen);
}

}  // namespace stowage::printers
