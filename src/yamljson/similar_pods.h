#pragma once

#include <functional>
#include <span>

#include "yamljson/document.h"
#include "yamljson/text_template.h"

// In a dump, the pods of a workload follow each other and differ in a few values. Such siblings need not be parsed.
namespace stowage::yamljson {

// Is offered an item of a list as its differences from the last document that was delivered, from which the stencil
// was cut. If it declines, the item is parsed and delivered like any other.
using SimilarPodSink = std::function<bool(const TextTemplate&, std::span<const TextTemplate::Filling>)>;

void read_documents(const std::string& path, Diagnostics& diagnostics, const DocumentSink& sink,
                    const SimilarPodSink& siblings);
void read_text(std::string_view text, const std::string& file, Diagnostics& diagnostics, const DocumentSink& sink,
               const SimilarPodSink& siblings);

}  // namespace stowage::yamljson
