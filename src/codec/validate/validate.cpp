#include "codec/document.h"
#include "codec/schema/fields.h"
#include "codec/schema/types.h"

namespace stowage {

bool validate(const Document& document, Diagnostics& diagnostics) {
  const json::object& body = document.body;
  const schema::Kind* kind =
      schema::kind_in_group(schema::group_of(fields::text(body, "apiVersion")), fields::text(body, "kind"));
  if (kind == nullptr || kind->type == nullptr) return true;
  if (!fields::metadata_text(body, "name").empty() || !fields::metadata_text(body, "generateName").empty()) return true;
  diagnostics.error(document.problem("metadata.name", "Required value: name or generateName is required"));
  return false;
}

}  // namespace stowage
