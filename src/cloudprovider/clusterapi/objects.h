#pragma once

#include <span>
#include <variant>

#include "cloudprovider/cloud_client.h"
#include "yamljson/document.h"

// Cluster API's objects, in v1beta1 and v1beta2, as Cluster Autoscaler reads and marks them.
namespace stowage::cloudprovider::clusterapi {

inline constexpr std::string_view kGroup = "cluster.x-k8s.io";
inline constexpr std::string_view kDeploymentLabel = "cluster.x-k8s.io/deployment-name";
// A MachineSet that shrinks deletes the machines with this annotation first.
inline constexpr std::string_view kDeleteAnnotation = "cluster.x-k8s.io/delete-machine";
inline constexpr std::string_view kOurMark = "stowage";

// --node-group-auto-discovery. An empty part allows anything.
struct Discovery {
  std::string ns;
  std::string cluster;
  Labels labels;

  // Throws InputError.
  static Discovery parse(const std::string& spec);
  bool allows(const json::object& deployment) const;
};

struct Machine {
  enum class Mark : uint8_t { kNone, kOurs, kForeign };

  CloudMachine cloud;
  std::string deployment;  // "namespace/name"
  std::string set;
  std::string version;
  Mark mark = Mark::kNone;

  static Machine from(const json::object& body);
  bool is_deleted() const { return cloud.state == CloudMachine::State::kLeaving; }
};

// "namespace/name"
std::string key_of(const json::object& body);
std::string cluster_of(const json::object& deployment);

// Nothing for a MachineDeployment that is not to be scaled. `diagnostic` is set if that looks like a mistake.
std::optional<CloudGroup> group_of(const json::object& deployment, std::span<const Machine> machines,
                                   std::string& diagnostic);
// From its annotations, laid over the status of its infrastructure template.
Node template_node_of(const json::object& deployment, const json::object& template_status);

// A change to kDeleteAnnotation, which is the only way to choose the machine that a MachineSet deletes.
struct MarkChange {
  std::string machine;
  std::string version;  // that it must still have
  bool is_marked = false;

  friend bool operator==(const MarkChange&, const MarkChange&) = default;
};

struct ScaleDownHold {
  ActionResult outcome;  // kConflict for one that passes by itself
  std::string reason;
};

// Finds what would stop `plan_marks` from deleting a node, before the node is drained. Cluster Autoscaler's
// ScaleDownNodeUpgradeProcessor has the rule for rollouts.
std::optional<ScaleDownBlock> scale_down_block(std::span<const Machine> machines, int replicas);

// The marks to change, in order, so that lowering the replicas by the step deletes no machine but the step's.
std::variant<std::vector<MarkChange>, ScaleDownHold> plan_marks(std::span<const Machine> machines, int replicas,
                                                                const CloudStep& step);

}  // namespace stowage::cloudprovider::clusterapi
