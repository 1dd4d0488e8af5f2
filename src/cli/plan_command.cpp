#include <algorithm>

#include "base/format.h"
#include "cli/commands.h"
#include "printers/amounts.h"
#include "printers/plan_output.h"
#include "printers/text.h"

namespace stowage::cli {
namespace {

constexpr const char* kPlanHelp = R"(Finds the cheapest few pools that run a workload, and confirms them by simulation.
It never chooses Arm, shared-core or spot machines unasked.

Usage:
  stowage plan -f FILE... [flags]

Examples:
  # Which machines should I buy, and what would that save?
  stowage plan -f dump.yaml

  # Pools that hold through the loss of a zone, as an eksctl config
  stowage plan -f manifests/ --cloud eks --survive zone -o eksctl

  # Spot with a fallback, at your own prices, as NodePools for `simulate`
  stowage plan -f manifests/ --spot --survive spot --prices prices.csv -o yaml
)";

// One line on a terminal, which is gone again at the end.
class ProgressBar {
 public:
  explicit ProgressBar(std::ostream& err) : err_(err) {}
  ~ProgressBar() {
    if (!shown_.empty())
      err_ << "\r" << std::string(static_cast<size_t>(printers::width_of(shown_)), ' ') << "\r" << std::flush;
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double share, double best) {
    constexpr int kCells = 24;
    filled_ = std::max(filled_, static_cast<int>(share * kCells));
    std::string line = "Searching " + printers::repeated("█", filled_) + printers::repeated("░", kCells - filled_);
    if (best > 0) line += fmt::format(" {} a month so far", printers::dollars(best * nodepools::kHoursPerMonth));
    line = printers::padded(line, printers::width_of(shown_));
    if (line != shown_) err_ << "\r" << (shown_ = line) << std::flush;
  }

 private:
  std::ostream& err_;
  std::string shown_;
  int filled_ = 0;
};

std::string gcloud_script(const planner::Plan& plan, const std::string& cluster) {
  std::string text;
  for (const std::vector<std::string>& words : printers::gcloud_commands(plan, cluster)) {
    std::string line;
    for (const std::string& word : words) {
      if (line.size() + word.size() > 90) text += std::exchange(line, " ") + " \\\n";
      line += (line.empty() ? "" : " ") + shell_word(word);
    }
    text += line + "\n";
  }
  return text;
}

std::string format_plan(const planner::Plan& plan, const PlanFlags& flags, const printers::Screen& screen) {
  if (flags.format.empty()) return printers::plan_text(plan, screen);
  if (flags.format == "eksctl") return printers::eksctl_config(plan, flags.cluster);
  if (flags.format == "gcloud") return gcloud_script(plan, flags.cluster);
  return printers::plan_list(plan, flags.format == "json" ? yamljson::ListFormat::kJson : yamljson::ListFormat::kYaml);
}

int run_plan(Invocation& invocation) {
  CommandLine& command_line = invocation.command_line;
  planner::Options options = command_line.plan.options;
  options.autoscaler = command_line.autoscaler;
  if (!command_line.plan.prices_path.empty())
    options.prices = csv::load_price_list(command_line.plan.prices_path, invocation.diagnostics);
  command_line.input.assume_pool = false;
  if (!invocation.load_input()) return kExitBadInput;

  std::optional<ProgressBar> bar;
  if (invocation.console.err_is_terminal) {
    bar.emplace(invocation.console.err).show(0, 0);
    options.on_progress = [&](double share, double best) { bar->show(share, best); };
  }
  const planner::Plan plan = planner::make_plan(*invocation.input, std::move(options), invocation.diagnostics);
  bar.reset();
  if (!command_line.plan.format.empty()) planner::note_replaced_pools(plan, invocation.diagnostics);

  invocation.printer.print_new(invocation.diagnostics);
  invocation.console.out << format_plan(plan, command_line.plan, invocation.console.screen);
  return kExitDone;
}

void add_plan_flags(FlagSet& flags, CommandLine& command_line) {
  add_file_flag(flags, command_line);
  add_namespace_flag(flags, command_line);
  add_cluster_flags(flags, command_line,
                    "Plan for this running cluster, with the files applied over it. Nothing is written");
  add_planning_flags(flags, command_line.plan);
  add_input_flags(flags, command_line);
}

void read_plan_words(const std::vector<std::string>& words, CommandLine& command_line) {
  refuse_words(words);
  require_files(command_line, "plan");
  planner::Options& options = command_line.plan.options;
  if (const std::string& format = command_line.plan.format; format == "eksctl" || format == "gcloud") {
    const CloudKind cloud = format == "eksctl" ? CloudKind::kEks : CloudKind::kGke;
    if (options.cloud.value_or(cloud) != cloud)
      usage_error(fmt::format("-o {} is for the other cloud", format), "change -o or --cloud");
    options.cloud = cloud;
  }
  if (options.survive.spot && !command_line.input.autoscale) {
    usage_error("--survive spot relies on the autoscaler", "leave out --autoscale=false");
  }
  // Without spot nodes there are none to lose.
  options.survive.spot = options.survive.spot && options.spot;
}

}  // namespace

const Command kPlanCommand{"plan", kPlanHelp, add_plan_flags, read_plan_words, run_plan};

}  // namespace stowage::cli
