#include <algorithm>

#include "base/did_you_mean.h"
#include "base/format.h"
#include "codec/decode/scheduler_config.h"

namespace stowage::codec {
namespace {

// Plugins of kube-scheduler that decide nothing here.
constexpr std::array<std::string_view, 3> kPassivePlugins{"PrioritySort", "DefaultBinder", "DynamicResources"};

std::vector<std::string_view> all_plugin_names() {
  std::vector<std::string_view> names(kPassivePlugins.begin(), kPassivePlugins.end());
  for (size_t i = 0; i < kPluginCount; ++i) names.push_back(name_of(static_cast<Plugin>(i)));
  return names;
}

// One extension point's `enabled` and `disabled` lists.
class PluginSet {
 public:
  explicit PluginSet(const ConfigField& field) {
    field.allow({"enabled", "disabled"});
    for (const ConfigField& item : field["disabled"].items()) {
      item.allow({"name", "weight"});
      if (item["name"].text() == "*" || check_plugin_name(item["name"])) disabled_.push_back(item["name"].text());
    }
    for (const ConfigField& item : field["enabled"].items()) {
      item.allow({"name", "weight"});
      if (find(item["name"].text()) != nullptr) item["name"].error("the plugin is listed twice", "remove one entry");
      if (check_plugin_name(item["name"])) enabled_.push_back(item);
    }
  }

  const ConfigField* find(std::string_view name) const {
    const auto named = [&](const ConfigField& item) { return item["name"].text() == name; };
    const auto found = std::find_if(enabled_.begin(), enabled_.end(), named);
    return found == enabled_.end() ? nullptr : &*found;
  }

  bool runs(std::string_view name, bool inherited) const {
    const auto covers = [&](std::string_view off) { return off == name || off == "*"; };
    return find(name) != nullptr || (inherited && std::none_of(disabled_.begin(), disabled_.end(), covers));
  }

  // A plugin that is listed without a weight has weight 1, whatever its default.
  int64_t weight(std::string_view name, int64_t inherited) const {
    if (const ConfigField* item = find(name)) return std::max<int64_t>((*item)["weight"].number(1, 0, INT32_MAX), 1);
    return runs(name, true) ? inherited : 0;
  }

  void refuse(std::string_view name, std::string_view point) const {
    if (const ConfigField* item = find(name)) {
      (*item)["name"].error(fmt::format("plugin \"{}\" does not extend {} plugin", name, point),
                            "list it under multiPoint");
    }
  }

 private:
  std::vector<ConfigField> enabled_;
  std::vector<std::string_view> disabled_;
};

// Without these two, kube-scheduler does not start.
void require_plugin(const ConfigField& plugins, const PluginSet& everywhere, std::string_view point,
                    std::string_view name) {
  const bool replaced = !plugins[point]["enabled"].items().empty();
  if (PluginSet(plugins[point]).runs(name, everywhere.runs(name, true)) || replaced) return;
  plugins.error(fmt::format("the profile is left without a {} plugin", point),
                fmt::format("add {} to multiPoint.enabled", name));
}

void warn_of_other_points(const ConfigField& plugins, const SchedulerProfile& profile) {
  const SchedulerProfile stock;
  for (const std::string_view point : {"preFilter", "preScore", "reserve", "permit", "preBind", "postBind"}) {
    const PluginSet set(plugins[point]);
    for (size_t i = 0; i <= static_cast<size_t>(Plugin::kNodeResourcesBalancedAllocation); ++i) {
      const auto plugin = static_cast<Plugin>(i);
      const bool in_use = point == "preScore" ? profile.weight(plugin) > 0
                                              : plugin <= Plugin::kInterPodAffinity && profile.runs(plugin);
      if (!in_use || set.runs(name_of(plugin), true)) continue;
      plugins[point]["disabled"].warn("switching a plugin off at this point alone is not modelled",
                                      "disable it under multiPoint, filter or score");
    }
  }
}

}  // namespace

bool check_plugin_name(const ConfigField& name) {
  static const std::vector<std::string_view> known = all_plugin_names();
  const std::string_view typed = name.text();
  if (std::find(known.begin(), known.end(), typed) != known.end()) return true;
  const std::optional<std::string_view> likely = did_you_mean(typed, known);
  name.warn(fmt::format("kube-scheduler 1.34 has no plugin \"{}\", so this entry is left out", typed),
            likely ? suggest_word(typed, known) : std::string());
  return false;
}

void decode_plugins(const ConfigField& plugins, SchedulerProfile& profile) {
  plugins.allow({"multiPoint", "preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "preScore", "score",
                 "reserve", "permit", "preBind", "bind", "postBind"});
  const PluginSet everywhere(plugins["multiPoint"]);
  const PluginSet enqueue(plugins["preEnqueue"]);
  const PluginSet filter(plugins["filter"]);
  const PluginSet post_filter(plugins["postFilter"]);
  const PluginSet score(plugins["score"]);
  for (size_t i = 0; i < kPluginCount; ++i) {
    const auto plugin = static_cast<Plugin>(i);
    const std::string_view name = name_of(plugin);
    const PluginSet& own_point = plugin == Plugin::kSchedulingGates     ? enqueue
                                 : plugin == Plugin::kDefaultPreemption ? post_filter
                                                                        : filter;
    const bool scores_only = plugin == Plugin::kNodeResourcesBalancedAllocation || plugin == Plugin::kImageLocality;
    profile.disabled[i] = !scores_only && !own_point.runs(name, everywhere.runs(name, true));
    if (plugin > Plugin::kInterPodAffinity) filter.refuse(name, "filter");

    int64_t& weight = profile.weight(plugin);
    if (weight > 0) {
      weight = score.weight(name, everywhere.weight(name, weight));
    } else if (plugin != Plugin::kVolumeBinding) {  // which scores only behind a feature gate
      score.refuse(name, "score");
    }
  }
  require_plugin(plugins, everywhere, "queueSort", "PrioritySort");
  require_plugin(plugins, everywhere, "bind", "DefaultBinder");
  warn_of_other_points(plugins, profile);
}

}  // namespace stowage::codec
