#pragma once

#include <string_view>

#include "yamljson/document.h"

namespace stowage::yamljson {

// Reads plain YAML or JSON that holds one document, with kubectl's YAML 1.1 rules. Null if it holds none. Throws
// YamlError. Manifests, which may come with the noise of Helm and kubectl, go through manifest/reader/ instead.
json::value parse_yaml(std::string_view text);

}  // namespace stowage::yamljson
