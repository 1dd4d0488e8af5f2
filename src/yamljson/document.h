#pragma once

#include <boost/json/object.hpp>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/json_fields.h"

namespace stowage::yamljson {

// Maps the fields of one document to the lines of its file. It is asked only when there is something to report.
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

  // A diagnostic with the file, line and object filled in.
  Diagnostic diagnostic(std::string field, std::string message, std::string fix = {}) const;
};

// Thrown for text that cannot be read as YAML. It ends the reading of one document.
struct YamlError {
  int line = 0;
  std::string message;
  std::string fix;
};

// The document may be changed, moved from or kept.
using DocumentSink = std::function<void(Document&)>;

// Splits "spec.containers[0].env" into "spec", "containers", "0", "env".
std::vector<std::string_view> split_field(std::string_view field);

// Memory for one document, freed at once when its last value goes.
json::storage_ptr document_storage(size_t expected_bytes);

}  // namespace stowage::yamljson
