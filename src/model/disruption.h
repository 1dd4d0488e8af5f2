#pragma once

#include <string_view>

#include "model/node.h"
#include "model/pod.h"

// Karpenter's annotations that keep a pod or a node from being disrupted voluntarily.
namespace stowage {

inline const Symbol kDoNotDisrupt{"karpenter.sh/do-not-disrupt"};
// The forerunners of do-not-disrupt, on a pod and on a node.
inline const Symbol kDoNotEvict{"karpenter.sh/do-not-evict"};
inline const Symbol kDoNotConsolidate{"karpenter.sh/do-not-consolidate"};

inline bool is_disruption_annotation(std::string_view key) {
  return kDoNotDisrupt == key || kDoNotEvict == key || kDoNotConsolidate == key;
}

// The end of a pod's protection: never for "true", its start plus the duration for "30m", and long ago for a pod that
// has none or is ending anyway. It follows IsDisruptable and IsDoNotDisruptActive.
Instant do_not_disrupt_until(const Pod& pod);
inline bool has_do_not_disrupt(const Pod& pod, Instant now) { return now < do_not_disrupt_until(pod); }
// A node's annotation takes only "true", as in ValidateNodeDisruptable.
bool has_do_not_disrupt(const Node& node);

// True for a node that Karpenter launched, and so also removes.
bool is_karpenter_node(const Node& node);

}  // namespace stowage
