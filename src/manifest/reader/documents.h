#pragma once

#include <string>
#include <string_view>

#include "manifest/reader/object_stream.h"

// The reader of `-f` and of a Scenario's files. It opens lists, and skips what Helm and kubectl print around manifests.
// Every other YAML goes through yamljson::parse_yaml.
namespace stowage::manifest {

// Reads a file, a folder or "-", item by item. What cannot be read becomes an error in `diagnostics`.
void read_documents(const std::string& path, Diagnostics& diagnostics, const yamljson::DocumentSink& sink,
                    const SimilarPodSink& similar_pods = {});
// The same for text in memory, reported under the name `file`.
void read_text(std::string_view text, const std::string& file, Diagnostics& diagnostics,
               const yamljson::DocumentSink& sink, const SimilarPodSink& similar_pods = {});

}  // namespace stowage::manifest
