#pragma once

#include "base/input_text.h"
#include "yamljson/object_stream.h"

namespace stowage::yamljson {

// Reads the YAML documents from the offset `begin` on. A fault in one document does not stop the next.
void read_yaml_documents(InputText& input, size_t begin, ObjectStream& stream);

}  // namespace stowage::yamljson
