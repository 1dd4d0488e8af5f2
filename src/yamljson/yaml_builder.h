#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>

#include "yamljson/object_stream.h"
#include "yamljson/yaml_events.h"

namespace stowage::yamljson {

// Builds the values of one YAML document, with its anchors and merge keys, and hands them to the stream. The items
// of a list at the top go one by one.
class YamlBuilder {
 public:
  // Finds what a list says of its items when its kind stands after them.
  using LookAhead = std::function<ItemType()>;

  // `alias_budget` is what the file's aliases may still expand to, in bytes.
  YamlBuilder(YamlEvents& events, ObjectStream& stream, size_t& alias_budget, LookAhead look_ahead)
      : events_(events), stream_(stream), alias_budget_(alias_budget), look_ahead_(std::move(look_ahead)) {}

  // From the first event of the document's value to its last. Throws YamlError.
  void read();

 private:
  class Lines;
  struct Place {
    uint64_t path = 0;  // a hash of the keys that lead here
    int depth = 0;
  };
  struct Anchor {
    json::value value;
    size_t bytes = 0;
    int height = 0;
  };
  // What is being built: the document, or an item of its list.
  struct ResourceArg {
    json::storage_ptr storage;
    std::shared_ptr<Lines> lines;
    size_t alias_bytes = 0;
    size_t values = 0;
  };

  void start_target();
  void stream_items(const json::object* list);
  Place mark(Place parent, std::string_view key, int line) const;
  json::value build(Place place);
  json::value build_mapping(Place place);
  json::value build_sequence(Place place);
  json::value build_scalar() const;
  json::value expand_alias(Place place);
  void spend_on_aliases(size_t bytes);
  std::string read_key(Place place);
  void merge(json::object& mapping, Place place);

  YamlEvents& events_;
  ObjectStream& stream_;
  size_t& alias_budget_;
  LookAhead look_ahead_;
  absl::flat_hash_map<std::string, Anchor> anchors_;
  ResourceArg target_;
  size_t built_bytes_ = 0;
  int deepest_ = 0;
  bool streamed_ = false;
};

}  // namespace stowage::yamljson
