#include "manifest/input.h"

#include <functional>

#include "base/format.h"
#include "manifest/loader.h"
#include "manifest/reader/documents.h"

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

LoadedInput load_input(const std::vector<std::string>& paths, const LoadOptions& options, Cluster& cluster,
                       Diagnostics& diagnostics) {
  Loader loader(cluster, options, diagnostics);
  const size_t own_paths = options.manifests.compared != nullptr ? options.manifests.compared->own_paths : 0;
  size_t paths_left = paths.size();
  for (const std::string& path : paths) {
    if (paths_left-- == own_paths) loader.begin_own_paths();
    const int errors = diagnostics.error_count();
    bool is_empty = true;
    const yamljson::DocumentSink take = [&](yamljson::Document& document) {
      is_empty = false;
      loader.take(document);
    };
    read_documents(path, diagnostics, take, std::bind_front(&Loader::take_sibling, &loader));
    if (is_empty && diagnostics.error_count() == errors) {
      diagnostics.warn({.file = path == "-" ? "stdin" : path, .message = "there is no object in it"});
    }
  }
  return loader.finish();
}

LoadedInput load_text(std::string_view text, const LoadOptions& options, Cluster& cluster, Diagnostics& diagnostics) {
  Loader loader(cluster, options, diagnostics);
  read_text(text, "input.yaml", diagnostics, std::bind_front(&Loader::take, &loader),
            std::bind_front(&Loader::take_sibling, &loader));
  return loader.finish();
}

}  // namespace stowage::manifest
