#pragma once

#include "apiserver/request_info.h"
#include "apiserver/selection_predicate.h"

// What lists, watches and deletions of a collection share.
namespace stowage::apiserver {

SelectionPredicate selection_of(const RequestInfo& call);
// As they are now.
std::vector<StoredObjectPtr> selected_entries(const RequestInfo& call, const SelectionPredicate& selection);
// The query's resourceVersion, or zero. Throws a StatusError for one that is yet to come.
uint64_t version_asked_for(const RequestInfo& call);
StatusError expired(uint64_t version, const WatchCache& cache);

}  // namespace stowage::apiserver
