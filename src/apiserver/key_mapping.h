#pragma once

#include <variant>

#include "apiserver/stored_object.h"
#include "state/cluster.h"

// Between the keys of the store and the rows of the engine.
namespace stowage::apiserver {

template <class... Rows>
std::variant<PodId, NodeId, Id<Rows>...> any_row_of(KindList<Rows...>);
using AnyRow = decltype(any_row_of(ObjectKinds{}));

// Nothing when the engine has no such object, or only stands in for it.
std::optional<AnyRow> find_row(const Cluster& cluster, const ObjectKey& key);
ObjectKey key_of_row(const Cluster& cluster, const AnyRow& row);
std::vector<AnyRow> all_rows(const Cluster& cluster);

}  // namespace stowage::apiserver
