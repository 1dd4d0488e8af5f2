#pragma once

#include "apiserver/request_info.h"
#include "apiserver/selection_predicate.h"

// The handlers of the verbs, as in k8s.io/apiserver/pkg/endpoints/handlers. Each may throw a StatusError.
namespace stowage::apiserver {

// get_list.cpp, watch.cpp
http::Response get_object(const RequestInfo& info);
http::Response list_objects(const RequestInfo& info);
http::Response watch_objects(const RequestInfo& info);
// create_update.cpp
http::Response create_object(RequestInfo& info);
http::Response update_object(RequestInfo& info);
http::Response patch_object(RequestInfo& info);
// delete.cpp
http::Response delete_object(RequestInfo& info);
http::Response delete_collection(RequestInfo& info);
// pod_actions.cpp: bindings, evictions, logs and exec.
http::Response act_on_pod(RequestInfo& info);
// reviews.cpp
bool is_review(const ApiResource& resource);
http::Response review(RequestInfo& info);

// Lists, watches and deletions of a collection share the rest.

SelectionPredicate selection_of(const RequestInfo& info);
std::vector<StoredObjectPtr> selected_objects(const RequestInfo& info, const SelectionPredicate& selection);
// Returns the query's resourceVersion, or zero. Throws a StatusError for one that is yet to come.
uint64_t version_asked_for(const RequestInfo& info);
StatusError expired(uint64_t version, const WatchCache& cache);

}  // namespace stowage::apiserver
