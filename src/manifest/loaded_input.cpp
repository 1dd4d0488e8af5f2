#include "manifest/loaded_input.h"

#include "base/format.h"

namespace stowage::manifest {

void Provenance::remember(Symbol kind, const ObjectMeta& meta, const yamljson::Document& document) {
  places_[{kind, meta.ns, meta.name}] = {Symbol(document.file), document.lines};
}

Diagnostic Provenance::diagnostic(std::string_view kind, const ObjectMeta& meta, std::string field, std::string message,
                                  std::string fix) const {
  Diagnostic diagnostic{.object = fmt::format("{} {}", kind, meta.key()),
                        .field = std::move(field),
                        .message = std::move(message),
                        .fix = std::move(fix)};
  if (const auto found = places_.find(std::tuple{Symbol(kind), meta.ns, meta.name}); found != places_.end()) {
    diagnostic.file = found->second.file.str();
    if (found->second.lines) diagnostic.line = found->second.lines->line_of(diagnostic.field);
  }
  return diagnostic;
}

}  // namespace stowage::manifest
