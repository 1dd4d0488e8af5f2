#include "base/format.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/up/kubeconfig_writer.h"
#include "controllers/dry_run.h"

namespace stowage::cli {
namespace {

// Manifests that have made no pods yet are easily mistaken for a running cluster.
void note_what_has_not_run(const sim::SimulationInput& input, Diagnostics& diagnostics) {
  int idle = 0;
  input.cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
    const bool has_made_any = !input.cluster.pods_of(id).empty() || !input.cluster.workloads_of(id).empty();
    if (workload.meta.uid.empty() && workload.owner_state == OwnerState::kPresent && !has_made_any) ++idle;
  });
  if (input.steps.empty() && (idle == 0 || !input.cluster.pods().empty())) return;
  diagnostics.note({.message = fmt::format("this is the input as it stands, before {}; --for 10m simulates first",
                                           input.steps.empty() ? "its workloads make pods" : "the Scenario's steps")});
}

// Their pods start long before any node could be removed, and count towards its utilization.
void count_new_daemon_sets(Cluster& cluster, Diagnostics& diagnostics) {
  const std::vector<std::string> names = controllers::start_new_daemon_sets(cluster, {});
  if (names.empty()) return;
  diagnostics.note({.message = "the pods that these DaemonSets have yet to make are counted: " + some_of(names, 3)});
}

int run_explain(Invocation& invocation) {
  const CommandLine& command_line = invocation.command_line;
  // A running `stowage up` knows its own flags and its autoscaler's history, which no snapshot would show.
  const bool asks_stowage_up = command_line.context.empty() && command_line.input_flags.empty() &&
                               !command_line.duration && !command_line.kubeconfig.empty() &&
                               leads_to_stowage_up(command_line.kubeconfig);
  if (asks_stowage_up) return explain_in_running_cluster(invocation);
  if (!invocation.load_input()) return kExitBadInput;

  sim::SimulationInput& input = *invocation.input;
  input.cluster.events().set_keeps_routine(false);
  if (command_line.duration) {
    invocation.simulation.emplace(input, command_line.autoscaler);
    invocation.run_simulation();
  } else {
    note_what_has_not_run(input, invocation.diagnostics);
    if (command_line.target.kind == "Node") count_new_daemon_sets(input.cluster, invocation.diagnostics);
    controllers::fill_budget_statuses(input.cluster);
    controllers::bind_immediate_claims(input.cluster, input.options.seed);
  }
  const ExplainRequest request = command_line.explain_request(invocation.console.screen);
  const Explanation explanation = run_explanation(request, input, command_line.autoscaler,
                                                  invocation.simulation ? &*invocation.simulation : nullptr);

  write_explanation(explanation, request, invocation.result_sink());
  return invocation.diagnostics.has_errors() ? kExitCheckFailed : kExitDone;
}

void add_explain_flags(FlagSet& flags, CommandLine& command_line) {
  add_file_flag(flags, command_line);
  add_duration_flag(flags, command_line, "Simulate this long first");
  add_input_flags(flags, command_line);
  add_format_flag(flags, command_line, {OutputFormat::kWide, OutputFormat::kJson, OutputFormat::kYaml});
  add_filter_flags(flags, command_line, "The namespace of the pod or workload", "Choose the pod or the nodes by label");
  add_cluster_flags(flags, command_line, "Read this running cluster, and apply the files over it. Nothing is written");
}

void read_explain_target(std::vector<std::string> words, CommandLine& command_line) {
  if (words.empty()) usage_error("explain what?", "name a pod, a workload or `node`, as in `stowage explain pod NAME`");
  if (const size_t slash = words[0].find('/'); slash != std::string::npos) {
    words.insert(words.begin() + 1, words[0].substr(slash + 1));
    words[0].resize(slash);
  }
  if (words.size() > 2)
    usage_error(fmt::format("unexpected argument \"{}\"", words[2]), "explain one object at a time");
  const std::optional<ResourceArg> target = words.size() > 1
                                                ? ResourceArg::of_any_kind(words[0], words[1], command_line.filter.ns)
                                                : ResourceArg::of(words[0], "", command_line.filter.ns);
  const bool is_workload = parse_workload_kind(words[0]) || (target && !ResourceArg::of(words[0], ""));
  if (!target || (target->kind != "Pod" && target->kind != "Node" && !is_workload)) {
    const std::optional<std::string> likely = target ? std::nullopt : likely_kind(words[0]);
    usage_error(fmt::format("cannot explain \"{}\"", words[0]),
                likely ? fmt::format("did you mean {}?", *likely)
                       : "begin with pod, node or a workload's kind, as in `stowage explain deployment NAME`");
  }
  command_line.target = *target;
  const bool by_label = !command_line.filter.selector.empty();
  if (by_label && (is_workload || !target->name.empty())) usage_error("-l chooses pods or nodes in place of a name");
  if (target->kind != "Node" && target->name.empty() && !by_label) {
    const std::string kind = typed_kind(target->kind.view());
    usage_error(fmt::format("which {}?", kind), fmt::format("name it, as in `stowage explain {} NAME`", kind));
  }
}

void read_explain_words(const std::vector<std::string>& words, CommandLine& command_line) {
  read_explain_target(words, command_line);
  default_to_current_cluster(command_line);
}

std::vector<std::string_view> explained_kinds() {
  return {"pod", "node", "deployment", "statefulset", "daemonset", "replicaset", "job", "cronjob", "rollout"};
}

}  // namespace

const Command kExplainCommand{"explain",          help::kExplain, add_explain_flags,
                              read_explain_words, run_explain,    explained_kinds};

}  // namespace stowage::cli
