#include "apimachinery/patch/patch.h"
#include "apimachinery/status_error.h"
#include "base/json_fields.h"
#include "yamljson/document.h"

namespace stowage::apimachinery::patch {
namespace {

void merge_members(json::object& object, const json::object& changes) {
  for (const json::key_value_pair& change : changes) {
    if (change.value().is_null()) {
      object.erase(change.key());
    } else if (change.value().is_object()) {
      merge_members(fields::ensure(object, change.key()), change.value().get_object());
    } else {
      object[change.key()] = change.value();
    }
  }
}

}  // namespace

void apply_merge_patch(json::object& object, const json::value& changes) {
  if (!changes.is_object()) throw StatusError::bad_request("error decoding patch: a merge patch must be an object");
  merge_members(object, changes.get_object());
}

}  // namespace stowage::apimachinery::patch
