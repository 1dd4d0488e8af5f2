#pragma once

#include "codec/read/input_text.h"
#include "codec/read/object_stream.h"

namespace stowage {

// Reads the YAML documents from the offset `begin` on. A fault in one document does not stop the next.
void read_yaml_documents(InputText& input, size_t begin, ObjectStream& stream);

}  // namespace stowage
