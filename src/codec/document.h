#pragma once

#include <boost/json/object.hpp>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/diagnostics.h"

namespace stowage {

namespace json = boost::json;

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
  Problem problem(std::string field, std::string message, std::string fix = {}) const;
};

// The document may be changed, moved from or kept.
using DocumentSink = std::function<void(Document&)>;

// Reads a file, a folder or "-", item by item. What cannot be read becomes an error in `diagnostics`.
void read_documents(const std::string& path, Diagnostics& diagnostics, const DocumentSink& sink);
// The same for text in memory, reported under the name `file`.
void read_text(std::string_view text, const std::string& file, Diagnostics& diagnostics, const DocumentSink& sink);

// Brings a document to the current version of its API, drops null fields, and checks field names and types against
// the schema. False if it has errors. Unknown fields get a warning and stay.
bool normalize(Document& document, Diagnostics& diagnostics);
// Fills in the API server's defaults for that kind, with canonical quantities. Pod-only defaults (requests from
// limits, host ports under hostNetwork) are left to admission.
void apply_defaults(json::object& body);
// Checks a normalized, defaulted document as the API server would. False if it would be refused.
// An object with a uid has been admitted, and skips the create-only rules.
bool validate(const Document& document, Diagnostics& diagnostics);
// For what a manifest made of the admitted, defaulted object `live`: every rule holds, but for those that `live` broke
// already.
bool validate_edit(const Document& edited, const json::object& live, Diagnostics& diagnostics);

}  // namespace stowage
