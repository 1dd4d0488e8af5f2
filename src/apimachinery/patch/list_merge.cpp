#include "apimachinery/patch/list_merge.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "base/check.h"
#include "base/json_fields.h"

namespace stowage::apimachinery::patch {
namespace {

using KeyPositions = absl::flat_hash_map<std::string, size_t>;

KeyPositions first_positions(const ItemKeys& keys) {
  KeyPositions positions;
  for (size_t i = 0; i < keys.size(); ++i) positions.emplace(keys[i], i);
  return positions;
}

// The items that `wanted` names take its order, and the others that of `original`. One of the others goes first only
// where `original` has it ahead of the next named item. It follows normalizeElementOrder and mergeSortedSlice.
void put_in_order(json::array& items, const ItemKeys& keys, const KeyPositions& wanted, const KeyPositions& original) {
  std::vector<std::pair<size_t, size_t>> named;  // the position to sort by, and the present one
  std::vector<std::pair<size_t, size_t>> others;
  for (size_t i = 0; i < items.size(); ++i) {
    if (wanted.contains(keys[i])) {
      named.emplace_back(wanted.at(keys[i]), i);
    } else {
      others.emplace_back(original.contains(keys[i]) ? original.at(keys[i]) : i, i);
    }
  }
  absl::c_sort(named);
  absl::c_sort(others);
  json::array ordered(items.storage());
  auto other = others.begin();
  for (const auto& [position, index] : named) {
    const size_t was = original.contains(keys[index]) ? original.at(keys[index]) : 0;
    for (; other != others.end() && other->first < was; ++other) ordered.push_back(std::move(items[other->second]));
    ordered.push_back(std::move(items[index]));
  }
  for (; other != others.end(); ++other) ordered.push_back(std::move(items[other->second]));
  items = std::move(ordered);
}

}  // namespace

void merge_list(json::array& items, ItemKeys keys, const ListPatch& patch,
                const std::function<void(size_t change, json::value& item)>& merge) {
  STOWAGE_CHECK(keys.size() == items.size());
  const size_t original_size = items.size();
  const KeyPositions deleted = first_positions(patch.deleted);
  json::array kept(items.storage());
  for (size_t i = 0; i < items.size(); ++i) {
    if (!deleted.contains(keys[i])) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
  std::erase_if(keys, [&](const std::string& key) { return deleted.contains(key); });

  KeyPositions original = first_positions(keys);
  KeyPositions present = original;
  for (size_t i = 0; i < patch.changed.size(); ++i) {
    const auto [at, is_new] = present.emplace(patch.changed[i], items.size());
    if (is_new) {
      // mergePatchAndSetOrder sorts by a slice that the merge has edited in place, so each deletion lets one new item
      // count as the last of the original list.
      if (patch.order && items.size() < original_size) original.insert(*at);
      keys.push_back(at->first);
      items.emplace_back(nullptr);
    }
    merge(i, items[at->second]);
  }
  put_in_order(items, keys, first_positions(patch.order.value_or(patch.changed)), original);
}

}  // namespace stowage::apimachinery::patch
