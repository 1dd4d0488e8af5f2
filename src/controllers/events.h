#pragma once

#include <string>
#include <string_view>

#include "state/cluster.h"

namespace stowage::controllers {

// A component of Kubernetes, as the source of events.
class EventSource {
 public:
  constexpr explicit EventSource(std::string_view component) : component_(component) {}
  // The controller of that kind of workload.
  static EventSource of(const Workload& workload);

  void normal(Cluster& cluster, ObjectRef about, std::string_view reason, std::string message) const {
    cluster.record({std::move(about), Symbol(reason), std::move(message), Symbol(component_)});
  }
  void warning(Cluster& cluster, ObjectRef about, std::string_view reason, std::string message) const {
    cluster.record({std::move(about), Symbol(reason), std::move(message), Symbol(component_), true});
  }

 private:
  std::string_view component_;
};

inline constexpr EventSource kKubelet{"kubelet"};
inline constexpr EventSource kNodeController{"node-controller"};

// An event about a workload, from its own controller.
void record_event(Cluster& cluster, const Workload& workload, std::string_view reason, std::string message);
void record_warning(Cluster& cluster, const Workload& workload, std::string_view reason, std::string message);

}  // namespace stowage::controllers
