#pragma once

#include "cloudprovider/cloud_client.h"

namespace stowage {

// A letter for each machine, which are m0, m1 and so on: Running, Starting, Failed, Leaving with its node still there,
// or registered and Unseen by us.
inline cloudprovider::CloudGroup mock_group(int target, std::string_view machines) {
  cloudprovider::CloudGroup group{.id = "workers", .max_nodes = 9, .target = target};
  for (uint32_t index = 0; const char letter : machines) {
    const std::string name = "m" + std::to_string(index);
    cloudprovider::CloudMachine& machine =
        group.machines.emplace_back(cloudprovider::CloudMachine{name, "mock://" + name});
    if (letter == 'R' || letter == 'L') machine.node = {index, 1};
    if (letter == 'U') machine.node_name = name;
    if (letter == 'F') machine.state = cloudprovider::CloudMachine::State::kFailed;
    if (letter == 'L') machine.state = cloudprovider::CloudMachine::State::kLeaving;
    ++index;
  }
  return group;
}

}  // namespace stowage
