#include <regex>

#include "base/format.h"
#include "nodepools/node_group_builder.h"

namespace stowage::nodepools {

void apply_priority_patterns(NodePool& pool, std::span<const AutoscalerConfigMaps::Priority> priorities,
                             Diagnostics& diagnostics) {
  if (pool.spec.priority) return;
  for (const AutoscalerConfigMaps::Priority& priority : priorities) {
    try {
      const std::regex pattern(priority.pattern);
      for (NodeGroup& group : pool.groups) {
        if (std::regex_search(group.name, pattern) || std::regex_search(pool.meta.name.str(), pattern)) {
          group.priority = std::max(group.priority.value_or(priority.value), priority.value);
        }
      }
    } catch (const std::regex_error&) {
      diagnostics.warn(
          {.object = "ConfigMap kube-system/cluster-autoscaler-priority-expander",
           .field = "data.priorities",
           .message = fmt::format("\"{}\" is no regular expression, and matches no group", priority.pattern),
           .fix = "write a pattern such as .*spot.*"});
    }
  }
}

}  // namespace stowage::nodepools
