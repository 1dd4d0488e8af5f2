#include "cli/cli.h"

#include <cerrno>
#include <cstring>

#include "cli/commands.h"

namespace stowage {
namespace {

int run_request(Invocation& invocation, ProblemPrinter& printer) {
  const Request& request = invocation.request;
  if (request.command == Request::Command::kPrint) {
    invocation.console.out << request.text;
    return kExitDone;
  }
  if (request.command == Request::Command::kUp) return run_up(invocation, printer);
  if (!request.kubeconfig.empty()) return run_remote(invocation, printer);
  invocation.world.emplace(request.files, request.world, invocation.diagnostics);
  if (invocation.diagnostics.has_errors()) return kExitBadInput;
  printer.print_new(invocation.diagnostics);
  if (request.command == Request::Command::kSimulate) {
    run_simulate(invocation);
  } else {
    run_explain(invocation);
  }
  return invocation.diagnostics.has_errors() ? kExitCheckFailed : kExitDone;
}

}  // namespace

int run_cli(const std::vector<std::string>& args, const Console& console) {
  Invocation invocation{console};
  ProblemPrinter printer(console.err, console.color_on_err);
  int status = kExitBadInput;
  std::string last_words;
  try {
    invocation.request = parse_command_line(args);
    status = run_request(invocation, printer);
  } catch (const InputError& error) {
    last_words = error.what();
  }
  // A reader that has had enough, such as `head`, is no error.
  if (!console.out.flush() && errno != EPIPE) {
    last_words = std::string("error: cannot write the output: ") + std::strerror(errno);
    status = kExitBadInput;
  }
  printer.print_new(invocation.diagnostics);
  if (!last_words.empty()) printer.print(last_words);
  if (console.on_done) console.on_done(status);
  return status;
}

}  // namespace stowage
