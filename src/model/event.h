#pragma once

#include <string>

#include "base/symbol.h"
#include "base/time.h"

namespace stowage {

// The involvedObject of an event. It holds names, since events outlive their objects.
struct ObjectRef {
  Symbol kind;
  Symbol ns;
  std::string name;
  friend bool operator==(const ObjectRef&, const ObjectRef&) = default;
};

struct Event {
  ObjectRef about;
  Symbol reason;
  std::string message;
  Symbol component;  // "default-scheduler", "cluster-autoscaler", "kubelet", ...
  bool warning = false;
  // The log sets these three.
  Instant first = kNever;
  Instant last = kNever;
  int count = 1;
};

}  // namespace stowage
