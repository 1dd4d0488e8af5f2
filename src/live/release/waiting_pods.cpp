#include "live/release/waiting_pods.h"

#include <algorithm>

#include "codec/decode/decode.h"
#include "codec/decode/field_readers.h"
#include "live/event_writer.h"
#include "live/steer/affinity_patch.h"
#include "live/steer/pin_rules.h"
#include "model/well_known.h"
#include "weights/move_rules.h"

namespace stowage::live {
namespace {

// A replacement is gated too, so no more pods are evicted than kube-controller-manager soon replaces at its 20 a
// second.
constexpr size_t kMaxAwaitedReplacements = 40;
constexpr Duration kReplacementTimeout = 3s;
constexpr Duration kReplacementPollInterval = 200ms;

std::string unscheduled_pods_query() { return "fieldSelector=" + http::url_escape("spec.nodeName="); }

bool is_pool_gate(const json::value& gate) {
  return gate.is_object() && known::kPool == fields::text(gate.get_object(), "name");
}

bool needs_node(const json::object& pod) {
  const std::string_view phase = fields::text(fields::child(pod, "status"), "phase");
  return fields::text(fields::child(pod, "spec"), "nodeName").empty() &&
         fields::metadata_text(pod, "deletionTimestamp").empty() && phase != "Succeeded" && phase != "Failed";
}

std::string path_of_pod(const json::object& pod, std::string_view subresource = {}) {
  return kubeclient::kPods.path(fields::metadata_text(pod, "namespace"), fields::metadata_text(pod, "name"),
                                subresource);
}

std::string controller_key(const json::object& pod) {
  const codec::OwnerRef owner = codec::decode_owner(pod);
  return fmt::format("{}/{}/{}", owner.kind, fields::metadata_text(pod, "namespace"), owner.name);
}

std::optional<Sweeper::Change> gate_lifting(const json::object& pod, SteerLater later) {
  if (!needs_node(pod) || !has_pool_gate(fields::child(pod, "spec"))) return std::nullopt;
  json::array others;
  std::ranges::remove_copy_if(*fields::array(fields::child(pod, "spec"), "schedulingGates"), std::back_inserter(others),
                              is_pool_gate);
  json::object patch;
  fields::ensure(patch, "spec")["schedulingGates"] = others.empty() ? json::value() : json::value(others);
  if (later == SteerLater::kYes) fields::ensure(patch, "metadata")["annotations"] = term_annotation(std::nullopt);
  return Sweeper::Change{"lift the gate", "lifted the gate",
                         patch_if_unchanged(kubeclient::kPods, pod, std::move(patch))};
}

std::string why_not_replaced(json::object pod) {
  const std::optional<WorkloadKind> owner = parse_workload_kind(codec::decode_owner(pod).kind.view());
  if (!owner || !recreates_evicted_pods(*owner)) return "would not be replaced without loss";
  codec::PodSpecs specs;
  codec::DecodedPod decoded = std::get<codec::DecodedPod>(codec::decode(pod, {}, specs));
  const PodClass cls{std::move(decoded.shape)};
  decoded.pod.cls = &cls;
  return weights::why_never_evicted(decoded.pod, kubeclient::wall_clock());
}

// The resourceVersion spares a pod that has been bound since it was read.
Sweeper::Change pinned_pod_eviction(const json::object& pod) {
  const auto own = [&](const char* key) { return fields::metadata_text(pod, key); };
  const json::object preconditions{{"uid", own("uid")}, {"resourceVersion", own("resourceVersion")}};
  kubeclient::Call call = kubeclient::Call::post(
      path_of_pod(pod, "eviction"), {{"apiVersion", "policy/v1"},
                                     {"kind", "Eviction"},
                                     {"metadata", json::object{{"name", own("name")}, {"namespace", own("namespace")}}},
                                     {"deleteOptions", json::object{{"preconditions", preconditions}}}});
  call.disrupts_pod = true;
  Event event{{Symbol("Pod"), Symbol(own("namespace")), std::string(own("name"))},
              Symbol("EvictedByStowage"),
              fmt::format("Stowage evicted pod {}/{}, as it waited with a pin", own("namespace"), own("name"))};
  event.first = event.last = kubeclient::wall_clock();
  json::object reference{{"apiVersion", "v1"}, {"kind", "Pod"}};
  for (const char* key : {"name", "namespace", "uid"}) reference[key] = own(key);
  return {"evict it, as it waits with a pin", "evicted it, as it waited with a pin", std::move(call),
          event_call(event, std::move(reference))};
}

class PinnedPodReplacer {
 public:
  PinnedPodReplacer(Sweeper& sweeper, SteerLater later) : sweeper_(sweeper), later_(later) {}

  void run() {
    do {
      evictions_left_ = kMaxAwaitedReplacements - std::min(awaited_.size(), kMaxAwaitedReplacements);
      has_more_ = false;
      if (!sweeper_.sweep(kubeclient::kPods, unscheduled_pods_query(),
                          [&](const json::object& pod) { return visit(pod); }))
        return;
      // A template that has lost the gate, or a workload that is shrinking, makes no gated replacement.
      if (sweeper_.now() >= last_progress_ + kReplacementTimeout) awaited_.clear();
      if (!awaited_.empty()) sweeper_.pause(kReplacementPollInterval);
    } while (has_more_ || !awaited_.empty());
  }

 private:
  std::optional<Sweeper::Change> visit(const json::object& pod) {
    if (std::optional<Sweeper::Change> lifting = gate_lifting(pod, later_)) {
      lifting->then = [this, owner = controller_key(pod)] {
        if (awaited_.extract(owner)) last_progress_ = sweeper_.now();
      };
      return lifting;
    }
    if (!waits_with_pin(pod) || is_placeholder(pod)) return std::nullopt;
    std::string why = why_not_replaced(pod);
    if (why.empty() && !sweeper_.has_time_for(kReplacementTimeout)) why = "was not reached in time";
    if (!why.empty()) {
      sweeper_.leave({.object = describe_object(pod),
                      .message = "it waits for a node of the term that it is pinned to, and " + why,
                      .fix = "add such a node, or delete the pod and create it again"});
      return std::nullopt;
    }
    if (evictions_left_ == 0) {
      has_more_ = true;
      return std::nullopt;
    }
    --evictions_left_;
    Sweeper::Change eviction = pinned_pod_eviction(pod);
    eviction.then = [this, owner = controller_key(pod)] {
      awaited_.insert(owner);
      last_progress_ = sweeper_.now();
    };
    return eviction;
  }

  Sweeper& sweeper_;
  SteerLater later_;
  std::multiset<std::string> awaited_;  // the controller of each evicted pod whose replacement has not come
  http::EventLoop::Clock::time_point last_progress_;
  size_t evictions_left_ = 0;
  bool has_more_ = false;
};

}  // namespace

bool has_pool_gate(const json::object& spec) {
  const json::array* gates = fields::array(spec, "schedulingGates");
  return gates != nullptr && std::ranges::any_of(*gates, is_pool_gate);
}

bool is_placeholder(const json::object& pod) {
  return fields::has(fields::child(pod, "metadata", "labels"), kPlaceholderLabel.view()) &&
         kPlaceholderClass == fields::text(fields::child(pod, "spec"), "priorityClassName");
}

bool waits_with_pin(const json::object& pod) {
  const json::object& annotations = fields::child(pod, "metadata", "annotations");
  return needs_node(pod) && pinned_term(fields::text(annotations, known::kSteeredTerm.view())).has_value();
}

void lift_pool_gates(Sweeper& sweeper, SteerLater later, Instant created_before) {
  sweeper.sweep(kubeclient::kPods, unscheduled_pods_query(), [&](const json::object& pod) {
    const Instant created = codec::read::instant(fields::child(pod, "metadata"), "creationTimestamp", kInfinitePast);
    return created < created_before ? gate_lifting(pod, later) : std::nullopt;
  });
}

void delete_placeholders(Sweeper& sweeper) {
  const auto deletion = [](const json::object& pod) -> std::optional<Sweeper::Change> {
    if (!is_placeholder(pod)) return std::nullopt;
    return Sweeper::Change{"delete the placeholder", "deleted the placeholder",
                           kubeclient::Call::remove(path_of_pod(pod), fields::metadata_text(pod, "uid"))};
  };
  sweeper.sweep(kubeclient::kPods, "labelSelector=" + http::url_escape(kPlaceholderLabel.view()), deletion);
}

void replace_pinned_pods(Sweeper& sweeper, SteerLater later) { PinnedPodReplacer(sweeper, later).run(); }

}  // namespace stowage::live
