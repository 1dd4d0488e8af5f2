#pragma once

#include <vector>

#include "workloads/control_plane.h"

namespace stowage::workloads {

// A part of the control plane. It hides the members that it has a use for. They are not virtual, because every
// change to every pod passes through every part.
struct Part {
  void on_pod(const PodChange& /*change*/) {}
  void on_node(const NodeChange& /*change*/) {}
  void on_object(const ObjectChange& /*change*/) {}
  Wakeup wakeup() const { return {}; }
  void reconcile() {}
  void report(std::vector<Blockage>& /*blockages*/) const {}
};

inline constexpr Wakeup kAtOnce{.work = kLongAgo};

inline Wakeup at_once_if(bool has_work) { return has_work ? kAtOnce : Wakeup{}; }

// The element for a table's slot, in a vector that grows on demand.
template <class Value, class Row>
Value& at_slot(std::vector<Value>& values, Id<Row> id, const Value& fill = {}) {
  if (id.index >= values.size()) values.resize(id.index + 1 + values.size() / 2, fill);
  return values[id.index];
}

}  // namespace stowage::workloads
