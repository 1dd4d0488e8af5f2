#pragma once

#include <span>
#include <vector>

#include "kubeclient/api.h"

namespace stowage::live {

// A kind that a snapshot takes where it is installed: to simulate it, or to warn that it is not simulated.
struct AddOn {
  std::vector<std::string_view> api_versions;  // the first that is served is read
  std::string_view kind;
  std::string_view plural;
  // Leaves what a simulation reads, since the rest may hold secrets. False: the object has no bearing on one.
  bool (*trim)(json::object& body);
};

std::span<const AddOn> add_ons();

}  // namespace stowage::live
