#pragma once

#include <boost/json/value.hpp>

// Each changes `object` in place, and may leave it half changed when it throws a StatusError.
namespace stowage::apimachinery::patch {

// RFC 6902.
void apply_json_patch(boost::json::object& object, const boost::json::value& operations);
// RFC 7386.
void apply_merge_patch(boost::json::object& object, const boost::json::value& changes);
// For a built-in kind, which the object's apiVersion and kind name. With the directives $patch, $retainKeys,
// $setElementOrder and $deleteFromPrimitiveList.
void apply_strategic_patch(boost::json::object& object, const boost::json::value& changes);

}  // namespace stowage::apimachinery::patch
