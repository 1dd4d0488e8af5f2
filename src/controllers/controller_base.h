#pragma once

#include <vector>

#include "controllers/controller_manager.h"

namespace stowage::controllers {

// A part of the control plane. It hides the members that it has a use for. They are not virtual, because every
// change to every pod passes through every part.
struct ControllerBase {
  void on_pod(const PodChange& /*change*/) {}
  void on_node(const NodeChange& /*change*/) {}
  void on_object(const ObjectChange& /*change*/) {}
  Requeue requeue() const { return {}; }
  void reconcile() {}
  void report(std::vector<BlockedWork>& /*blockages*/) const {}
};

inline constexpr Requeue kAtOnce{.work = kInfinitePast};

inline Requeue at_once_if(bool has_work) { return has_work ? kAtOnce : Requeue{}; }

// The element for a table's slot, in a vector that grows on demand.
template <class Value, class Row>
Value& at_slot(std::vector<Value>& values, Id<Row> id, const Value& fill = {}) {
  if (id.index >= values.size()) values.resize(id.index + 1 + values.size() / 2, fill);
  return values[id.index];
}

}  // namespace stowage::controllers
