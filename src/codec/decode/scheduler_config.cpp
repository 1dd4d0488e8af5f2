#include "codec/decode/scheduler_config.h"

#include <algorithm>

#include "base/format.h"

namespace stowage::codec {
namespace {

void warn_of_sampling(const ConfigField& percentage) {
  const int64_t share = percentage.number(0, 0, 100);
  if (share == 0 || share == 100) return;
  percentage.warn("is not modelled: every node is scored");
}

SchedulerProfile decode_profile(const ConfigField& field, bool alone) {
  field.allow({"schedulerName", "percentageOfNodesToScore", "plugins", "pluginConfig"});
  SchedulerProfile profile;
  if (const std::string_view name = field["schedulerName"].text(); !name.empty()) {
    profile.name = Symbol(name);
  } else if (!alone) {
    field["schedulerName"].error("Required value", "name each profile; one of them may be default-scheduler");
  }
  warn_of_sampling(field["percentageOfNodesToScore"]);
  decode_plugins(field["plugins"], profile);
  decode_plugin_config(field["pluginConfig"], profile);
  return profile;
}

}  // namespace

void decode_scheduler_config(const yamljson::Document& document, std::vector<SchedulerProfile>& profiles,
                             Diagnostics& diagnostics) {
  const ConfigField root(document, diagnostics);
  root.allow({"apiVersion", "kind", "metadata", "parallelism", "leaderElection", "clientConnection", "enableProfiling",
              "enableContentionProfiling", "percentageOfNodesToScore", "podInitialBackoffSeconds",
              "podMaxBackoffSeconds", "profiles", "extenders", "delayCacheUntilActive"});
  warn_of_sampling(root["percentageOfNodesToScore"]);
  if (const size_t extenders = root["extenders"].items().size(); extenders > 0) {
    root["extenders"].warn(fmt::format("extenders are not modelled: pods are placed without asking the {}",
                                       counted(static_cast<int64_t>(extenders), "extender")));
  }
  const int64_t first_backoff = root["podInitialBackoffSeconds"].number(1, 1, INT32_MAX);
  if (first_backoff != 1 || root["podMaxBackoffSeconds"].number(10, first_backoff, INT32_MAX) != 10) {
    root[first_backoff != 1 ? "podInitialBackoffSeconds" : "podMaxBackoffSeconds"].warn(
        "is not modelled: pods are retried at the default times");
  }

  const std::vector<ConfigField> listed = root["profiles"].items();
  std::vector<Symbol> names;
  for (const ConfigField& field : listed) {
    SchedulerProfile profile = decode_profile(field, listed.size() == 1);
    if (std::find(names.begin(), names.end(), profile.name) != names.end()) {
      field["schedulerName"].error(fmt::format("Duplicate value: \"{}\"", profile.name),
                                   "give each profile a name of its own");
    }
    names.push_back(profile.name);
    std::erase_if(profiles, [&](const SchedulerProfile& earlier) { return earlier.name == profile.name; });
    profiles.push_back(std::move(profile));
  }
}

}  // namespace stowage::codec
