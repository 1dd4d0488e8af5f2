#include "cluster/node_load.h"

#include "model/well_known.h"

namespace stowage {

void NodeLoad::set_room(const Node& node) {
  allocatable = Resources::from(node.allocatable);
  max_pods = node.allocatable.get(known::kPods).value();
}

}  // namespace stowage
