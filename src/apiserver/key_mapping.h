#pragma once

#include <optional>
#include <vector>

#include "apiserver/stored_object.h"
#include "state/cluster.h"

// Maps the store's keys to the cluster's rows and back.
namespace stowage::apiserver {

// Nothing when the engine has no such object, or only stands in for it.
std::optional<ObjectId> find_row(const Cluster& cluster, const ObjectKey& key);
ObjectKey key_of_row(const Cluster& cluster, const ObjectId& row);
std::vector<ObjectId> all_rows(const Cluster& cluster);

}  // namespace stowage::apiserver
