#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "autoscaler/options.h"
#include "cli/plan_flags.h"
#include "live/options.h"
#include "live/release/release.h"
#include "report/question.h"
#include "sim/world.h"

namespace stowage {

struct Command;

enum class OutputFormat : uint8_t { kText, kWide, kJson, kYaml, kCsv, kMarkdown, kSummary };

// What the command line asks for.
struct Request {
  const Command* command = nullptr;
  std::string text;  // what needs only to be printed, such as the help
  bool is_plugin = false;

  std::vector<std::string> files;
  std::array<std::vector<std::string>, 2> side_files;  // of `diff`: before, and after
  WorldOptions world;
  AutoscalerOptions autoscaler;
  std::optional<Duration> duration;
  // The flags above but --for, as a shell takes them, for suggesting the next command.
  std::string input_flags;

  OutputFormat format = OutputFormat::kText;
  PodFilter filter;
  bool fail_on_pending = false;
  std::string report_path;
  PlanFlags plan;
  Target target;  // of `explain`; the name may be empty

  std::string kubeconfig;  // `up` writes it; the others then ask the cluster that it names
  std::string context;
  bool reads_current_cluster = false;  // as a plugin of kubectl does when it is given no other input
  live::RunOptions run;
  live::ReleaseOptions release;
  uint16_t port = 0;
  std::string data_folder;
  std::vector<std::string> steps;  // each in YAML, as in a Scenario

  bool names_cluster() const { return !kubeconfig.empty() || !context.empty() || reads_current_cluster; }
  std::optional<ListFormat> data_format() const {
    if (format == OutputFormat::kJson) return ListFormat::kJson;
    return format == OutputFormat::kYaml ? std::optional(ListFormat::kYaml) : std::nullopt;
  }
  Question question(const Screen& screen) const {
    return {target, filter, data_format(), format == OutputFormat::kWide ? Extent::kEveryNode : Extent::kCapped,
            screen};
  }
};

// As a shell takes it.
std::string shell_word(const std::string& word);

// Help or advice, with its commands begun as the user begins them.
std::string as_typed(const std::string& text, std::string_view program);

// Throws InputError for bad usage.
Request parse_command_line(const std::vector<std::string>& args, std::string_view program = "stowage");

}  // namespace stowage
