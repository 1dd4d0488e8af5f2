#include "codec/decode/canonical.h"

#include <absl/container/inlined_vector.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>

#include "codec/read/limits.h"

namespace stowage {
namespace {

namespace json = boost::json;

void append_canonical(std::string& out, const json::value& value);

void append_canonical(std::string& out, std::string_view text) {
  bool plain = true;
  for (const char c : text) plain &= static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
  if (!plain) {
    out += json::serialize(json::string_view(text));
    return;
  }
  out += '"';
  out += text;
  out += '"';
}

void append_canonical(std::string& out, const json::object& object) {
  absl::InlinedVector<const json::key_value_pair*, 24> members;
  for (const json::key_value_pair& member : object) members.push_back(&member);
  std::sort(members.begin(), members.end(),
            [](auto* a, auto* b) { return std::string_view(a->key()) < std::string_view(b->key()); });
  out += '{';
  for (const json::key_value_pair* member : members) {
    if (member != members.front()) out += ',';
    append_canonical(out, std::string_view(member->key()));
    out += ':';
    append_canonical(out, member->value());
  }
  out += '}';
}

void append_canonical(std::string& out, const json::value& value) {
  if (value.is_string()) return append_canonical(out, std::string_view(value.get_string()));
  if (value.is_object()) return append_canonical(out, value.get_object());
  if (value.is_array()) {
    out += '[';
    for (const json::value& item : value.get_array()) {
      if (&item != value.get_array().data()) out += ',';
      append_canonical(out, item);
    }
    out += ']';
  } else if (value.is_int64()) {
    out += std::to_string(value.get_int64());
  } else if (value.is_bool()) {
    out += value.get_bool() ? "true" : "false";
  } else {
    out += json::serialize(value);
  }
}

}  // namespace

std::string_view canonical_text(const json::object& object) {
  static std::string buffer;
  buffer.clear();
  append_canonical(buffer, object);
  return buffer;
}

json::object parse_raw(const RawJson& raw, json::storage_ptr storage) {
  if (raw.empty()) return json::object(std::move(storage));
  // Defaults add a few levels to what the reader let in.
  json::value value = json::parse(raw.view(), std::move(storage), {.max_depth = 2 * input_limits::kNesting});
  return std::move(value.as_object());
}

}  // namespace stowage
