#include "apiserver/control.h"
#include "base/format.h"
#include "cli/commands.h"
#include "client/kubeconfig.h"
#include "codec/schema/fields.h"
#include "net/https.h"

namespace stowage {
namespace {

std::vector<net::Request> requests_for_steps(const Request& request, Diagnostics& diagnostics) {
  std::vector<net::Request> requests;
  const auto add_steps = [&](const Document& scenario) {
    for (net::Request& each : api::step_requests(scenario, diagnostics)) requests.push_back(std::move(each));
  };
  for (const std::string& path : request.files) {
    read_documents(path, diagnostics, [&](Document& document) {
      if (fields::text(document.body, "kind") == "Scenario") return add_steps(document);
      diagnostics.error(
          document.problem("kind", "`stowage step -f` takes only Scenarios", "send objects with `kubectl apply -f`"));
    });
  }
  for (const std::string& text : request.steps) {
    read_text(text, "", diagnostics, [&](Document& step) {
      Document scenario;
      fields::ensure(scenario.body, "spec")["steps"].emplace_array().push_back(step.body);
      add_steps(scenario);
    });
  }
  if (requests.empty() && !diagnostics.has_errors()) diagnostics.error({.message = "there is no step to take"});
  return requests;
}

api::ControlAnswer ask_cluster(const client::Access& access, net::Request request, const std::string& kubeconfig) {
  request.authorization = "Bearer " + access.token;
  try {
    return api::read_answer(net::fetch(access.port, access.certificate, request));
  } catch (const net::NetworkError& error) {
    throw InputError({.message = fmt::format("cannot reach the cluster at {}: {}", access.url(), error.what()),
                      .fix = fmt::format("is `stowage up --kubeconfig {}` running?", shell_word(kubeconfig))});
  }
}

}  // namespace

int run_remote(Invocation& invocation, ProblemPrinter& printer) {
  const Request& request = invocation.request;
  const std::vector<net::Request> requests =
      request.command == Request::Command::kStep
          ? requests_for_steps(request, invocation.diagnostics)
          : std::vector{api::question_request(request.question(invocation.console.screen))};
  if (invocation.diagnostics.has_errors()) return kExitBadInput;
  printer.print_new(invocation.diagnostics);
  const client::Access access = client::read_kubeconfig(request.kubeconfig);
  for (const net::Request& each : requests) {
    const api::ControlAnswer answer = ask_cluster(access, each, request.kubeconfig);
    invocation.console.out << answer.output << std::flush;
    for (const std::string& message : answer.messages) printer.print(message);
    if (answer.is_refused) return kExitBadInput;
    if (answer.has_failed_expectation) return kExitCheckFailed;
  }
  return kExitDone;
}

}  // namespace stowage
