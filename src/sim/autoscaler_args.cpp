#include "sim/autoscaler_args.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/format.h"
#include "base/json_fields.h"
#include "codec/decode/canonical.h"

namespace stowage::sim {

namespace json = boost::json;

namespace {

constexpr std::string_view kUnreadableValue = "$(unknown)";

bool is_cluster_autoscaler(const json::object& container) {
  std::string_view image = fields::text(container, "image");
  image = image.substr(0, image.find('@'));
  image = image.substr(image.rfind('/') + 1);
  return image.substr(0, image.find(':')).ends_with("cluster-autoscaler") ||
         fields::text(container, "name") == "cluster-autoscaler";
}

// The words of a shell's command line are split too.
std::vector<std::string> command_words(const json::object& container) {
  std::vector<std::string> words;
  for (const std::string_view key : {"command", "args"}) {
    const json::array* items = fields::array(container, key);
    for (size_t i = 0; items != nullptr && i < items->size(); ++i) {
      const std::vector<std::string> parts =
          absl::StrSplit(std::string(fields::text((*items)[i])), absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
      words.insert(words.end(), parts.begin(), parts.end());
    }
  }
  return words;
}

std::string_view name_of_arg(std::string_view arg) {
  arg.remove_prefix(std::min(arg.find_first_not_of('-'), arg.size()));
  return arg.substr(0, arg.find('='));
}

// Returns what is wrong, or nothing.
std::string apply_arg(std::string_view arg, nodepools::AutoscalerOptions& options) {
  if (arg.find('$') != std::string_view::npos) return "its value is a variable, or one that Stowage does not model";
  return nodepools::set_autoscaler_flag(options, name_of_arg(arg), arg.substr(arg.find('=') + 1));
}

std::vector<std::string> args_of_workload(const Workload& workload) {
  if (workload.kind != WorkloadKind::kDeployment || workload.replicas == 0 || !workload.pod.spec) return {};
  if (workload.pod.spec->source.view().find("cluster-autoscaler") == std::string_view::npos) return {};
  std::vector<std::string> args = autoscaler_args_in(codec::parse_raw(workload.pod.spec->source));
  if (!args.empty()) return args;
  return absl::StrSplit(workload.meta.annotations.get(kAutoscalerFlagsAnnotation).str(), ' ', absl::SkipEmpty());
}

}  // namespace

std::vector<std::string> autoscaler_args_in(const json::object& pod_spec) {
  std::vector<std::string> args;
  const std::span<const nodepools::AutoscalerFlag> flags = nodepools::autoscaler_flags();
  fields::each(pod_spec, "containers", [&](const json::object& container) {
    if (!is_cluster_autoscaler(container)) return;
    const std::vector<std::string> words = command_words(container);
    for (size_t i = 0; i < words.size(); ++i) {
      const auto flag = std::ranges::find(flags, name_of_arg(words[i]), &nodepools::AutoscalerFlag::name);
      // Upstream's providers make no pools, whatever that flag says.
      if (!words[i].starts_with('-') || flag == flags.end() || flag->name == "node-autoprovisioning-enabled") continue;
      std::string value = "true";
      if (const size_t equals = words[i].find('='); equals != std::string::npos) {
        value = words[i].substr(equals + 1);
      } else if (flag->form != nodepools::AutoscalerFlag::Form::kSwitch) {
        value = ++i < words.size() ? words[i] : "";
      }
      nodepools::AutoscalerOptions unused;
      const std::string arg = fmt::format("--{}={}", flag->name, value);
      args.push_back(apply_arg(arg, unused).empty() ? arg : fmt::format("--{}={}", flag->name, kUnreadableValue));
    }
  });
  return args;
}

std::vector<std::string> find_autoscaler_args(const Cluster& cluster, const std::vector<std::string>& given,
                                              Diagnostics& diagnostics) {
  std::vector<std::string> args;
  std::string object;
  for (const WorkloadId id : cluster.all<Workload>().ids()) {
    std::vector<std::string> own = args_of_workload(cluster[id]);
    if (own.empty() || own == args) continue;
    if (!args.empty()) {
      diagnostics.warn({.object = object,
                        .message = fmt::format(
                            "Deployment {} runs Cluster Autoscaler too, with other flags, so those of neither are used",
                            cluster[id].meta.key()),
                        .fix = "give Stowage the flags that it should use"});
      return {};
    }
    args = std::move(own);
    object = "Deployment " + cluster[id].meta.key();
  }
  std::erase_if(args, [&](const std::string& arg) {
    if (std::ranges::count(given, name_of_arg(arg)) > 0) return true;
    nodepools::AutoscalerOptions unused;
    const std::string wrong = apply_arg(arg, unused);
    if (wrong.empty()) return false;
    diagnostics.warn({.object = object,
                      .message = fmt::format("Cluster Autoscaler's --{} is not used: {}", name_of_arg(arg), wrong),
                      .fix = "give Stowage that flag"});
    return true;
  });
  if (!args.empty()) {
    diagnostics.note(
        {.object = object, .message = fmt::format("the autoscaler runs with its flags: {}", fmt::join(args, " "))});
  }
  return args;
}

nodepools::AutoscalerOptions with_autoscaler_args(nodepools::AutoscalerOptions options,
                                                  const std::vector<std::string>& args) {
  for (const std::string& arg : args) apply_arg(arg, options);
  return options;
}

}  // namespace stowage::sim
