#pragma once

#include "apiserver/request_info.h"
#include "apiserver/selection_predicate.h"

// The handlers of the verbs, as in k8s.io/apiserver/pkg/endpoints/handlers. Each may throw a StatusError.
namespace stowage::apiserver {

// get_list.cpp, watch.cpp
http::Response get_object(const RequestInfo& call);
http::Response list_objects(const RequestInfo& call);
http::Response watch_objects(const RequestInfo& call);
// create_update.cpp
http::Response create_object(RequestInfo& call);
http::Response update_object(RequestInfo& call);
http::Response patch_object(RequestInfo& call);
// delete.cpp
http::Response delete_object(RequestInfo& call);
http::Response delete_collection(RequestInfo& call);
// pod_actions.cpp: bindings, evictions, logs and exec.
http::Response act_on_pod(RequestInfo& call);
// reviews.cpp
bool is_review(const ApiResource& resource);
http::Response review(RequestInfo& call);

// Lists, watches and deletions of a collection share the rest.

SelectionPredicate selection_of(const RequestInfo& call);
// As they are now.
std::vector<StoredObjectPtr> selected_entries(const RequestInfo& call, const SelectionPredicate& selection);
// The query's resourceVersion, or zero. Throws a StatusError for one that is yet to come.
uint64_t version_asked_for(const RequestInfo& call);
StatusError expired(uint64_t version, const WatchCache& cache);

}  // namespace stowage::apiserver
