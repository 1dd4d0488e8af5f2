#pragma once

#include <boost/json/object.hpp>

#include <string_view>

#include "apimachinery/resources.h"
#include "base/time.h"

// Tracks who wrote which field, in metadata.managedFields.
namespace stowage::apimachinery::patch {

struct Writer {
  std::string_view manager;
  std::string_view subresource;  // "", "status" or "scale"; for "scale" too the objects given are the whole ones
  Instant now;
};

// For a create (`old` is null), an update or a patch: gives the writer the fields that it changed, in the managedFields
// of `updated`. They start from those that `updated` brings, else from those of `old`. Where the resource has a status
// subresource, only a writer of that one gets status fields.
void record_update(const boost::json::object* old, boost::json::object& updated, const ApiResource& resource,
                   const Writer& writer);

// Server-side apply: the object, with its managedFields, that `config` makes of `live`, which is null if there is none.
// `config` is as the client sent it. The result still needs prune_and_coerce and fill_defaults, but not record_update.
// Throws a StatusError: 409 with its causes for a conflict, and others for an unknown field or a wrong type.
boost::json::object server_side_apply(const boost::json::object* live, const boost::json::object& config,
                                      const ApiResource& resource, const Writer& writer, bool force);

}  // namespace stowage::apimachinery::patch
