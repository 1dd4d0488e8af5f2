#pragma once

#include "apiserver/status.h"
#include "apiserver/store.h"
#include "base/time.h"

// The fields that Kubernetes assigns on a write, kind by kind, as its registry strategies do in PrepareForCreate and
// PrepareForUpdate.
namespace stowage::apiserver {

// `body` has its defaults, name and uid, and `old` is null for a new object. Throws a StatusError.
void assign_fields(json::object& body, const json::object* old, const ApiResource& resource, Store& store, Instant now);
// Sets or raises metadata.generation, for the kinds that have one.
void count_generation(json::object& body, const json::object* old, const ApiResource& resource);

}  // namespace stowage::apiserver
