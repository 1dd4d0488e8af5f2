#include "live/steer/affinity_patch.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "codec/decode/canonical.h"
#include "codec/decode/enum_names.h"
#include "codec/encode/field_setters.h"
#include "model/well_known.h"

namespace stowage::live {
namespace {

// Above the cutoff below which Cluster Autoscaler adds no node for a pod.
constexpr int kPlaceholderPriority = -5;

bool reaches_bound_volumes(const Cluster& cluster, const Pod& pod, const ObjectMeta& node) {
  return std::ranges::all_of(pod.cls->volumes, [&](const Volume& volume) {
    if (volume.type != Volume::Type::kClaim) return true;
    const auto* claim = cluster.get<PersistentVolumeClaim>(pod.ns(), volume.source);
    const auto* bound = claim != nullptr ? cluster.get<PersistentVolume>({}, claim->spec.volume_name) : nullptr;
    return bound == nullptr || !bound->node_affinity || bound->node_affinity->matches(node.name, node.labels);
  });
}

// Of a term's equal terms, pods take in turn those that leave them some node, or some pool's new one.
const NodeSelectorTerm& term_within(const Cluster& cluster, const Pod& pod, const NodeSelector& required,
                                    const WeightPolicy::Term& term) {
  const uint32_t turn = pod.serial;
  for (size_t tried = 0; term.node_terms.size() > 1 && tried < term.node_terms.size(); ++tried) {
    const NodeSelectorTerm& node_term = term.node_terms[(turn + tried) % term.node_terms.size()];
    bool is_possible = false;
    const auto consider = [&](const ObjectMeta& node) {
      is_possible =
          is_possible || (node_term.matches(node.name, node.labels) && required.matches(node.name, node.labels) &&
                          node.labels.includes(pod.spec().node_selector) && reaches_bound_volumes(cluster, pod, node));
    };
    cluster.nodes().for_each([&](NodeId, const Node& node) { consider(node.meta); });
    cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
      for (const NodeGroup& group : pool.groups) consider(group.template_node.meta);
    });
    if (is_possible) return node_term;
  }
  return term.node_terms[turn % term.node_terms.size()];
}

// The API server lets a gated pod's terms gain requirements, but not change in number.
NodeSelector narrowed(const Cluster& cluster, const Pod& pod, const std::optional<NodeSelector>& required,
                      const WeightPolicy::Term& term) {
  if (!required || required->terms.empty()) return {term.node_terms};
  const NodeSelectorTerm& chosen = term_within(cluster, pod, *required, term);
  NodeSelector selector = *required;
  for (NodeSelectorTerm& node_term : selector.terms) {
    if (node_term.expressions.empty() && node_term.fields.empty())
      continue;  // it matches no node, and must not start to
    node_term.expressions.insert(node_term.expressions.end(), chosen.expressions.begin(), chosen.expressions.end());
    node_term.fields.insert(node_term.fields.end(), chosen.fields.begin(), chosen.fields.end());
  }
  return selector;
}

json::object required_affinity(const NodeSelector& selector) {
  json::object affinity;
  affinity[codec::enum_names::kRequired] = codec::setters::value_of(selector);
  return affinity;
}

json::object placeholder_container(const Pod& like, const std::string& image) {
  const ResourceList requests = effective_requests(like.spec());
  ResourceList limits;
  for (const auto& [name, amount] : requests) {
    if (name != known::kEphemeralStorage) limits.set(name, amount);
  }
  const json::object confinement{{"allowPrivilegeEscalation", false},
                                 {"runAsNonRoot", true},
                                 {"runAsUser", 65535},
                                 {"capabilities", json::object{{"drop", json::array(1, json::value("ALL"))}}},
                                 {"seccompProfile", json::object{{"type", "RuntimeDefault"}}}};
  return {{"name", "placeholder"},
          {"image", image},
          {"resources", json::object{{"requests", codec::setters::value_of(requests)},
                                     {"limits", codec::setters::value_of(limits)}}},
          {"securityContext", confinement}};
}

}  // namespace

bool has_pool_gate(const PodSpec& spec) {
  return std::ranges::find(spec.scheduling_gates, known::kPool) != spec.scheduling_gates.end();
}

std::optional<int> pinned_term(const Pod& pod) {
  const std::optional<int> term = pinned_term(pod.cls->annotations.get(known::kSteeredTerm).view());
  return term && (pod.cls->weights == nullptr || *term < pod.cls->weights->last_term()) ? term : std::nullopt;
}

std::optional<int> pinned_term(std::string_view annotation) {
  int number = 0;
  return absl::SimpleAtoi(std::string(annotation), &number) && number > 0 ? std::optional(number - 1) : std::nullopt;
}

json::object term_annotation(std::optional<int> term) {
  json::object annotations;
  annotations[known::kSteeredTerm.view()] = term ? std::to_string(*term + 1) : "any";
  return annotations;
}

std::optional<NodeSelector> required_before_pins(const Workload& owner) {
  return owner.pod.spec ? owner.pod.spec->node_affinity.required : std::nullopt;
}

kubeclient::Call pin_call(const Cluster& cluster, const Pod& pod, std::optional<int> term) {
  const json::object lifted{{"name", known::kPool.view()}, {"$patch", "delete"}};
  json::object spec{{"schedulingGates", json::array(1, lifted)}};
  if (term) {
    spec["affinity"].emplace_object()["nodeAffinity"] =
        required_affinity(narrowed(cluster, pod, pod.spec().node_affinity.required, pod.cls->weights->terms[*term]));
  }
  return kubeclient::Call::strategic_patch(
      kubeclient::kPods.path(pod.ns().view(), pod.name),
      {{"metadata", json::object{{"uid", pod.origin->uid}, {"annotations", term_annotation(term)}}},
       {"spec", std::move(spec)}});
}

kubeclient::Call placeholder_call(const Cluster& cluster, const Pod& like, int term, const std::string& image) {
  const Workload& owner = cluster[like.owner];
  const std::optional<NodeSelector> required = required_before_pins(owner);
  const json::object source = codec::parse_raw(like.spec().source);
  json::object affinity{
      {"nodeAffinity", required_affinity(narrowed(cluster, like, required, like.cls->weights->terms[term]))}};
  if (const json::object* avoided = fields::object(source, "affinity", "podAntiAffinity")) {
    affinity["podAntiAffinity"] = *avoided;
  }
  json::object spec{{"containers", json::array(1, placeholder_container(like, image))},
                    {"affinity", std::move(affinity)},
                    {"priorityClassName", kPlaceholderClass.view()},
                    {"automountServiceAccountToken", false},
                    {"terminationGracePeriodSeconds", 0}};
  for (const std::string_view key : {"nodeSelector", "tolerations", "schedulerName"}) {
    if (const json::value* value = fields::find(source, key)) spec[key] = *value;
  }

  json::object reference = codec::setters::reference_to(owner);
  reference.erase("controller");
  reference.erase("blockOwnerDeletion");
  json::object annotations = term_annotation(term);
  annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true";
  json::object labels;
  labels[kPlaceholderLabel.view()] = owner.meta.uid;
  const json::object metadata{{"generateName", "stowage-placeholder-"},
                              {"labels", std::move(labels)},
                              {"annotations", std::move(annotations)},
                              {"ownerReferences", json::array(1, reference)}};
  return kubeclient::Call::post(
      kubeclient::kPods.path(like.ns().view()),
      {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", metadata}, {"spec", std::move(spec)}});
}

kubeclient::Call placeholder_class_call() {
  return kubeclient::Call::post(kPriorityClasses.path(),
                                {{"apiVersion", "scheduling.k8s.io/v1"},
                                 {"kind", "PriorityClass"},
                                 {"metadata", json::object{{"name", kPlaceholderClass.view()}}},
                                 {"value", kPlaceholderPriority},
                                 {"preemptionPolicy", "Never"},
                                 {"description", kPlaceholderClassDescription}});
}

}  // namespace stowage::live
