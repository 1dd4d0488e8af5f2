#include <algorithm>

#include "base/format.h"
#include "cli/commands.h"
#include "plan/notes.h"
#include "plan/output.h"
#include "report/amounts.h"
#include "report/text.h"

namespace stowage {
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
    if (!shown_.empty()) err_ << "\r" << std::string(static_cast<size_t>(width_of(shown_)), ' ') << "\r" << std::flush;
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double share, double best) {
    constexpr int kCells = 24;
    filled_ = std::max(filled_, static_cast<int>(share * kCells));
    std::string line = "Searching " + repeated("█", filled_) + repeated("░", kCells - filled_);
    if (best > 0) line += fmt::format(" {} a month so far", dollars(best * kHoursPerMonth));
    line = padded(line, width_of(shown_));
    if (line != shown_) err_ << "\r" << (shown_ = line) << std::flush;
  }

 private:
  std::ostream& err_;
  std::string shown_;
  int filled_ = 0;
};

std::string gcloud_script(const plan::Plan& plan, const std::string& cluster) {
  std::string text;
  for (const std::vector<std::string>& words : plan::gcloud_commands(plan, cluster)) {
    std::string line;
    for (const std::string& word : words) {
      if (line.size() + word.size() > 90) text += std::exchange(line, " ") + " \\\n";
      line += (line.empty() ? "" : " ") + shell_word(word);
    }
    text += line + "\n";
  }
  return text;
}

std::string written(const plan::Plan& plan, const PlanFlags& flags, const Screen& screen) {
  if (flags.format.empty()) return plan::plan_text(plan, screen);
  if (flags.format == "eksctl") return plan::eksctl_config(plan, flags.cluster);
  if (flags.format == "gcloud") return gcloud_script(plan, flags.cluster);
  return plan::plan_list(plan, flags.format == "json" ? ListFormat::kJson : ListFormat::kYaml);
}

int run_plan(Invocation& invocation) {
  Request& request = invocation.request;
  plan::Options options = request.plan.options;
  options.autoscaler = request.autoscaler;
  if (!request.plan.prices_path.empty())
    options.prices = load_price_list(request.plan.prices_path, invocation.diagnostics);
  request.world.assume_pool = false;
  if (!invocation.load_world()) return kExitBadInput;

  std::optional<ProgressBar> bar;
  if (invocation.console.err_is_terminal) {
    bar.emplace(invocation.console.err).show(0, 0);
    options.on_progress = [&](double share, double best) { bar->show(share, best); };
  }
  const plan::Plan plan = plan::make_plan(*invocation.world, std::move(options), invocation.diagnostics);
  bar.reset();
  if (!request.plan.format.empty()) plan::note_replaced_pools(plan, invocation.diagnostics);
  invocation.printer.print_new(invocation.diagnostics);
  invocation.console.out << written(plan, request.plan, invocation.console.screen);
  return kExitDone;
}

void add_plan_flags(FlagSet& flags, Request& request) {
  add_file_flag(flags, request);
  add_namespace_flag(flags, request);
  add_cluster_flags(flags, request,
                    "Plan for this running cluster, with the files applied over it. Nothing is written");
  add_planning_flags(flags, request.plan);
  add_world_flags(flags, request);
}

void read_plan_words(const std::vector<std::string>& words, Request& request) {
  refuse_words(words);
  require_files(request, "plan");
  plan::Options& options = request.plan.options;
  if (const std::string& format = request.plan.format; format == "eksctl" || format == "gcloud") {
    const CloudKind cloud = format == "eksctl" ? CloudKind::kEks : CloudKind::kGke;
    if (options.cloud.value_or(cloud) != cloud)
      usage_error(fmt::format("-o {} is for the other cloud", format), "change -o or --cloud");
    options.cloud = cloud;
  }
  if (options.survive.spot && !request.world.autoscale) {
    usage_error("--survive spot relies on the autoscaler", "leave out --autoscale=false");
  }
  // Without spot nodes there are none to lose.
  options.survive.spot = options.survive.spot && options.spot;
}

}  // namespace

const Command kPlanCommand{"plan", kPlanHelp, add_plan_flags, read_plan_words, run_plan};

}  // namespace stowage
