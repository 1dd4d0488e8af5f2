#include "state/node_info.h"

#include "model/well_known.h"

namespace stowage {

void NodeInfo::set_allocatable(const Node& node) {
  allocatable = Resources::from(node.allocatable);
  max_pods = node.allocatable.get(known::kPods).value();
}

}  // namespace stowage
