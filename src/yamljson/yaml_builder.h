#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>

#include "yamljson/document.h"
#include "yamljson/yaml_events.h"

namespace stowage::yamljson {

// Builds the values of one YAML document from its events, with its anchors and merge keys.
class YamlBuilder {
 public:
  struct Built {
    json::value value;
    std::shared_ptr<const SourceMap> lines;
  };

  // `alias_budget` is what the input's aliases may still expand to, in bytes. It starts at `alias_budget_for`.
  YamlBuilder(YamlEvents& events, size_t& alias_budget) : events_(events), alias_budget_(alias_budget) {}
  virtual ~YamlBuilder() = default;
  static size_t alias_budget_for(std::string_view text);

  // Moves from the first event of a value to its last. The value has memory, lines and limits of its own. `depth` is
  // zero for the whole document. Throws YamlError.
  Built build_object(int depth);

 protected:
  virtual void warn(int /*line*/, const std::string& /*message*/, const std::string& /*fix*/) {}
  // Called at the start of a top-level sequence `items`, with the members before it. An override may read the sequence
  // itself and return true, and then the sequence is left out of the document.
  virtual bool stream_items(const json::object& /*list*/) { return false; }
  YamlEvents& events() const { return events_; }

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
  // The state of one call of build_object.
  struct ObjectState {
    json::storage_ptr storage;
    std::shared_ptr<Lines> lines;
    size_t alias_bytes = 0;
    size_t values = 0;
  };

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
  size_t& alias_budget_;
  absl::flat_hash_map<std::string, Anchor> anchors_;
  ObjectState object_;
  size_t built_bytes_ = 0;
  int deepest_ = 0;
};

}  // namespace stowage::yamljson
