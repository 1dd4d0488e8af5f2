#pragma once

#include "apiserver/call.h"
#include "apiserver/selection.h"

// What lists, watches and deletions of a collection share.
namespace stowage::api {

Selection selection_of(const Call& call);
// As they are now.
std::vector<EntryPtr> selected_entries(const Call& call, const Selection& selection);
// The query's resourceVersion, or zero. Throws a Refusal for one that is yet to come.
uint64_t version_asked_for(const Call& call);
Refusal expired(uint64_t version, const Shelf& shelf);

}  // namespace stowage::api
