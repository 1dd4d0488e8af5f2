#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace stowage {

// A stable sort that works out each key once, for keys that lie behind pointers.
template <class Item, class KeyOf, class Less = std::less<>>
void sort_by_key(std::vector<Item>& items, KeyOf&& key_of, Less less = {}) {
  std::vector<std::pair<std::invoke_result_t<KeyOf, const Item&>, Item>> keyed;
  keyed.reserve(items.size());
  for (Item& item : items) {
    auto key = key_of(item);
    keyed.emplace_back(std::move(key), std::move(item));
  }
  std::stable_sort(keyed.begin(), keyed.end(), [&](const auto& a, const auto& b) { return less(a.first, b.first); });
  for (size_t i = 0; i < items.size(); ++i) items[i] = std::move(keyed[i].second);
}

}  // namespace stowage
