#pragma once

#include <memory>

#include "base/input_text.h"
#include "manifest/reader/object_stream.h"

namespace stowage::manifest {

// Reads JSON values from the offset `begin` on, for as long as the text is JSON. Returns the offset from which it must
// be read as YAML, which is the text's size when nothing is left.
size_t read_json_values(const std::shared_ptr<InputText>& input, size_t begin, ObjectStream& stream);

}  // namespace stowage::manifest
