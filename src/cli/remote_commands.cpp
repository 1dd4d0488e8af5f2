#include <cstdlib>
#include <sstream>

#include "apimachinery/schema/hints.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/up/kubeconfig_writer.h"
#include "cli/up/simulation_endpoints.h"
#include "http/event_loop.h"
#include "manifest/reader/documents.h"
#include "manifest/scenario/scenario_decode.h"
#include "yamljson/parse_yaml.h"

namespace stowage::cli {
namespace {

std::vector<http::Request> requests_for_steps(const CommandLine& command_line, Diagnostics& diagnostics) {
  std::vector<http::Request> requests;
  const auto add_steps = [&](const yamljson::Document& scenario) {
    for (http::Request& each : step_requests(scenario, diagnostics)) requests.push_back(std::move(each));
  };
  for (const std::string& path : command_line.files) {
    manifest::read_documents(path, diagnostics, [&](yamljson::Document& document) {
      if (fields::text(document.body, "kind") == "Scenario") return add_steps(document);
      diagnostics.error(document.diagnostic("kind", "`stowage step -f` takes only Scenarios",
                                            "send objects with `kubectl apply -f`"));
    });
  }
  for (const std::string& text : command_line.steps) {
    try {
      const json::value step = yamljson::parse_yaml(text);
      yamljson::Document scenario;
      fields::ensure(scenario.body, "spec")["steps"] = step.is_array() ? step.get_array() : json::array(1, step);
      add_steps(scenario);
    } catch (const yamljson::YamlError& error) {
      diagnostics.error({.line = error.line, .message = error.message, .fix = error.fix});
    }
  }
  if (requests.empty() && !diagnostics.has_errors()) diagnostics.error({.message = "there is no step to take"});
  return requests;
}

EndpointAnswer ask_cluster(const ServerAccess& access, http::Request request, const std::string& kubeconfig) {
  request.authorization = "Bearer " + access.token;
  try {
    return read_answer(http::fetch(access.port, access.certificate, request));
  } catch (const http::NetworkError& error) {
    throw InputError({.message = fmt::format("cannot reach the cluster at {}: {}", access.url(), error.what()),
                      .fix = fmt::format("is `stowage up --kubeconfig {}` running?", shell_word(kubeconfig))});
  }
}

// Stops at the first that is refused, or fails.
int send_all(Invocation& invocation, const std::vector<http::Request>& requests) {
  const std::string& kubeconfig = invocation.command_line.kubeconfig;
  const ServerAccess access = read_kubeconfig(kubeconfig);
  for (const http::Request& request : requests) {
    const EndpointAnswer answer = ask_cluster(access, request, kubeconfig);
    invocation.console.out << answer.output << std::flush;
    for (const std::string& message : answer.messages) invocation.printer.print(message);
    if (answer.is_refused) return kExitBadInput;
    if (answer.has_failed_expectation) return kExitCheckFailed;
  }
  return kExitDone;
}

// Of the files that $KUBECONFIG lists, picks that of `stowage up`, or else the first.
std::string kubeconfig_of_environment() {
  const char* listed = std::getenv("KUBECONFIG");
  std::istringstream paths(listed != nullptr ? listed : "");
  std::string first;
  for (std::string path; std::getline(paths, path, ':');) {
    if (!path.empty() && leads_to_stowage_up(path)) return path;
    if (first.empty()) first = path;
  }
  return first;
}

int run_steps(Invocation& invocation) {
  if (invocation.command_line.kubeconfig.empty()) invocation.command_line.kubeconfig = kubeconfig_of_environment();
  if (invocation.command_line.kubeconfig.empty())
    usage_error("no --kubeconfig", "name the file that `stowage up` wrote, or set KUBECONFIG");
  const std::vector<http::Request> requests = requests_for_steps(invocation.command_line, invocation.diagnostics);
  if (invocation.diagnostics.has_errors()) return kExitBadInput;
  invocation.printer.print_new(invocation.diagnostics);
  return send_all(invocation, requests);
}

void add_advance_flags(FlagSet& flags, CommandLine& command_line) {
  add_kubeconfig_flag(flags, command_line, "The file that `stowage up` wrote (default: $KUBECONFIG)");
}

void add_step_flags(FlagSet& flags, CommandLine& command_line) {
  add_file_flag(flags, command_line);
  add_advance_flags(flags, command_line);
}

void read_advance_words(const std::vector<std::string>& words, CommandLine& command_line) {
  const std::optional<Duration> duration = words.size() == 1 ? parse_duration(words[0]) : std::nullopt;
  if (const auto excess = apimachinery::schema::excess_of_duration(words.empty() ? "" : words[0]))
    usage_error(excess->message, excess->fix);
  if (!duration || *duration < 0s) usage_error("advance by how long?", "give one duration, such as 90s, 10m, 2h or 7d");
  command_line.steps = {fmt::format("wait: {}ms", duration->count())};
}

// `stop node/a` is short for `{stop: node/a}`, and `scale deployment/web replicas=3` for a step with two fields.
std::string step_in_yaml(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0].find(':') != std::string::npos) return words[0];
  if (words.size() == 1) usage_error(words[0] + " what?", "name its object, as in `stowage step stop node/worker-1`");
  std::string text = fmt::format("{}: {}\n", words[0], words[1]);
  for (auto word = words.begin() + 2; word != words.end(); ++word) {
    const size_t equals = word->find('=');
    if (equals == std::string::npos)
      usage_error(fmt::format("unexpected argument \"{}\"", *word), "write a step's other fields as key=value");
    text += fmt::format("{}: {}\n", word->substr(0, equals), word->substr(equals + 1));
  }
  return text;
}

void read_step_words(const std::vector<std::string>& words, CommandLine& command_line) {
  if (words.empty() == command_line.files.empty()) {
    usage_error("give one step, or a Scenario with -f", "as in `stowage step stop node/worker-1 --kubeconfig PATH`");
  }
  if (!words.empty()) command_line.steps = {step_in_yaml(words)};
}

}  // namespace

const Command kAdvanceCommand{"advance", help::kAdvance, add_advance_flags, read_advance_words, run_steps};
const Command kStepCommand{"step", help::kStep, add_step_flags, read_step_words, run_steps, manifest::step_keys};

int explain_in_running_cluster(Invocation& invocation) {
  const CommandLine& command_line = invocation.command_line;
  return send_all(invocation, {http_request_for(command_line.explain_request(invocation.console.screen))});
}

}  // namespace stowage::cli
