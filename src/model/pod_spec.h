#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/raw_json.h"
#include "base/time.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/storage.h"
#include "model/taint.h"

namespace stowage {

struct ContainerPort {
  int container_port = 0;
  int host_port = 0;  // zero: none
  Symbol protocol;    // "TCP" unless stated
  Symbol host_ip;     // empty: every address
  friend bool operator==(const ContainerPort&, const ContainerPort&) = default;
};

struct Container {
  Symbol name;
  Symbol image;
  ResourceList requests;
  ResourceList limits;
  std::vector<ContainerPort> ports;
  bool sidecar = false;  // an init container with restartPolicy Always
  friend bool operator==(const Container&, const Container&) = default;
};

struct PreferredNodeTerm {
  int weight = 0;
  NodeSelectorTerm preference;

  friend bool operator==(const PreferredNodeTerm&, const PreferredNodeTerm&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const PreferredNodeTerm& term) {
    return Hash::combine(std::move(state), term.weight, term.preference);
  }
};

struct NodeAffinity {
  std::optional<NodeSelector> required;
  std::vector<PreferredNodeTerm> preferred;

  friend bool operator==(const NodeAffinity&, const NodeAffinity&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const NodeAffinity& affinity) {
    return Hash::combine(std::move(state), affinity.required.value_or(NodeSelector{}), affinity.preferred);
  }
};

struct PodAffinityTerm {
  std::optional<LabelSelector> selector;  // admission merges the two key lists below into it
  std::vector<Symbol> namespaces;         // with no namespace selector either: the pod's own
  std::optional<LabelSelector> namespace_selector;
  Symbol topology_key;
  std::vector<Symbol> match_label_keys;
  std::vector<Symbol> mismatch_label_keys;
  int weight = 0;  // preferred terms only
  friend bool operator==(const PodAffinityTerm&, const PodAffinityTerm&) = default;
};

struct PodAffinity {
  std::vector<PodAffinityTerm> required;
  std::vector<PodAffinityTerm> preferred;

  bool empty() const { return required.empty() && preferred.empty(); }
  friend bool operator==(const PodAffinity&, const PodAffinity&) = default;
};

struct SpreadConstraint {
  int max_skew = 1;
  Symbol topology_key;
  bool hard = true;                       // DoNotSchedule, as against ScheduleAnyway
  std::optional<LabelSelector> selector;  // admission merges match_label_keys into it
  int min_domains = 1;
  bool honor_node_affinity = true;
  bool honor_node_taints = false;
  std::vector<Symbol> match_label_keys;
  friend bool operator==(const SpreadConstraint&, const SpreadConstraint&) = default;
};

// Only the volumes that bear on placement or eviction are typed.
struct Volume {
  enum class Type : uint8_t {
    kClaim,      // `source` names the claim
    kEphemeral,  // its claim is named POD-VOLUME and made from `claim_template`
    kLocal,      // hostPath, or an emptyDir on disk
    kDisk,       // an inline GCE, EBS, iSCSI or RBD disk: `driver` is that field's name and `source` the disk
    kImage,      // `source` is the image
  };

  Symbol name;
  Type type = Type::kClaim;
  Symbol source;
  Symbol driver;
  bool read_only = false;
  std::shared_ptr<const ClaimSpec> claim_template;  // not inline, since each pod of a StatefulSet has its own Volumes
  friend bool operator==(const Volume& a, const Volume& b) {
    return a.name == b.name && a.type == b.type && a.source == b.source && a.driver == b.driver &&
           a.read_only == b.read_only &&
           (a.claim_template && b.claim_template ? *a.claim_template == *b.claim_template
                                                 : a.claim_template == b.claim_template);
  }
};

// An entry of a pod's `resourceClaims`.
struct PodResourceClaim {
  Symbol name;
  Symbol source;  // a ResourceClaim, or a template from which each pod gets its own
  bool is_template = false;
  friend bool operator==(const PodResourceClaim&, const PodResourceClaim&) = default;
};

enum class RestartPolicy : uint8_t { kAlways, kOnFailure, kNever };
enum class PreemptionPolicy : uint8_t { kUnset, kPreemptLowerPriority, kNever };

struct PodSpec {
  std::vector<Container> containers;
  std::vector<Container> init_containers;
  ResourceList pod_requests;  // spec.resources
  ResourceList pod_limits;
  ResourceList overhead;

  Symbol node_name;  // in a workload's template only; a pod keeps its own in Pod::node_name
  Labels node_selector;
  NodeAffinity node_affinity;
  PodAffinity pod_affinity;
  PodAffinity pod_anti_affinity;
  std::vector<Toleration> tolerations;
  std::vector<SpreadConstraint> spread;
  std::vector<Volume> volumes;
  std::vector<Symbol> scheduling_gates;

  Symbol scheduler_name;
  Symbol scheduling_group;  // schedulingGroup.podGroupName
  Symbol priority_class;
  std::optional<int32_t> priority;
  PreemptionPolicy preemption_policy = PreemptionPolicy::kUnset;
  Symbol runtime_class;
  RestartPolicy restart_policy = RestartPolicy::kAlways;
  Duration termination_grace = 30s;
  Duration pre_stop_sleep{0};  // the longest that a container's preStop hook sleeps
  std::optional<Duration> active_deadline;
  bool host_network = false;
  std::vector<PodResourceClaim> resource_claims;

  // The spec as read, defaulted and with sorted keys, so that equal specs have equal text.
  // Output lays the typed fields over it, which is how admission's changes show.
  RawJson source;

  bool has_resource_claims() const { return !resource_claims.empty(); }
  // Matches the nodeSelector and the required node affinity, as RequiredNodeAffinity.Match does.
  bool selects_node(Symbol name, const Labels& labels) const {
    return labels.includes(node_selector) && (!node_affinity.required || node_affinity.required->matches(name, labels));
  }
  // The values that those two allow for a label.
  std::vector<Symbol> values_asked_of(Symbol key) const;
  bool requires_label(Symbol key, Symbol value) const { return values_asked_of(key) == std::vector{value}; }

  friend bool operator==(const PodSpec&, const PodSpec&) = default;
};

}  // namespace stowage
