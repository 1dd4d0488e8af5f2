#include "manifest/input.h"

#include <functional>

#include "manifest/loader.h"
#include "manifest/reader/documents.h"

namespace stowage::manifest {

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
    read_documents(path, diagnostics, take, std::bind_front(&Loader::take_similar_pod, &loader));
    if (is_empty && diagnostics.error_count() == errors) {
      diagnostics.warn({.file = path == "-" ? "stdin" : path, .message = "there is no object in it"});
    }
  }
  return loader.finish();
}

LoadedInput load_text(std::string_view text, const LoadOptions& options, Cluster& cluster, Diagnostics& diagnostics) {
  Loader loader(cluster, options, diagnostics);
  read_text(text, "input.yaml", diagnostics, std::bind_front(&Loader::take, &loader),
            std::bind_front(&Loader::take_similar_pod, &loader));
  return loader.finish();
}

}  // namespace stowage::manifest
