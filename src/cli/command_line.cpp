#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "base/format.h"
#include "base/spelling.h"
#include "cli/help.h"
#include "cli/request.h"

namespace stowage {
namespace {

constexpr const char* kOwnFlags = "Flags";
constexpr const char* kAutoscalerFlags = "Cluster Autoscaler's flags";

[[noreturn]] void usage_error(std::string message, std::string fix = {}) {
  throw InputError({.message = std::move(message), .fix = std::move(fix)});
}

bool switch_value(const std::string& text) {
  const std::string word = CLI::detail::to_lower(text);
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  throw std::invalid_argument("expected true or false");
}

template <class Value>
Value parsed_or(std::optional<Value> value, const char* expected) {
  if (!value) throw std::invalid_argument(expected);
  return std::move(*value);
}

std::optional<uint64_t> parse_whole_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

const std::string& path_value(const std::string& text) {
  if (text.empty()) throw std::invalid_argument("expected a path");
  return text;
}

// The flags of a command, which fill in a request.
class CommandFlags {
 public:
  CommandFlags(Request& request, std::string command) : request_(request), command_(std::move(command)) {
    app_.allow_extras();
    const bool has_world = command_ != "advance" && command_ != "step";
    if (command_ != "advance") add_file_flag();
    if (has_world) add_world_flags();
    if (command_ == "simulate" || is_explain()) add_output_flags();
    if (command_ != "simulate") add_server_flags();
    app_.set_help_flag("-h,--help", "Print this help")->group(kOwnFlags);
    if (has_world) add_autoscaler_flags();
  }

  // Returns the words that are no flags, or nothing when help was asked for.
  std::optional<std::vector<std::string>> parse(std::vector<std::string> args) {
    std::reverse(args.begin(), args.end());
    try {
      app_.parse(args);
    } catch (const CLI::CallForHelp&) {
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      usage_error(error.what(), see_help());
    }
    std::vector<std::string> words = app_.remaining();
    for (const std::string& word : words) {
      if (word.size() > 1 && word.starts_with('-')) refuse_flag(word.substr(0, word.find('=')));
    }
    return words;
  }

  std::string help() const {
    std::string text = help::of_command(command_);
    for (const char* group : {kOwnFlags, kAutoscalerFlags}) {
      std::string entries;
      for (const CLI::Option* option : app_.get_options()) {
        if (option->get_group() == group) entries += help_entry(*option);
      }
      if (!entries.empty()) text += fmt::format("\n{}:\n{}", group, entries);
    }
    return text;
  }

  std::string see_help() const { return fmt::format("see `stowage {} --help`", command_); }

 private:
  // Throws std::invalid_argument, saying what it expected.
  using Setter = std::function<void(const std::string& text)>;

  bool is_explain() const { return command_ == "explain"; }

  static std::string help_entry(const CLI::Option& option) {
    const std::string names =
        fmt::format("{}--{}{}", option.get_snames().empty() ? "" : "-" + option.get_snames()[0] + ", ",
                    option.get_lnames()[0], option.get_option_text());
    constexpr size_t kColumn = 26;
    const bool fits = option.get_group() == kOwnFlags && names.size() < kColumn;
    return fits ? fmt::format("  {:{}}{}\n", names, kColumn, option.get_description())
                : fmt::format("  {}\n      {}\n", names, option.get_description());
  }

  // `value` follows the name in the help. Without one it is a switch.
  CLI::Option* add(const std::string& names, const std::string& value, const std::string& description, Setter set) {
    CLI::Option* option = value.empty()
                              ? app_.add_flag(names, description)
                              : app_.add_option(names, description)->option_text(value)->allow_extra_args(false);
    option->group(kOwnFlags)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    return option->each([option, set = std::move(set)](const std::string& text) {
      const bool after_short_name = text.starts_with('=') && !option->get_snames().empty();  // as in -o=json
      try {
        set(after_short_name ? text.substr(1) : text);
      } catch (const std::invalid_argument& error) {
        usage_error(fmt::format("--{}={}: {}", option->get_lnames()[0], text, error.what()));
      }
    });
  }

  // For a flag that the next command needs too, to see the same cluster.
  CLI::Option* add_lasting(const std::string& name, const std::string& value, const std::string& description,
                           Setter set) {
    return add(name, value, description, [this, name, set = std::move(set)](const std::string& text) {
      set(text);
      request_.input_flags += fmt::format(" {}={}", name, shell_word(text));
    });
  }

  void add_file_flag() {
    add("-f,--filename", " FILE", "A file, a folder, or - for standard input. It repeats",
        [this](const std::string& path) {
          request_.files.push_back(path);
          request_.input_flags += " -f " + shell_word(path);
        });
  }

  void add_server_flags() {
    const bool is_up = command_ == "up";
    add("--kubeconfig", " PATH",
        is_up ? "Where to write the cluster's context, once it answers" : "The file that `stowage up` wrote",
        [this](const std::string& path) { request_.kubeconfig = path_value(path); });
    if (!is_up) return;
    add("--port", " N", "The port on 127.0.0.1 (default: any that is free)", [this](const std::string& text) {
      const uint64_t port = parse_whole_number(text).value_or(UINT64_MAX);
      if (port > UINT16_MAX) throw std::invalid_argument("expected a number from 0 to 65535");
      request_.port = static_cast<uint16_t>(port);
    });
    add("--data", " DIR", "Keep the cluster in this folder, and go on with the one that is there",
        [this](const std::string& path) { request_.data_folder = path_value(path); });
  }

  void add_length_flag() {
    add("--for", " DURATION", is_explain() ? "Simulate this long first" : "Stop after this long, such as 90s, 2h or 7d",
        [this](const std::string& text) {
          request_.duration = parsed_or(parse_duration(text), "expected a duration such as 10m, 2h or 7d");
          if (*request_.duration < 0s) throw std::invalid_argument("must not be negative");
        });
  }

  void add_world_flags() {
    if (command_ != "up") add_length_flag();
    add_lasting("--seed", " N", "Decides ties and generated names (default 1)", [this](const std::string& text) {
      request_.world.seed = parsed_or(parse_whole_number(text), "expected a whole number, zero or more");
    });
    add_lasting("--now", " TIME", "Where the clock starts (default: the input's newest timestamp)",
                [this](const std::string& text) {
                  request_.world.now = parsed_or(parse_instant(text), "expected a time such as 2026-01-01T09:00:00Z");
                });
    add_lasting("--autoscale", "", "Assume no pool, and keep the nodes as they are", [this](const std::string& text) {
      request_.world.autoscale = switch_value(text);
    })->option_text("=false");
  }

  void add_output_flags() {
    const std::string formats = is_explain() ? "wide, json or yaml" : "wide, csv, json or yaml";
    add("-o,--output", " FORMAT", "One of " + formats, [this, formats](const std::string& text) {
      static const std::map<std::string, OutputFormat> known{{"wide", OutputFormat::kWide},
                                                             {"json", OutputFormat::kJson},
                                                             {"yaml", OutputFormat::kYaml},
                                                             {"csv", OutputFormat::kCsv}};
      if (!known.contains(text) || (is_explain() && text == "csv")) throw std::invalid_argument("expected " + formats);
      request_.format = known.at(text);
    });
    add("-n,--namespace", " NAME",
        is_explain() ? "The namespace of the pod or workload" : "List only this namespace's pods",
        [this](const std::string& name) { request_.filter.ns = Symbol(name); });
    add("-l,--selector", " SELECTOR", is_explain() ? "Choose the pod or the nodes by label" : "List only such pods",
        [this](const std::string& text) {
          request_.filter.selector = parsed_or(LabelSelector::parse(text), "expected a selector such as app=web");
        });
    if (is_explain()) return;
    add("--fail-on-pending", "", "Exit 1 if a pod is left without a working node, or could not be created",
        [this](const std::string& text) { request_.fail_on_pending = switch_value(text); });
  }

  void add_autoscaler_flags() {
    for (const AutoscalerFlag& flag : autoscaler_flags()) {
      const std::string value = "=" + (flag.default_text.empty() ? "''" : flag.default_text);
      const Setter set = [this, &flag](const std::string& text) {
        const std::string wrong = flag.parse(text, request_.autoscaler);
        if (!wrong.empty()) throw std::invalid_argument(wrong);
      };
      const bool is_switch = flag.form == AutoscalerFlag::Form::kSwitch;
      add_lasting(fmt::format("--{}", flag.name), is_switch ? "" : value, std::string(flag.help), set)
          ->option_text(value)
          ->group(kAutoscalerFlags);
    }
  }

  [[noreturn]] void refuse_flag(const std::string& typed) const {
    if (typed == "--report") usage_error(typed + " is not supported yet");
    std::vector<std::string_view> names;
    for (const CLI::Option* option : app_.get_options()) names.push_back(option->get_lnames()[0]);
    const std::optional<std::string_view> likely = likely_word(typed.substr(typed.starts_with("--") ? 2 : 1), names);
    usage_error("unknown flag " + typed, likely ? fmt::format("did you mean --{}?", *likely) : see_help());
  }

  Request& request_;
  std::string command_;
  CLI::App app_;
};

void read_explain_words(std::vector<std::string> words, Request& request) {
  if (words.empty()) usage_error("explain what?", "name a pod, a workload or `node`, as in `stowage explain pod NAME`");
  if (const size_t slash = words[0].find('/'); slash != std::string::npos) {
    words.insert(words.begin() + 1, words[0].substr(slash + 1));
    words[0].resize(slash);
  }
  if (words.size() > 2)
    usage_error(fmt::format("unexpected argument \"{}\"", words[2]), "explain one object at a time");
  const std::optional<Target> target = Target::of(words[0], words.size() > 1 ? words[1] : "", request.filter.ns);
  const bool is_workload = parse_workload_kind(words[0]).has_value();
  if (!target || (target->kind != "Pod" && target->kind != "Node" && !is_workload)) {
    const std::optional<std::string> likely = target ? std::nullopt : likely_kind(words[0]);
    usage_error(fmt::format("cannot explain \"{}\"", words[0]),
                likely ? fmt::format("did you mean {}?", *likely)
                       : "begin with pod, node or a workload's kind, as in `stowage explain deployment NAME`");
  }
  request.target = *target;
  request.command = target->kind == "Node" ? Request::Command::kExplainNode : Request::Command::kExplainPod;
  request.world.assume_pool = request.duration.has_value();
  const bool by_label = !request.filter.selector.empty();
  if (by_label && (is_workload || !target->name.empty())) usage_error("-l chooses pods or nodes in place of a name");
  if (request.command == Request::Command::kExplainPod && target->name.empty() && !by_label) {
    const std::string kind = typed_kind(target->kind.view());
    usage_error(fmt::format("which {}?", kind), fmt::format("name it, as in `stowage explain {} NAME`", kind));
  }
}

void read_simulate_words(const std::vector<std::string>& words, Request& request) {
  request.command = Request::Command::kSimulate;
  if (!words.empty()) usage_error(fmt::format("unexpected argument \"{}\"", words[0]), "put -f before each file");
  if (request.filter.is_set() && (request.format == OutputFormat::kJson || request.format == OutputFormat::kYaml)) {
    usage_error("-n and -l do not apply to -o json and -o yaml, which hold the whole cluster", "use -o wide or -o csv");
  }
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

void read_server_words(const std::string& command, const std::vector<std::string>& words, Request& request) {
  request.command = command == "up" ? Request::Command::kUp : Request::Command::kStep;
  if (command == "up" && !words.empty())
    usage_error(fmt::format("unexpected argument \"{}\"", words[0]), "put -f before each file");
  if (command == "step" && words.empty() == request.files.empty()) {
    usage_error("give one step, or a Scenario with -f", "as in `stowage step stop node/worker-1 --kubeconfig PATH`");
  }
  if (command == "step" && !words.empty()) request.steps = {step_in_yaml(words)};
  if (command == "advance") {
    const std::optional<Duration> duration = words.size() == 1 ? parse_duration(words[0]) : std::nullopt;
    if (!duration || *duration < 0s)
      usage_error("advance by how long?", "give one duration, such as 90s, 10m, 2h or 7d");
    request.steps = {fmt::format("wait: {}ms", duration->count())};
  }
  if (request.kubeconfig.empty()) {
    usage_error("no --kubeconfig", command == "up"
                                       ? "name the file to write, as in `stowage up --kubeconfig sim.kubeconfig`"
                                       : "name the file that `stowage up` wrote");
  }
}

[[noreturn]] void refuse_command(const std::string& typed) {
  constexpr std::array<std::string_view, 3> kLater{"plan", "run", "snapshot"};
  if (std::find(kLater.begin(), kLater.end(), typed) != kLater.end()) {
    usage_error(fmt::format("`stowage {}` is not supported yet", typed));
  }
  if (typed.starts_with('-'))
    usage_error("the command comes first", "start with `stowage simulate` or `stowage explain`");
  constexpr std::array<std::string_view, 7> kCommands{"simulate", "explain", "up",     "advance",
                                                      "step",     "help",    "version"};
  const std::optional<std::string_view> likely = likely_word(typed, kCommands);
  usage_error(fmt::format("unknown command \"{}\"", typed),
              likely ? fmt::format("did you mean {}?", *likely) : "see `stowage --help`");
}

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("-_./:=,@+", c) != nullptr; };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

Request parse_command_line(const std::vector<std::string>& args) {
  const std::string command = args.empty() ? "help" : args[0];
  if (command == "help" && args.size() > 1) return parse_command_line({args[1], "--help"});
  if (command == "help" || command == "--help" || command == "-h") return {.text = help::kProgram};
  if (command == "version" || command == "--version") return {.text = "stowage " STOWAGE_VERSION "\n"};
  if (help::of_command(command) == nullptr) refuse_command(command);

  Request request;
  CommandFlags flags(request, command);
  const std::optional<std::vector<std::string>> words = flags.parse({args.begin() + 1, args.end()});
  if (!words) return {.text = flags.help()};
  if (command == "simulate") {
    read_simulate_words(*words, request);
  } else if (command == "explain") {
    read_explain_words(*words, request);
  } else {
    read_server_words(command, *words, request);
  }
  if (command == "explain" && !request.kubeconfig.empty() && (!request.input_flags.empty() || request.duration)) {
    usage_error("with --kubeconfig, the cluster, its clock and its flags are those of `stowage up`",
                "leave out -f, --for, --seed, --now and the autoscaler's flags");
  }
  if (request.files.empty() && request.kubeconfig.empty())
    usage_error("no input", "give a file, a folder or - with -f; " + flags.see_help());
  return request;
}

}  // namespace stowage
