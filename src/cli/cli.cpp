#include "cli/cli.h"

#include <cerrno>
#include <cstring>

#include "base/format.h"
#include "cli/problem_printer.h"
#include "cli/request.h"
#include "report/csv.h"
#include "report/explain_data.h"
#include "sim/lookup.h"
#include "sim/play.h"
#include "workloads/preview.h"

namespace stowage {
namespace {

// One run of a command. It owns all that is costly to free.
class Invocation {
 public:
  explicit Invocation(const Console& console) : console_(console), printer_(console.err, console.color_on_err) {}

  int run(const std::vector<std::string>& args) {
    try {
      request_ = parse_command_line(args);
      const int status = dispatch();
      printer_.print_new(diagnostics_);
      return status;
    } catch (const InputError& error) {
      printer_.print_new(diagnostics_);
      printer_.print(error.what());
      return kExitBadInput;
    }
  }

 private:
  int dispatch() {
    if (request_.command == Request::Command::kPrint) {
      console_.out << request_.text;
      return kExitDone;
    }
    world_.emplace(request_.files, request_.world, diagnostics_);
    printer_.print_new(diagnostics_);
    if (diagnostics_.has_errors()) return kExitBadInput;
    return request_.command == Request::Command::kSimulate ? simulate() : explain();
  }

  int simulate() {
    Cluster& cluster = world_->cluster;
    cluster.events().set_keeps_routine(data_format().has_value());
    simulation_.emplace(*world_, request_.autoscaler);
    const PlayResult result = play(*simulation_, request_.duration, diagnostics_);
    const TextSink sink = [&](std::string_view text) { console_.out << text; };
    if (const std::optional<ListFormat> format = data_format()) {
      write_cluster(cluster, *format, sink);
    } else {
      write_csv(cluster, request_.filter, sink);
    }
    if (result.failed_expectation) diagnostics_.error(*result.failed_expectation);
    return diagnostics_.has_errors() ? kExitCheckFailed : kExitDone;
  }

  int explain() {
    Cluster& cluster = world_->cluster;
    cluster.events().set_keeps_routine(false);
    if (request_.duration) play(simulation_.emplace(*world_, request_.autoscaler), request_.duration, diagnostics_);
    fill_budget_statuses(cluster);
    const ListFormat format = data_format().value_or(ListFormat::kYaml);
    if (request_.command == Request::Command::kExplainPod) {
      console_.out << explanation_data(ask_about_pod(*world_, request_.autoscaler, request_.target), format);
    } else {
      const NodeId only = request_.target.name.empty() ? NodeId{} : find_nodes(cluster, request_.target).front();
      console_.out << explanation_data(explain_nodes(cluster, world_->profiles, request_.autoscaler, only), format);
    }
    return kExitDone;
  }

  std::optional<ListFormat> data_format() const {
    if (request_.format == OutputFormat::kJson) return ListFormat::kJson;
    return request_.format == OutputFormat::kYaml ? std::optional(ListFormat::kYaml) : std::nullopt;
  }

  const Console& console_;
  ProblemPrinter printer_;
  Diagnostics diagnostics_;
  Request request_;
  std::optional<World> world_;
  std::optional<Simulation> simulation_;
};

}  // namespace

int run_cli(const std::vector<std::string>& args, const Console& console) {
  Invocation invocation(console);
  int status = invocation.run(args);
  // A reader that has had enough, such as `head`, is no error.
  if (!console.out.flush() && errno != EPIPE) {
    console.err << "error: cannot write the output: " << std::strerror(errno) << '\n';
    status = kExitBadInput;
  }
  if (console.on_done) console.on_done(status);
  return status;
}

}  // namespace stowage
