#pragma once

#include <boost/json/object.hpp>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "base/json_fields.h"

namespace stowage::yamljson {

// Where the fields of one document stand in their file. Asked only when there is something to report.
class SourceMap {
 public:
  virtual ~SourceMap() = default;
  // The line of a field such as "spec.containers[0].image" or "metadata.labels[app.kubernetes.io/name]",
  // else of its nearest ancestor that was written.
  virtual int line_of(std::string_view field) const = 0;
};

// One object from the input. The items of a List arrive one by one, each with its apiVersion and kind.
struct Document {
  json::object body;
  std::string file;
  std::shared_ptr<const SourceMap> lines;  // may be null

  // A problem with the file, line and object filled in.
  Diagnostic diagnostic(std::string field, std::string message, std::string fix = {}) const;
};

// The document may be changed, moved from or kept.
using DocumentSink = std::function<void(Document&)>;

// Reads a file, a folder or "-", item by item. What cannot be read becomes an error in `diagnostics`.
void read_documents(const std::string& path, Diagnostics& diagnostics, const DocumentSink& sink);
// The same for text in memory, reported under the name `file`.
void read_text(std::string_view text, const std::string& file, Diagnostics& diagnostics, const DocumentSink& sink);

}  // namespace stowage::yamljson
