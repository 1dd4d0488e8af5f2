#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/meta.h"
#include "model/resources.h"
#include "model/taint.h"

namespace stowage {

inline const Symbol kKarpenterPoolLabel{"karpenter.sh/nodepool"};
inline const Symbol kCapacityTypeLabel{"karpenter.sh/capacity-type"};

enum class Readiness : uint8_t { kReady, kNotReady, kUnknown };  // the Ready condition: True, False, Unknown

struct NodeImage {
  Symbol name;  // one entry for each name of an image
  int64_t size_bytes = 0;
};

struct Node {
  ObjectMeta meta;
  bool unschedulable = false;
  std::vector<Taint> taints;
  std::string provider_id;
  ResourceList capacity;
  ResourceList allocatable;
  std::shared_ptr<const std::vector<NodeImage>> images;  // null: none
  Readiness readiness = Readiness::kReady;
  Instant readiness_changed = kNever;  // never: as it has been since its creation
  // Simulation only: its machine is off. Kubernetes learns of that later, through `readiness`, so no decision reads it.
  bool is_stopped = false;
  // Live only: the pool that the provider has it in, whatever its labels say. Empty for none.
  std::optional<Symbol> provided_pool;

  bool is_ready() const { return readiness == Readiness::kReady; }
  bool is_up() const { return is_ready() && !is_stopped; }
  bool has_taint(Symbol key) const;
  // Replaces the taint with the same key and effect, if there is one.
  void set_taint(const Taint& taint);
  // These read the current label, else its beta forerunner, and are empty without either.
  Symbol zone() const;
  Symbol region() const;
  Symbol instance_type() const;
  // Its provided pool, else from the first of the pool labels that the node carries.
  Symbol pool_name() const;
  bool is_spot() const;
};

// The annotations by which Stowage knows its own cordon and taints in a cluster that it shares with others.

inline const Symbol kOwnCordonAnnotation{"stowage.dev/cordoned"};  // "true"
inline const Symbol kOwnTaintsAnnotation{"stowage.dev/taints"};    // KEY[,KEY]

// An annotation counts only while the node has the cordon or the taint that it names.
bool has_own_cordon(const Node& node);
std::vector<Symbol> own_taint_keys(const Node& node);
bool has_own_taint(const Node& node, Symbol key);

}  // namespace stowage
