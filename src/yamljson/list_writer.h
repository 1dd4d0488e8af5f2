#pragma once

#include <string>

#include "yamljson/document.h"
#include "yamljson/json_writer.h"
#include "yamljson/yaml_writer.h"

namespace stowage::yamljson {

enum class ListFormat : uint8_t { kJson, kYaml };

// Takes the text piece by piece.
using TextSink = std::function<void(std::string_view)>;

// Writes a List as kubectl prints one, without ever holding more than a few of its items.
class ListWriter {
 public:
  ListWriter(ListFormat format, const TextSink& sink) : json_(format == ListFormat::kJson), sink_(sink) {
    text_ = json_ ? "{\n    \"apiVersion\": \"v1\",\n    \"items\": [" : "apiVersion: v1\nitems:";
  }

  void add(json::object object) {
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

  void close() {
    if (json_) {
      text_ += empty_ ? "" : "\n    ";
      text_ += "],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n";
    } else {
      text_ += empty_ ? " []\n" : "";
      text_ += "kind: List\nmetadata:\n  resourceVersion: \"\"\n";
    }
    sink_(text_);
  }

 private:
  bool json_;
  const TextSink& sink_;
  std::string text_;
  bool empty_ = true;
};

}  // namespace stowage::yamljson
