#pragma once

#include <boost/json/value.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace stowage::apimachinery::patch {

// One string for each item of a list. Items with the same string stand for each other.
using ItemKeys = std::vector<std::string>;

struct ListPatch {
  ItemKeys changed;  // those that the list lacks are added
  ItemKeys deleted;
  std::optional<ItemKeys> order;  // the patch's $setElementOrder
};

// Merges a patch into a list whose items have the keys `keys`, and orders the result as the API server does. `merge` is
// called with each index of `patch.changed` and its item, which is null if it has just been added.
void merge_list(boost::json::array& items, ItemKeys keys, const ListPatch& patch,
                const std::function<void(size_t change, boost::json::value& item)>& merge);

}  // namespace stowage::apimachinery::patch
