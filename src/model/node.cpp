#include "model/node.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "model/well_known.h"

namespace stowage {
namespace {

Symbol label_or_beta(const Labels& labels, Symbol key, Symbol beta_key) {
  const std::optional<Symbol> value = labels.find(key);
  return value ? *value : labels.get(beta_key);
}

}  // namespace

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

bool Node::has_taint(Symbol key) const {
  return std::any_of(taints.begin(), taints.end(), [&](const Taint& taint) { return taint.key == key; });
}

void Node::set_taint(const Taint& taint) {
  const auto same = std::find_if(taints.begin(), taints.end(), [&](const Taint& other) {
    return other.key == taint.key && other.effect == taint.effect;
  });
  if (same == taints.end()) {
    taints.push_back(taint);
  } else if (same->value != taint.value) {
    *same = taint;
  }
}

Symbol Node::zone() const { return label_or_beta(meta.labels, known::kZone, known::kBetaZone); }
Symbol Node::region() const { return label_or_beta(meta.labels, known::kRegion, known::kBetaRegion); }
Symbol Node::instance_type() const {
  return label_or_beta(meta.labels, known::kInstanceType, known::kBetaInstanceType);
}

Symbol Node::pool_name() const {
  if (provided_pool) return *provided_pool;
  static const std::array keys{known::kPool,
                               Symbol("cloud.google.com/gke-nodepool"),
                               Symbol("eks.amazonaws.com/nodegroup"),
                               Symbol("alpha.eksctl.io/nodegroup-name"),
                               Symbol("kubernetes.azure.com/agentpool"),
                               kKarpenterPoolLabel,
                               Symbol("agentpool")};
  for (const Symbol key : keys) {
    if (const Symbol name = meta.labels.get(key); !name.empty()) return name;
  }
  return {};
}

bool Node::is_spot() const {
  static const Labels marks{{"cloud.google.com/gke-spot", "true"},
                            {"cloud.google.com/gke-preemptible", "true"},
                            {"eks.amazonaws.com/capacityType", "SPOT"},
                            {kCapacityTypeLabel.view(), "spot"},
                            {"kubernetes.azure.com/priority", "spot"},
                            {"kubernetes.azure.com/scalesetpriority", "spot"},
                            {"node-lifecycle", "spot"}};
  return std::any_of(marks.begin(), marks.end(),
                     [&](const Label& mark) { return meta.labels.find(mark.key) == mark.value; });
}

}  // namespace stowage
