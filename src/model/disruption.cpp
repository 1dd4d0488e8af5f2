#include "model/disruption.h"

#include "model/well_known.h"

namespace stowage {

Instant do_not_disrupt_until(const Pod& pod) {
  const Labels& annotations = pod.cls->annotations;
  if (annotations.empty() || !pod.is_active()) return kInfinitePast;
  const Symbol value = annotations.get(kDoNotDisrupt);
  if (value == known::kTrue || annotations.get(kDoNotEvict) == known::kTrue) return kNever;
  // Go's durations have no days or weeks, so Karpenter ignores "7d".
  if (value.empty() || value.view().find_first_of("dw") != std::string_view::npos) return kInfinitePast;
  const Duration length = parse_duration(value.view()).value_or(0s);
  if (length <= 0s) return kInfinitePast;
  return pod.started == kNever ? kNever : pod.started + length;
}

bool has_do_not_disrupt(const Node& node) {
  const Labels& annotations = node.meta.annotations;
  return annotations.get(kDoNotDisrupt) == known::kTrue || annotations.get(kDoNotConsolidate) == known::kTrue;
}

bool is_karpenter_node(const Node& node) {
  static const Symbol provisioner_label{"karpenter.sh/provisioner-name"};
  return node.meta.labels.has(kKarpenterPoolLabel) || node.meta.labels.has(provisioner_label);
}

}  // namespace stowage
