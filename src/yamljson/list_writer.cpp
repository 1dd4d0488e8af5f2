#include "yamljson/list_writer.h"

#include <fmt/format.h>

namespace stowage::yamljson {
namespace {

// Each member on its own lines, as it stands in the whole object.
std::string members_text(const json::object& members, bool as_json) {
  std::string text;
  if (!as_json) {
    write_yaml(members, text);
    return text;
  }
  write_json(members, text);
  return text.substr(1, text.size() - std::string_view("{\n}").size());
}

}  // namespace

ListWriter::ListWriter(ListFormat format, const TextSink& sink)
    : ListWriter(format, sink, "items",
                 {{"apiVersion", "v1"}, {"kind", "List"}, {"metadata", json::object{{"resourceVersion", ""}}}}) {}

ListWriter::ListWriter(ListFormat format, const TextSink& sink, std::string_view key, const json::object& others)
    : json_(format == ListFormat::kJson), sink_(sink) {
  json::object before;
  for (const auto& [name, value] : others) (std::string_view(name) < key ? before : after_)[name] = value;
  if (!before.empty()) text_ = members_text(before, json_) + (json_ ? "," : "");
  text_ = json_ ? fmt::format("{{{}\n    \"{}\": [", text_, key) : fmt::format("{}{}:", text_, key);
}

void ListWriter::add(json::object object) {
  constexpr size_t kPieceBytes = size_t{64} << 10;
  const json::value item(std::move(object));
  if (json_) {
    text_ += empty_ ? "\n        " : ",\n        ";
    write_json(item, text_, 8);
  } else {
    if (empty_) text_ += '\n';
    const size_t start = text_.size();
    write_yaml(item, text_, 2);
    text_[start] = '-';
  }
  empty_ = false;
  if (text_.size() < kPieceBytes) return;
  sink_(text_);
  text_.clear();
}

void ListWriter::close() {
  if (json_) text_ += empty_ ? "]" : "\n    ]";
  if (!json_ && empty_) text_ += " []\n";
  if (!after_.empty()) text_ += (json_ ? "," : "") + members_text(after_, json_);
  if (json_) text_ += "\n}\n";
  sink_(text_);
}

}  // namespace stowage::yamljson
