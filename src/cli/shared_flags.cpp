#include "cli/shared_flags.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstring>

#include "apimachinery/schema/hints.h"
#include "base/format.h"

namespace stowage::cli {
namespace {

// Adds a flag that a suggested command must repeat to see the same cluster.
void add_input_flag(FlagSet& flags, CommandLine& command_line, Flag flag) {
  flag.set = [&command_line, name = flag.names, set = flag.set](const std::string& text) {
    set(text);
    command_line.input_flags += fmt::format(" {}={}", name, shell_word(text));
  };
  flags.add(flag);
}

Symbol namespace_value(const std::string& name) {
  const auto is_allowed = [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-'; };
  if (!std::ranges::all_of(name, is_allowed) || name.size() > 63 || name.starts_with('-') || name.ends_with('-')) {
    throw std::invalid_argument("expected the name of a namespace, in lower-case letters, digits and hyphens");
  }
  return Symbol(name);
}

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("-_./:=,@+", c) != nullptr; };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

void add_file_flag(FlagSet& flags, CommandLine& command_line) {
  flags.add(
      {"-f,--filename", " FILE", "A file, a folder, or - for standard input. It repeats", [&](const std::string& path) {
         command_line.files.push_back(path);
         command_line.input_flags += " -f " + shell_word(path);
       }});
}

void add_duration_flag(FlagSet& flags, CommandLine& command_line, const std::string& description) {
  flags.add({"--for", " DURATION", description, [&](const std::string& text) {
               if (const auto excess = apimachinery::schema::excess_of_duration(text))
                 throw std::invalid_argument(excess->message);
               command_line.duration = parsed_or(parse_duration(text), "expected a duration such as 10m, 2h or 7d");
               if (*command_line.duration < 0s) throw std::invalid_argument("must not be negative");
             }});
}

void add_input_flags(FlagSet& flags, CommandLine& command_line) {
  sim::SimulationInputOptions& input = command_line.input;
  const auto set_seed = [&](const std::string& text) {
    input.seed = parsed_or(parse_whole_number(text), "expected a whole number, zero or more");
  };
  const auto set_now = [&](const std::string& text) {
    input.now = parsed_or(parse_instant(text), "expected a time such as 2026-01-01T09:00:00Z");
  };
  const auto set_autoscale = [&](const std::string& text) { input.autoscale = switch_value(text); };
  add_input_flag(flags, command_line, {"--seed", " N", "Decides ties and generated names (default 1)", set_seed});
  add_input_flag(flags, command_line,
                 {"--now", " TIME", "Where the clock starts (default: the input's newest timestamp)", set_now});
  add_input_flag(flags, command_line,
                 {"--autoscale", "=false", "Assume no pool, and keep the nodes as they are", set_autoscale, true});
  add_autoscaler_flags(flags, command_line);
}

void add_autoscaler_flags(FlagSet& flags, CommandLine& command_line) {
  for (const nodepools::AutoscalerFlag& flag : nodepools::autoscaler_flags()) {
    const auto set = [&command_line, &flag](const std::string& text) {
      const std::string wrong = flag.parse(text, command_line.autoscaler);
      if (!wrong.empty()) throw std::invalid_argument(wrong);
      command_line.input.auto_provisions = command_line.autoscaler.provisioning.enabled;
      command_line.input.taints = command_line.autoscaler.taints;
      command_line.input.given_flags.emplace_back(flag.name);
    };
    add_input_flag(flags, command_line,
                   {.names = fmt::format("--{}", flag.name),
                    .value = "=" + (flag.default_text.empty() ? "''" : flag.default_text),
                    .description = std::string(flag.help),
                    .set = set,
                    .is_switch = flag.form == nodepools::AutoscalerFlag::Form::kSwitch,
                    .is_autoscalers = true});
  }
}

void add_format_flag(FlagSet& flags, CommandLine& command_line, std::initializer_list<OutputFormat> formats) {
  // In the order of OutputFormat.
  static constexpr std::array<std::string_view, 7> kNames{"", "wide", "json", "yaml", "csv", "markdown", "summary"};
  std::vector<std::string> names;
  for (const OutputFormat format : formats) names.emplace_back(kNames[static_cast<size_t>(format)]);
  const std::string listed = fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
  const auto set = [&command_line, names, listed](const std::string& text) {
    if (std::ranges::count(names, text) == 0) throw std::invalid_argument("expected " + listed);
    command_line.format = static_cast<OutputFormat>(std::ranges::find(kNames, text) - kNames.begin());
  };
  flags.add(
      {.names = "-o,--output", .value = " FORMAT", .description = "One of " + listed, .set = set, .choices = names});
}

void add_namespace_flag(FlagSet& flags, CommandLine& command_line) {
  flags.add({"-n,--namespace", " NAME", "The namespace of the manifests that state none",
             [&](const std::string& name) { command_line.input.manifests.ns = namespace_value(name); }});
}

void add_filter_flags(FlagSet& flags, CommandLine& command_line, const std::string& of_namespace,
                      const std::string& of_selector) {
  flags.add(
      {"-n,--namespace", " NAME", of_namespace + ". Manifests that state none get it", [&](const std::string& name) {
         command_line.filter.ns = namespace_value(name);
         command_line.input.manifests = {.ns = command_line.filter.ns, .ns_selects = true};
       }});
  flags.add({"-l,--selector", " SELECTOR", of_selector, [&](const std::string& text) {
               command_line.filter.selector =
                   parsed_or(LabelSelector::parse(text), "expected a selector such as app=web");
             }});
}

void add_kubeconfig_flag(FlagSet& flags, CommandLine& command_line, const std::string& description) {
  flags.add({"--kubeconfig", " PATH", description,
             [&](const std::string& path) { command_line.kubeconfig = path_value(path); }});
}

void add_cluster_flags(FlagSet& flags, CommandLine& command_line, const std::string& description) {
  add_kubeconfig_flag(flags, command_line, description);
  flags.add(text_flag("--context", " NAME", "The kubeconfig's context to use (default: its current one)",
                      command_line.context));
}

void refuse_words(const std::vector<std::string>& words) {
  if (!words.empty()) usage_error(fmt::format("unexpected argument \"{}\"", words[0]), "put -f before each file");
}

void require_files(CommandLine& command_line, std::string_view command) {
  if (command_line.files.empty() && command_line.is_plugin) command_line.reads_current_cluster = true;
  if (!command_line.files.empty() || command_line.names_cluster()) return;
  usage_error("no input", fmt::format("give a file, a folder or - with -f; see `stowage {} --help`", command));
}

void refuse_words_for_cluster(const std::vector<std::string>& words, CommandLine& /*command_line*/) {
  if (!words.empty())
    usage_error("unexpected argument \"" + words[0] + "\"", "name the cluster with --kubeconfig or --context");
}

}  // namespace stowage::cli
