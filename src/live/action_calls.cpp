#include "live/action_calls.h"

#include <absl/strings/str_replace.h>

#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/format.h"
#include "codec/decode/enum_names.h"
#include "codec/encode/field_setters.h"
#include "model/node_marks.h"

namespace stowage::live {
namespace {

using kubeclient::Call;

std::string path_of(const Pod& pod, std::string_view subresource = {}) {
  return kubeclient::kPods.path(pod.ns().view(), pod.name, subresource);
}

json::object uid_of(const Pod& pod) { return {{"uid", pod.origin->uid}}; }

json::object named(const Pod& pod) {
  return {{"name", pod.name}, {"namespace", pod.ns().view()}, {"uid", pod.origin->uid}};
}

json::object annotated(json::object metadata, std::string_view key, std::string_view value) {
  metadata["annotations"].emplace_object()[key] = value;
  return metadata;
}

Call condition_call(const Pod& pod, json::object condition, json::object status = {}) {
  status["conditions"].emplace_array().emplace_back(std::move(condition));
  return Call::strategic_patch(path_of(pod, "status"), {{"metadata", uid_of(pod)}, {"status", std::move(status)}});
}

Call disruptive(Call call) {
  call.disrupts_pod = true;
  return call;
}

}  // namespace

Call binding_call(const Pod& pod, Symbol node) {
  return Call::post(path_of(pod, "binding"), {{"apiVersion", "v1"},
                                              {"kind", "Binding"},
                                              {"metadata", named(pod)},
                                              {"target", json::object{{"kind", "Node"}, {"name", node.view()}}}});
}

Call unschedulable_call(const Pod& pod, const action::MarkUnschedulable& mark, Instant now) {
  json::object condition{{"type", "PodScheduled"}, {"status", "False"}, {"reason", "Unschedulable"}};
  if (mark.note) condition["message"] = mark.note->message;
  if (!pod.status_reason) condition["lastTransitionTime"] = format_instant(now);
  json::object status;
  status["nominatedNodeName"] = mark.nominated_node.empty() ? json::value() : json::value(mark.nominated_node.view());
  return condition_call(pod, std::move(condition), std::move(status));
}

Call preemption_notice_call(const Pod& victim, Instant now) {
  return disruptive(condition_call(victim, {{"type", "DisruptionTarget"},
                                            {"status", "True"},
                                            {"reason", "PreemptionByScheduler"},
                                            {"message", "stowage: preempting to accommodate a higher priority pod"},
                                            {"lastTransitionTime", format_instant(now)}}));
}

Call victim_deletion_call(const Pod& pod) {
  Call call = Call::post(path_of(pod), {{"preconditions", uid_of(pod)}});
  call.method = "DELETE";
  return disruptive(std::move(call));
}

Call eviction_call(const Pod& pod, std::optional<Duration> grace) {
  json::object options{{"preconditions", uid_of(pod)}};
  if (grace) options["gracePeriodSeconds"] = *grace / 1s;
  return disruptive(Call::post(path_of(pod, "eviction"), {{"apiVersion", "policy/v1"},
                                                          {"kind", "Eviction"},
                                                          {"metadata", named(pod)},
                                                          {"deleteOptions", std::move(options)}}));
}

// The tests make it fail if someone else has set a cost since the pod was seen. A test for null is one for absence.
// Thousands may be due at once, and no binding or gate must wait for them.
Call deletion_cost_call(const Pod& pod, int32_t cost) {
  const auto step = [](const char* op, std::string_view annotation, json::value value) {
    const std::string path = "/metadata/annotations/" + absl::StrReplaceAll(std::string(annotation), {{"/", "~1"}});
    return json::object{{"op", op}, {"path", path}, {"value", std::move(value)}};
  };
  json::value last_written;
  if (pod.deletion_cost_owner == CostOwner::kStowage) last_written = std::to_string(pod.deletion_cost);
  const json::array steps{json::object{{"op", "test"}, {"path", "/metadata/uid"}, {"value", pod.origin->uid}},
                          step("test", codec::enum_names::kDeletionCost, std::move(last_written)),
                          step("add", codec::enum_names::kDeletionCost, json::string(std::to_string(cost))),
                          step("add", codec::enum_names::kOwnDeletionCost, json::string(std::to_string(cost)))};
  return {.method = "PATCH",
          .path = path_of(pod),
          .body = json::serialize(steps),
          .content_type = "application/json-patch+json",
          .urgency = Call::Urgency::kWhenIdle};
}

Call volume_reservation_call(const PersistentVolume& volume, const std::string& version,
                             const PersistentVolumeClaim& claim) {
  const json::object reference{{"apiVersion", "v1"},
                               {"kind", "PersistentVolumeClaim"},
                               {"namespace", claim.meta.ns.view()},
                               {"name", claim.meta.name.view()},
                               {"uid", claim.meta.uid}};
  return Call::merge_patch(
      kubeclient::kVolumes.path({}, volume.meta.name.view()),
      {{"metadata", annotated({{"resourceVersion", version}}, "pv.kubernetes.io/bound-by-controller", "yes")},
       {"spec", json::object{{"claimRef", reference}}}});
}

Call selected_node_call(const PersistentVolumeClaim& claim, const std::string& version, Symbol node) {
  return Call::merge_patch(
      kubeclient::kClaims.path(claim.meta.ns.view(), claim.meta.name.view()),
      {{"metadata", annotated({{"resourceVersion", version}}, "volume.kubernetes.io/selected-node", node.view())}});
}

Call scheduler_error_call(const Pod& pod, const std::string& version, std::string_view message) {
  json::object status;
  status["conditions"].emplace_array().emplace_back(
      json::object{{"type", "PodScheduled"}, {"status", "False"}, {"reason", "SchedulerError"}, {"message", message}});
  return Call::strategic_patch(path_of(pod, "status"), {{"metadata", json::object{{"resourceVersion", version}}},
                                                        {"status", std::move(status)}});
}

Call node_change_call(const Node& node, const std::string& version, const action::ChangeNode& change) {
  Node changed{.taints = node.taints};
  std::vector<Symbol> own = own_taint_keys(node);
  for (const Symbol key : change.remove) {
    if (std::erase(own, key) > 0) std::erase_if(changed.taints, [&](const Taint& taint) { return taint.key == key; });
  }
  bool is_anothers = false;
  for (const Taint& taint : change.add) {
    if (!changed.has_taint(taint.key)) own.push_back(taint.key);
    if (std::ranges::count(own, taint.key) > 0) {
      changed.set_taint(taint);
    } else {
      is_anothers = true;
    }
  }
  json::object spec;
  spec["taints"] = codec::setters::value_of(changed.taints);

  bool owns_cordon = has_own_cordon(node);
  const bool cordons = change.unschedulable == true && !node.unschedulable && !is_anothers;
  if (cordons || (change.unschedulable == false && owns_cordon)) spec["unschedulable"] = owns_cordon = cordons;
  // A null takes the annotation away.
  json::object marks;
  marks[kOwnCordonAnnotation.view()] = owns_cordon ? json::value("true") : json::value();
  marks[kOwnTaintsAnnotation.view()] =
      own.empty() ? json::value() : json::value(fmt::format("{}", fmt::join(own, ",")));
  return Call::merge_patch(kubeclient::kNodes.path({}, node.meta.name.view()),
                           {{"metadata", json::object{{"resourceVersion", version}, {"annotations", std::move(marks)}}},
                            {"spec", std::move(spec)}});
}

}  // namespace stowage::live
