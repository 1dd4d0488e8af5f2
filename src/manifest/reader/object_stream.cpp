#include "manifest/reader/object_stream.h"

#include <fmt/core.h>

#include "base/input_limits.h"
#include "base/json_fields.h"
#include "yamljson/yaml_events.h"

namespace stowage::manifest {
namespace {

// The lines of an item of a list that was read whole.
class NestedItemLines : public yamljson::SourceMap {
 public:
  NestedItemLines(std::shared_ptr<const yamljson::SourceMap> list, std::string item)
      : list_(std::move(list)), item_(std::move(item)) {}
  int line_of(std::string_view field) const override { return list_->line_of(fmt::format("{}.{}", item_, field)); }

 private:
  std::shared_ptr<const yamljson::SourceMap> list_;
  std::string item_;
};

bool is_empty_list(const json::object& body) {
  const std::string_view kind = fields::text(body, "kind");
  const json::value* items = body.if_contains("items");
  return items != nullptr ? items->is_null() && kind.ends_with("List") : kind == "List";
}

}  // namespace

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

void ObjectStream::add(json::value& value, const std::shared_ptr<const yamljson::SourceMap>& lines,
                       const ItemType& type) {
  const std::optional<ItemText> text = std::exchange(next_text_, std::nullopt);
  text_template_.reset();
  ++added_;
  if (to_skip_ > 0) {
    --to_skip_;
    return;
  }
  if (text && similar_pods_) cut_template(value, *text, type);
  unwrap(value, lines, type);
}

// A template costs as much as parsing, so it is cut only from the second pod with one prefix.
void ObjectStream::cut_template(const json::value& item, const ItemText& text, const ItemType& type) {
  const json::object* body = item.if_object();
  if (body == nullptr || fields::has(*body, "items") || fields::metadata_text(*body, "uid").empty()) return;
  if (const std::string_view kind = fields::text(*body, "kind"); (kind.empty() ? type.kind : kind) != "Pod") return;
  const std::string_view name = fields::metadata_text(*body, "name");
  const std::string_view prefix = name.substr(0, name.rfind('-'));
  if (prefix == last_prefix_) text_template_ = yamljson::TextTemplate::cut(text.text, text.scalars(), item);
  last_prefix_ = prefix;
}

size_t ObjectStream::find_similar_pod(std::string_view text) {
  return text_template_ ? text_template_->match(text, fillings_) : 0;
}

bool ObjectStream::add_similar_pod() {
  if (!text_template_ || !similar_pods_(*text_template_, fillings_)) return false;
  ++added_;
  ++objects_;
  return true;
}

void ObjectStream::check_limits() {
  if (objects_ > input_limits::kObjectsPerFile) {
    error(0, fmt::format("there are more than {} objects, which is Stowage's limit", input_limits::kObjectsPerFile),
          "leave out the Events, and the kinds that have no pods");
    throw Stop{};
  }
  if (diagnostics_.error_count() >= input_limits::kErrors) {
    diagnostics_.note({.message = fmt::format("reading stops after {} errors", input_limits::kErrors)});
    throw Stop{};
  }
}

void ObjectStream::unwrap(json::value& value, const std::shared_ptr<const yamljson::SourceMap>& lines,
                          const ItemType& type) {
  if (value.is_null()) return;
  if (value.is_array()) return unwrap_items(value.get_array(), "", lines, type);
  if (!value.is_object()) {
    std::string fix = yamljson::fix_for_stray_text(fields::text(value));
    if (fix.empty()) fix = "an object has the fields apiVersion, kind and metadata; a comment starts with #";
    return error(lines->line_of(""), "this is plain text, not a Kubernetes object", std::move(fix));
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
  yamljson::Document document{std::move(body), file_, lines};
  ++objects_;
  sink_(document);
}

void ObjectStream::unwrap_items(json::array& items, std::string_view field,
                                const std::shared_ptr<const yamljson::SourceMap>& lines, const ItemType& type) {
  for (size_t i = 0; i < items.size(); ++i) {
    unwrap(items[i], std::make_shared<NestedItemLines>(lines, fmt::format("{}[{}]", field, i)), type);
  }
}

void ObjectStream::error(int line, std::string message, std::string fix) {
  diagnostics_.error({.file = file_, .line = line, .message = std::move(message), .fix = std::move(fix)});
}

void ObjectStream::note(int line, std::string message) {
  diagnostics_.note({.file = file_, .line = line, .message = std::move(message)});
}

void ObjectStream::warn(int line, std::string message, std::string fix) {
  diagnostics_.warn({.file = file_, .line = line, .message = std::move(message), .fix = std::move(fix)});
}

}  // namespace stowage::manifest
