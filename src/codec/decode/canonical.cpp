#include "codec/decode/canonical.h"

#include <absl/container/inlined_vector.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/input_limits.h"
#include "base/strings.h"

namespace stowage::codec {
namespace {

namespace json = boost::json;

// Text in a buffer that is kept. Appending is inline, since most pieces are a few bytes.
class CanonicalWriter {
 public:
  std::string_view text_of(const json::object& object) {
    size_ = 0;
    write(object);
    return {buffer_.data(), size_};
  }

 private:
  char* extend(size_t count) {
    if (size_ + count > buffer_.size()) buffer_.resize(2 * (size_ + count));
    return &buffer_[std::exchange(size_, size_ + count)];
  }
  void put(char c) { *extend(1) = c; }
  void put(std::string_view text) { text.copy(extend(text.size()), text.size()); }

  void write(std::string_view text) {
    if (strings::needs_json_escape(text)) return put(json::serialize(json::string_view(text)));
    char* out = extend(text.size() + 2);
    out[0] = out[text.size() + 1] = '"';
    text.copy(out + 1, text.size());
  }

  void write(const json::object& object) {
    absl::InlinedVector<const json::key_value_pair*, 24> members;
    for (const json::key_value_pair& member : object) members.push_back(&member);
    const auto by_key = [](const json::key_value_pair* a, const json::key_value_pair* b) {
      const auto first_a = static_cast<unsigned char>(*a->key_c_str());
      const auto first_b = static_cast<unsigned char>(*b->key_c_str());
      return first_a != first_b ? first_a < first_b : std::string_view(a->key()) < std::string_view(b->key());
    };
    if (!std::is_sorted(members.begin(), members.end(), by_key)) std::sort(members.begin(), members.end(), by_key);
    put('{');
    for (const json::key_value_pair* member : members) {
      if (member != members.front()) put(',');
      write(std::string_view(member->key()));
      put(':');
      write(member->value());
    }
    put('}');
  }

  void write(const json::value& value) {
    if (value.is_string()) return write(std::string_view(value.get_string()));
    if (value.is_object()) return write(value.get_object());
    if (value.is_int64()) return put(std::to_string(value.get_int64()));
    if (value.is_bool()) return put(value.get_bool() ? "true" : "false");
    if (!value.is_array()) return put(json::serialize(value));
    put('[');
    for (const json::value& item : value.get_array()) {
      if (&item != value.get_array().data()) put(',');
      write(item);
    }
    put(']');
  }

  std::string buffer_;
  size_t size_ = 0;
};

// Edited text is this mark, which starts no JSON, the symbol, and then each edit followed by its text.
constexpr char kEditedMark = '\0';
struct PackedEdit {
  uint32_t begin;
  uint16_t size;
  uint16_t new_size;
};

template <class Value>
void pack_value(const Value& value, std::string& out) {
  out.append(std::bit_cast<std::array<char, sizeof(Value)>>(value).data(), sizeof(Value));
}

template <class Value>
Value unpack_value(std::string_view& packed) {
  std::array<char, sizeof(Value)> bytes{};
  packed.remove_prefix(packed.copy(bytes.data(), bytes.size()));
  return std::bit_cast<Value>(bytes);
}

std::string with_edits_made(std::string_view packed) {
  const std::string_view original = unpack_value<Symbol>(packed).view();
  std::string text;
  text.reserve(original.size() + packed.size());
  size_t copied = 0;
  while (!packed.empty()) {
    const auto edit = unpack_value<PackedEdit>(packed);
    text.append(original.substr(copied, edit.begin - copied)).append(packed.substr(0, edit.new_size));
    packed.remove_prefix(edit.new_size);
    copied = edit.begin + edit.size;
  }
  text += original.substr(copied);
  return text;
}

}  // namespace

std::string_view canonical_text(const json::object& object) {
  static CanonicalWriter writer;
  return writer.text_of(object);
}

RawJson edited_json(Symbol text, std::span<TextEdit> edits) {
  std::sort(edits.begin(), edits.end(), [](const TextEdit& a, const TextEdit& b) { return a.begin < b.begin; });
  size_t size = 1 + sizeof(text);
  for (const TextEdit& edit : edits) size += sizeof(PackedEdit) + edit.text.size();
  std::string packed;
  packed.reserve(size);
  packed += kEditedMark;
  pack_value(text, packed);
  for (const TextEdit& edit : edits) {
    pack_value(PackedEdit{static_cast<uint32_t>(edit.begin), static_cast<uint16_t>(edit.size),
                          static_cast<uint16_t>(edit.text.size())},
               packed);
    packed += edit.text;
  }
  return RawJson(std::move(packed));
}

json::object parse_raw(const RawJson& raw, json::storage_ptr storage) {
  if (raw.empty()) return json::object(std::move(storage));
  const std::string edited = raw.view()[0] == kEditedMark ? with_edits_made(raw.view().substr(1)) : std::string();
  const std::string_view text = edited.empty() ? raw.view() : edited;
  // Defaults add a few levels to what the reader let in.
  json::value value = json::parse(text, std::move(storage), {.max_depth = 2 * input_limits::kNesting});
  return std::move(value.as_object());
}

}  // namespace stowage::codec
