#include "model/node_marks.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "model/well_known.h"

namespace stowage {

bool has_own_cordon(const Node& node) {
  return node.unschedulable && node.meta.annotations.get(kOwnCordonAnnotation) == known::kTrue;
}

std::vector<Symbol> own_taint_keys(const Node& node) {
  std::vector<Symbol> keys;
  const std::vector<std::string> listed = absl::StrSplit(node.meta.annotations.get(kOwnTaintsAnnotation).str(), ',');
  for (const std::string& key : listed) {
    if (node.has_taint(Symbol(key))) keys.emplace_back(key);
  }
  return keys;
}

bool has_own_taint(const Node& node, Symbol key) { return std::ranges::count(own_taint_keys(node), key) > 0; }

}  // namespace stowage
