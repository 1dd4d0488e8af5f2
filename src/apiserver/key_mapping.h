#pragma once

#include <optional>
#include <vector>

#include "apiserver/stored_object.h"
#include "state/cluster.h"

// Maps the store's keys to the cluster's rows and back.
namespace stowage::apiserver {

using AnyRow = ObjectId;

// Nothing when the engine has no such object, or only stands in for it.
std::optional<AnyRow> find_row(const Cluster& cluster, const ObjectKey& key);
ObjectKey key_of_row(const Cluster& cluster, const AnyRow& row);
std::vector<AnyRow> all_rows(const Cluster& cluster);

}  // namespace stowage::apiserver
