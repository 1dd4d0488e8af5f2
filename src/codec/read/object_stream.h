#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <vector>

#include "codec/document.h"

namespace stowage {

// "spec.containers[0].env" is "spec", "containers", "0", "env".
std::vector<std::string_view> split_field(std::string_view field);

// Memory for one document, freed at once when its last value goes.
json::storage_ptr document_storage(size_t expected_bytes);

// What a list says of the items that do not name their own type: a PodList holds Pods.
struct ItemType {
  std::string api_version;
  std::string kind;

  static ItemType of_list(const json::object& list);
};

// Turns the values that a parser finds into documents: it opens lists, and skips empty values.
class ObjectStream {
 public:
  ObjectStream(std::string file, Diagnostics& diagnostics, const DocumentSink& sink)
      : file_(std::move(file)), diagnostics_(diagnostics), sink_(sink) {}

  // Whether this item of a list needs the list's own type.
  static bool lacks_type(const json::value& item);
  void add(json::value& value, const std::shared_ptr<const SourceMap>& lines, const ItemType& type = {});

  // A second parser may take over a value that the first gave up on. It must not deliver the same items again.
  void start_value() { added_ = 0; }
  void restart_value() { to_skip_ = added_; }

  void error(int line, std::string message, std::string fix);
  void warn(int line, std::string message, std::string fix);

 private:
  void unwrap(json::value& value, const std::shared_ptr<const SourceMap>& lines, const ItemType& type);
  void unwrap_items(json::array& items, std::string_view field, const std::shared_ptr<const SourceMap>& lines,
                    const ItemType& type);

  std::string file_;
  Diagnostics& diagnostics_;
  const DocumentSink& sink_;
  size_t added_ = 0;
  size_t to_skip_ = 0;
};

}  // namespace stowage
