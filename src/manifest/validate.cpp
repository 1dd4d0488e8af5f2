#include "manifest/validate.h"

#include <algorithm>

#include "apimachinery/schema/schema.h"
#include "apimachinery/validation/validate.h"
#include "codec/decode/custom/kinds.h"

namespace stowage::manifest {

bool validate(const yamljson::Document& document, Diagnostics& diagnostics) {
  const json::object& body = document.body;
  return apimachinery::schema::find_kind(fields::text(body, "apiVersion"), fields::text(body, "kind")) != nullptr
             ? apimachinery::validation::validate(document, diagnostics)
             : codec::check_custom_kind(document, diagnostics);
}

bool validate_edit(const yamljson::Document& edited, const json::object& live, Diagnostics& diagnostics) {
  if (!validate(edited, diagnostics)) return false;
  const auto problems_as_new = [](yamljson::Document document) {
    fields::ensure(document.body, "metadata").erase("uid");
    Diagnostics found;
    validate(document, found);
    return found.all();
  };
  const std::vector<Diagnostic> old = problems_as_new({live});
  const int errors_before = diagnostics.error_count();
  for (const Diagnostic& diagnostic : problems_as_new(edited)) {
    const auto same = [&](const Diagnostic& other) {
      return other.field == diagnostic.field && other.message == diagnostic.message;
    };
    if (std::any_of(old.begin(), old.end(), same)) continue;
    if (diagnostic.severity == Severity::kError) diagnostics.error(diagnostic);
    if (diagnostic.severity == Severity::kWarning) diagnostics.warn(diagnostic);
  }
  return diagnostics.error_count() == errors_before;
}

}  // namespace stowage::manifest
