#include "yamljson/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace stowage::yamljson {
namespace {

namespace json = boost::json;

struct Unprintable {
  unsigned code = 0;
  size_t size = 0;  // zero when the character is printable
};

// Control characters, what YAML 1.1 takes for a line break, the byte order mark, and the two last code points.
Unprintable unprintable_at_start(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
  if (byte(0) < 0x20 || byte(0) == 0x7F) return {byte(0), 1};
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) < 0xA0) return {byte(1), 2};
  if (byte(0) != 0xE2 && byte(0) != 0xEF) return {};
  const unsigned code = (byte(0) & 0xF) << 12 | (byte(1) & 0x3F) << 6 | (byte(2) & 0x3F);
  const bool special = code == 0x2028 || code == 0x2029 || code == 0xFEFF || code >= 0xFFFE;
  return {code, special && text.size() >= 3 ? 3U : 0U};
}

void start_json_line(std::string& out, int indent, bool first) {
  out += first ? "\n" : ",\n";
  out.append(indent, ' ');
}

}  // namespace

bool has_unprintable(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if ((text[0] < ' ' || text[0] > '~') && text[0] != '\n' && unprintable_at_start(text).size > 0) return true;
  }
  return false;
}

void write_quoted(std::string_view text, std::string& out) {
  out += '"';
  while (!text.empty()) {
    const auto* special =
        std::find_if(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; });
    out.append(text.data(), special - text.begin());
    text.remove_prefix(special - text.begin());
    if (text.empty()) break;
    const Unprintable unprintable = unprintable_at_start(text);
    if (const size_t named = std::string_view("\"\\\n\r\t").find(text[0]); named != std::string_view::npos) {
      out += '\\';
      out += "\"\\nrt"[named];
    } else if (unprintable.size > 0) {
      out += fmt::format("\\u{:04x}", unprintable.code);
    } else {
      out += text[0];
    }
    text.remove_prefix(std::max<size_t>(unprintable.size, 1));
  }
  out += '"';
}

std::vector<const json::key_value_pair*> sorted_members(const json::object& object) {
  std::vector<const json::key_value_pair*> members;
  members.reserve(object.size());
  for (const json::key_value_pair& member : object) members.push_back(&member);
  std::sort(members.begin(), members.end(), [](const auto* a, const auto* b) { return a->key() < b->key(); });
  return members;
}

void write_json(const json::value& value, std::string& out, int indent) {
  constexpr int kStep = 4;
  bool first = true;
  if (const json::string* text = value.if_string()) {
    write_quoted(*text, out);
  } else if (const json::object* object = value.if_object()) {
    out += '{';
    for (const json::key_value_pair* member : sorted_members(*object)) {
      start_json_line(out, indent + kStep, std::exchange(first, false));
      write_quoted(member->key(), out);
      out += ": ";
      write_json(member->value(), out, indent + kStep);
    }
    if (!first) start_json_line(out, indent, true);
    out += '}';
  } else if (const json::array* items = value.if_array()) {
    out += '[';
    for (const json::value& item : *items) {
      start_json_line(out, indent + kStep, std::exchange(first, false));
      write_json(item, out, indent + kStep);
    }
    if (!first) start_json_line(out, indent, true);
    out += ']';
  } else if (value.is_bool()) {
    out += value.get_bool() ? "true" : "false";
  } else if (value.is_int64()) {
    out += fmt::format_int(value.get_int64()).c_str();
  } else if (value.is_uint64()) {
    out += fmt::format_int(value.get_uint64()).c_str();
  } else {
    out += value.is_double() && std::isfinite(value.get_double()) ? fmt::to_string(value.get_double()) : "null";
  }
}

}  // namespace stowage::yamljson
