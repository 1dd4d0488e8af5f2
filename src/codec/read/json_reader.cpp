#include "codec/read/json_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <boost/json/parser.hpp>

#include <algorithm>
#include <optional>

#include "codec/read/limits.h"

namespace stowage {
namespace {

// A value that is JSON for this long is broken JSON, not YAML in flow style.
constexpr size_t kSurelyJsonBytes = size_t{1} << 20;

// Moves over JSON text without building values.
struct JsonCursor {
  InputText& input;
  size_t at;
  std::string_view text = input.view();

  // The next character that is not white space, or zero at the end.
  char peek() {
    while (at < text.size() && absl::ascii_isspace(text[at])) ++at;
    return at < text.size() ? text[at] : '\0';
  }

  bool take(char expected) {
    if (peek() != expected) return false;
    ++at;
    return true;
  }

  // Still escaped.
  std::string_view take_string() {
    const size_t start = ++at;
    while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    const std::string_view content = text.substr(start, at - start);
    at = std::min(at + 1, text.size());
    return content;
  }

  // Stops at the comma or bracket that follows the value.
  void skip_value() {
    for (int depth = 0; at < text.size();) {
      const char c = text[at];
      if (c == '"') {
        take_string();
        continue;
      }
      if (depth == 0 && (c == ',' || c == '}' || c == ']')) return;
      if (c == '{' || c == '[') ++depth;
      if ((c == '}' || c == ']') && --depth == 1) input.reached(at);
      ++at;
    }
  }

  // Moves from the start of an object or array to one of its values. Gives the offset where that member starts.
  std::optional<size_t> enter(std::string_view key) {
    size_t index = 0;
    if (peek() == '[' && absl::SimpleAtoi(std::string(key), &index)) {
      for (++at; index > 0; --index) {
        skip_value();
        if (!take(',')) return std::nullopt;
      }
      return peek() == ']' ? std::nullopt : std::optional(at);
    }
    for (bool more = take('{'); more && peek() == '"'; more = take(',')) {
      const size_t start = at;
      const bool found = take_string() == key;
      take(':');
      if (found) return start;
      skip_value();
    }
    return std::nullopt;
  }
};

class JsonLines : public SourceMap {
 public:
  JsonLines(std::shared_ptr<InputText> input, size_t start) : input_(std::move(input)), start_(start) {}

  int line_of(std::string_view field) const override {
    JsonCursor cursor{*input_, start_};
    size_t nearest = start_;
    for (const std::string_view part : split_field(field)) {
      const std::optional<size_t> member = cursor.enter(part);
      if (!member) break;
      nearest = *member;
    }
    return input_->line_at(nearest);
  }

 private:
  std::shared_ptr<InputText> input_;
  size_t start_;
};

// Walks the outermost object or array itself, and gives each item and each other member to the library's parser.
class JsonReader {
 public:
  JsonReader(const std::shared_ptr<InputText>& input, ObjectStream& stream)
      : input_(input), stream_(stream), cursor_{*input, 0}, parser_({}, {.max_depth = input_limits::kNesting}) {}

  size_t read() {
    while (cursor_.peek() == '{' || cursor_.peek() == '[') {
      const size_t start = cursor_.at;
      stream_.start_value();
      if (cursor_.peek() == '[' ? read_items(std::nullopt) : read_object()) continue;
      if (cursor_.peek() != '\0' && cursor_.at - start < kSurelyJsonBytes) {
        stream_.restart_value();
        return start;
      }
      report_error();
      return cursor_.text.size();
    }
    return cursor_.at;
  }

 private:
  json::value parse_value(json::storage_ptr storage) {
    parser_.reset(std::move(storage));
    cursor_.at += parser_.write_some(cursor_.text.data() + cursor_.at, cursor_.text.size() - cursor_.at, error_);
    return error_ ? json::value() : parser_.release();
  }

  bool read_object() {
    const size_t start = cursor_.at++;
    json::value value(json::object_kind, document_storage(2048));
    bool is_list = false;
    if (cursor_.take('}')) return true;
    do {
      if (cursor_.peek() != '"') return false;
      const json::value key = parse_value({});
      if (error_ || !cursor_.take(':')) return false;
      if (key == "items" && cursor_.peek() == '[') {
        is_list = true;
        if (!read_items(start)) return false;
      } else {
        value.get_object().insert_or_assign(key.get_string(), parse_value(value.storage()));
        if (error_) return false;
      }
    } while (cursor_.take(','));
    if (!cursor_.take('}')) return false;
    if (!is_list) stream_.add(value, std::make_shared<JsonLines>(input_, start));
    input_->reached(cursor_.at);
    return true;
  }

  bool read_items(std::optional<size_t> list_start) {
    ++cursor_.at;
    if (cursor_.take(']')) return true;
    ItemType type;
    size_t previous_size = 0;
    do {
      cursor_.peek();
      const size_t start = cursor_.at;
      json::value item = parse_value(document_storage(std::clamp<size_t>(5 * previous_size, 2048, 32768)));
      if (error_) return false;
      previous_size = cursor_.at - start;
      if (list_start && ObjectStream::lacks_type(item)) {
        type = look_up_item_type(*list_start);
        list_start.reset();
      }
      stream_.add(item, std::make_shared<JsonLines>(input_, start), type);
      input_->reached(cursor_.at);
    } while (cursor_.take(','));
    return cursor_.take(']');
  }

  // The list's kind may stand after its items.
  ItemType look_up_item_type(size_t list_start) {
    json::object list;
    for (const std::string_view key : {"apiVersion", "kind"}) {
      JsonCursor cursor{*input_, list_start};
      if (cursor.enter(key) && cursor.peek() == '"') list[key] = cursor.take_string();
    }
    return ItemType::of_list(list);
  }

  void report_error() {
    const int line = input_->line_at(cursor_.at);
    if (cursor_.peek() == '\0') {
      stream_.error(line, "the JSON ends before its last bracket is closed",
                    "the file looks cut short: save or download it again");
    } else if (error_ == json::error::too_deep) {
      stream_.error(line, fmt::format("values are nested more than {} deep", input_limits::kNesting),
                    "look for brackets that are never closed");
    } else {
      stream_.error(line, "invalid JSON: " + (error_ ? error_.message() : "syntax error"),
                    "look for a missing or extra comma, quote or bracket here");
    }
  }

  std::shared_ptr<InputText> input_;
  ObjectStream& stream_;
  JsonCursor cursor_;
  json::parser parser_;
  json::error_code error_;
};

}  // namespace

size_t read_json_values(const std::shared_ptr<InputText>& input, ObjectStream& stream) {
  return JsonReader(input, stream).read();
}

}  // namespace stowage
