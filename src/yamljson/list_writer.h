#pragma once

#include <functional>
#include <string>

#include "yamljson/document.h"
#include "yamljson/json_writer.h"
#include "yamljson/yaml_writer.h"

namespace stowage::yamljson {

enum class ListFormat : uint8_t { kJson, kYaml };

// Takes the text piece by piece.
using TextSink = std::function<void(std::string_view)>;

// Writes an object with one long array, without ever holding more than a few of its items.
class ListWriter {
 public:
  // A List, as kubectl prints one.
  ListWriter(ListFormat format, const TextSink& sink);
  // The array is the member `key`, a plain word, and `others` has the rest.
  ListWriter(ListFormat format, const TextSink& sink, std::string_view key, const json::object& others);

  void add(json::object object);
  void close();

 private:
  bool json_;
  const TextSink& sink_;
  std::string text_;
  json::object after_;  // the members that follow the array
  bool empty_ = true;
};

}  // namespace stowage::yamljson
