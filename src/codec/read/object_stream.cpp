#include "codec/read/object_stream.h"

#include <fmt/core.h>
#include <boost/json/monotonic_resource.hpp>

#include "codec/schema/fields.h"

namespace stowage {
namespace {

// The lines of an item of a list that was read whole.
class NestedItemLines : public SourceMap {
 public:
  NestedItemLines(std::shared_ptr<const SourceMap> list, std::string item)
      : list_(std::move(list)), item_(std::move(item)) {}
  int line_of(std::string_view field) const override { return list_->line_of(fmt::format("{}.{}", item_, field)); }

 private:
  std::shared_ptr<const SourceMap> list_;
  std::string item_;
};

bool is_empty_list(const json::object& body) {
  const std::string_view kind = fields::text(body, "kind");
  const json::value* items = body.if_contains("items");
  return items != nullptr ? items->is_null() && kind.ends_with("List") : kind == "List";
}

}  // namespace

std::vector<std::string_view> split_field(std::string_view field) {
  std::vector<std::string_view> parts;
  while (!field.empty()) {
    const bool bracketed = field[0] == '[';
    if (bracketed || field[0] == '.') field.remove_prefix(1);
    const std::string_view part = field.substr(0, field.find_first_of(bracketed ? "]" : ".["));
    if (!part.empty()) parts.push_back(part);
    field.remove_prefix(std::min(field.size(), part.size() + (bracketed ? 1 : 0)));
  }
  return parts;
}

json::storage_ptr document_storage(size_t expected_bytes) {
  return json::make_shared_resource<json::monotonic_resource>(expected_bytes);
}

ItemType ItemType::of_list(const json::object& list) {
  std::string_view kind = fields::text(list, "kind");
  if (kind == "List") return {};
  if (kind.ends_with("List")) kind.remove_suffix(4);
  return {std::string(fields::text(list, "apiVersion")), std::string(kind)};
}

bool ObjectStream::lacks_type(const json::value& item) {
  const json::object* body = item.if_object();
  return body != nullptr && (fields::text(*body, "kind").empty() || fields::text(*body, "apiVersion").empty());
}

void ObjectStream::add(json::value& value, const std::shared_ptr<const SourceMap>& lines, const ItemType& type) {
  ++added_;
  if (to_skip_ > 0) {
    --to_skip_;
    return;
  }
  unwrap(value, lines, type);
}

void ObjectStream::unwrap(json::value& value, const std::shared_ptr<const SourceMap>& lines, const ItemType& type) {
  if (value.is_null()) return;
  if (value.is_array()) return unwrap_items(value.get_array(), "", lines, type);
  if (!value.is_object()) {
    return error(lines->line_of(""), "this is plain text, not a Kubernetes object",
                 "an object has the fields apiVersion, kind and metadata; a comment starts with #");
  }
  json::object& body = value.get_object();
  if (body.empty() || is_empty_list(body)) return;
  // As for kubectl, whatever has items is a list.
  if (json::array* items = fields::array(body, "items")) {
    return unwrap_items(*items, "items", lines, ItemType::of_list(body));
  }
  if (!type.kind.empty()) {
    if (fields::text(body, "apiVersion").empty()) body["apiVersion"] = type.api_version;
    if (fields::text(body, "kind").empty()) body["kind"] = type.kind;
  }
  Document document{std::move(body), file_, lines};
  sink_(document);
}

void ObjectStream::unwrap_items(json::array& items, std::string_view field,
                                const std::shared_ptr<const SourceMap>& lines, const ItemType& type) {
  for (size_t i = 0; i < items.size(); ++i) {
    unwrap(items[i], std::make_shared<NestedItemLines>(lines, fmt::format("{}[{}]", field, i)), type);
  }
}

void ObjectStream::error(int line, std::string message, std::string fix) {
  diagnostics_.error({.file = file_, .line = line, .message = std::move(message), .fix = std::move(fix)});
}

void ObjectStream::warn(int line, std::string message, std::string fix) {
  diagnostics_.warn({.file = file_, .line = line, .message = std::move(message), .fix = std::move(fix)});
}

}  // namespace stowage
