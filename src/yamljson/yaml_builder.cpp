#include "yamljson/yaml_builder.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/input_limits.h"
#include "base/json_fields.h"
#include "base/random.h"
#include "yamljson/yaml_scalar.h"

namespace stowage::yamljson {

// Keeps a hash of each field's path in place of its text.
class YamlBuilder::Lines : public SourceMap {
 public:
  explicit Lines(int first_line) : first_line_(first_line) { lines_.reserve(64); }

  void add(uint64_t path, int line) { lines_.emplace_back(path, line); }
  // Of a repeated key the last one counts. Zero if it was not written.
  int find(uint64_t path) const {
    // Each step of a long Scenario asks for its line.
    constexpr size_t kMaxSearched = 1024;
    if (lines_.size() > kMaxSearched) {
      if (index_.empty()) index_.insert(lines_.rbegin(), lines_.rend());
      const auto indexed = index_.find(path);
      return indexed != index_.end() ? indexed->second : 0;
    }
    const auto found = std::find_if(lines_.rbegin(), lines_.rend(), [&](const auto& at) { return at.first == path; });
    return found != lines_.rend() ? found->second : 0;
  }

  int line_of(std::string_view field) const override {
    int nearest = first_line_;
    uint64_t path = 0;
    for (const std::string_view part : split_field(field)) {
      path = stable_hash(part, path);
      if (const int line = find(path)) nearest = line;
    }
    return nearest;
  }

 private:
  int first_line_;
  std::vector<std::pair<uint64_t, int>> lines_;
  mutable absl::flat_hash_map<uint64_t, int> index_;
};

size_t YamlBuilder::alias_budget_for(std::string_view text) {
  return input_limits::kAliasBytesPerObject + input_limits::kAliasBytesPerInputByte * text.size();
}

YamlBuilder::Built YamlBuilder::build_object(int depth) {
  events_.start_object();
  ObjectState outer = std::exchange(object_, {document_storage(4096), std::make_shared<Lines>(events_.line())});
  Built built{build({.depth = depth}), object_.lines};
  object_ = std::move(outer);
  return built;
}

YamlBuilder::Place YamlBuilder::mark(Place parent, std::string_view key, int line) const {
  const Place place{stable_hash(key, parent.path), parent.depth + 1};
  object_.lines->add(place.path, line);
  return place;
}

json::value YamlBuilder::build(Place place) {
  if (events_.type() == YAML_ALIAS_EVENT) return expand_alias(place);
  if (place.depth > input_limits::kNesting) events_.fail_too_deep();
  if (++object_.values > input_limits::kYamlValuesPerObject) {
    throw YamlError{object_.lines->line_of(""),
                    fmt::format("this object holds more than {} values, which is Stowage's limit",
                                input_limits::kYamlValuesPerObject),
                    std::string(kTooLargeFix)};
  }
  const std::string anchor(events_.anchor());
  const size_t bytes_before = built_bytes_;
  const int deepest_before = std::exchange(deepest_, place.depth);
  json::value value = events_.type() == YAML_SCALAR_EVENT          ? build_scalar()
                      : events_.type() == YAML_MAPPING_START_EVENT ? build_mapping(place)
                                                                   : build_sequence(place);
  built_bytes_ += sizeof(json::value) + (value.is_string() ? value.get_string().size() : 0);
  if (!anchor.empty()) {
    // Anchors within anchors are each a copy.
    spend_on_aliases(built_bytes_ - bytes_before);
    // Outside the item's own memory, since a later item may refer to it.
    anchors_.insert_or_assign(
        anchor, Anchor{json::value(value, json::storage_ptr()), built_bytes_ - bytes_before, deepest_ - place.depth});
  }
  deepest_ = std::max(deepest_, deepest_before);
  return value;
}

json::value YamlBuilder::build_mapping(Place place) {
  json::object mapping(object_.storage);
  bool merged = false;
  for (events_.next(); events_.type() != YAML_MAPPING_END_EVENT; events_.next()) {
    if (events_.type() == YAML_SCALAR_EVENT && events_.text() == "<<" && events_.is_plain()) {
      merge(mapping, place);
      merged = true;
      continue;
    }
    const int line = events_.line();
    const std::string key = read_key(place);
    built_bytes_ += key.size();
    events_.next();
    if (place.depth == 0 && key == "items" && events_.type() == YAML_SEQUENCE_START_EVENT && events_.anchor().empty() &&
        stream_items(mapping)) {
      continue;
    }
    if (mapping.empty()) mapping.reserve(4);
    if (!mapping.insert_or_assign(key, build(mark(place, key, line))).second && !merged) {
      warn(line, fmt::format("\"{}\" is given twice; as in kubectl, only this last one counts", key),
           place.depth == 0 ? "put a line of --- between documents" : "remove one, or join the two");
    }
  }
  return mapping;
}

json::value YamlBuilder::build_sequence(Place place) {
  json::array sequence(object_.storage);
  for (events_.next(); events_.type() != YAML_SEQUENCE_END_EVENT; events_.next()) {
    sequence.push_back(build(mark(place, fmt::format_int(sequence.size()).c_str(), events_.line())));
  }
  return sequence;
}

json::value YamlBuilder::build_scalar() const {
  const std::string_view text = events_.text();
  const std::string_view tag = events_.tag();
  if (tag == "tag:yaml.org,2002:binary") {
    std::string bytes;
    if (!absl::Base64Unescape(std::string(text), &bytes)) {
      events_.fail(events_.line(), "!!binary is not base64", "remove the tag");
    }
    return json::value(bytes, object_.storage);
  }
  const bool typed = tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG || tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
  if (typed || (tag.empty() && events_.is_plain())) {
    if (const std::optional<json::value> value = resolve_plain_scalar(text)) {
      if (value->is_double() && !std::isfinite(value->get_double())) {
        events_.fail(events_.line(), fmt::format("{} is a number that JSON cannot hold", text), "put it in quotes");
      }
      return json::value(*value, object_.storage);
    }
    if (typed) events_.fail(events_.line(), fmt::format("\"{}\" is not a {}", text, tag), "remove the tag");
  }
  return json::value(text, object_.storage);
}

json::value YamlBuilder::expand_alias(Place place) {
  const auto found = anchors_.find(std::string(events_.anchor()));
  if (found == anchors_.end()) {
    events_.fail(events_.line(), fmt::format("*{} refers to no anchor", events_.anchor()),
                 fmt::format("define &{} earlier in the same document, or put the value in quotes", events_.anchor()));
  }
  const Anchor& anchor = found->second;
  deepest_ = std::max(deepest_, place.depth + anchor.height);
  if (deepest_ > input_limits::kNesting) events_.fail_too_deep();
  spend_on_aliases(anchor.bytes);
  built_bytes_ += anchor.bytes;
  return json::value(anchor.value, object_.storage);
}

void YamlBuilder::spend_on_aliases(size_t bytes) {
  object_.alias_bytes += bytes;
  if (object_.alias_bytes > input_limits::kAliasBytesPerObject || bytes > alias_budget_) {
    events_.fail(events_.line(),
                 fmt::format("aliases expand to more than {} MiB", input_limits::kAliasBytesPerObject >> 20),
                 "do not nest aliases within aliases; use a workload's replicas for many like pods");
  }
  alias_budget_ -= bytes;
}

std::string YamlBuilder::read_key(Place place) {
  const bool scalar = events_.type() == YAML_SCALAR_EVENT;
  if (scalar && events_.is_plain() && events_.text().starts_with("\u00A0")) {
    events_.fail(events_.line(), "this line is indented with no-break spaces, as text copied from a web page may be",
                 "replace them with plain spaces");
  }
  if (scalar && events_.anchor().empty() && !resolve_plain_scalar(events_.text())) return std::string(events_.text());
  const int line = events_.line();
  const json::value key = build({place.path, place.depth + 1});
  if (key.is_string()) return std::string(key.get_string());
  if (key.is_null() || key.is_structured()) {
    events_.fail(line, "a key must be a string", "put the key in quotes, or remove the stray colon or brackets");
  }
  std::string text = key.is_bool()     ? fmt::to_string(key.get_bool())
                     : key.is_double() ? fmt::to_string(static_cast<float>(key.get_double()))
                     : key.is_int64()  ? fmt::to_string(key.get_int64())
                                       : fmt::to_string(key.get_uint64());
  if (scalar && text != events_.text()) {
    warn(line, fmt::format("kubectl reads the key {} as \"{}\"", events_.text(), text),
         fmt::format("write \"{}\" in quotes", events_.text()));
  }
  return text;
}

// As in kubectl, merged keys replace those written above them, and of several sources the first wins.
void YamlBuilder::merge(json::object& mapping, Place place) {
  const int line = events_.line();
  events_.next();
  const json::value merged = build({place.path, place.depth + 1});
  const json::value* first = merged.is_array() ? merged.get_array().data() : &merged;
  for (size_t i = merged.is_array() ? merged.get_array().size() : 1; i-- > 0;) {
    if (!first[i].is_object()) events_.fail(line, "<< can merge only mappings", "write <<: *name or <<: [*a, *b]");
    for (const json::key_value_pair& member : first[i].get_object()) {
      mapping.insert_or_assign(member.key(), member.value());
    }
  }
}

}  // namespace stowage::yamljson
