#pragma once

#include <yaml.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/input_text.h"
#include "yamljson/document.h"

namespace stowage::yamljson {

// The fix for a line that belongs in no YAML file, such as a Markdown fence. Empty for any other line.
std::string fix_for_stray_text(std::string_view line);

std::string too_large_message();
inline constexpr std::string_view kTooLargeFix =
    "no cluster stores such an object: look for a quote or bracket that is never closed, and give each List as a file "
    "or document of its own";

// libyaml's events for a part of an input, one at a time.
class YamlEvents {
 public:
  YamlEvents(InputText& input, size_t begin, size_t end);
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents();

  // Throws YamlError.
  void next();
  // Moves to the first event of the next document's value. False at the end of the input.
  bool next_document();
  // Moves from the first event of a value to its last.
  void skip_value();

  // From here, no more than one object's worth of text may be read.
  void start_object();
  // Collects the text of each scalar from now on.
  void keep_scalars() { keeps_scalars_ = true; }
  // Empty unless they spell out all that was read: in ASCII, and without an alias.
  std::vector<std::string_view> scalars() const;

  yaml_event_type_t type() const { return event_.type; }
  int line() const { return line_of(event_.start_mark); }
  bool is_block_mapping() const {
    return type() == YAML_MAPPING_START_EVENT && event_.data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE;
  }
  // Of a scalar.
  std::string_view text() const;
  std::string_view tag() const;
  bool is_plain() const { return event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE; }
  // The anchor that this value defines, or that this alias names.
  std::string_view anchor() const;

  // Stops at a fault on `line`. A template's braces there are named as the cause instead.
  [[noreturn]] void fail(int line, std::string message, std::string fix) const;
  [[noreturn]] void fail_too_deep() const;

 private:
  static int feed(void* events, unsigned char* buffer, size_t capacity, size_t* size);
  int line_of(const yaml_mark_t& mark) const { return first_line_ + static_cast<int>(mark.line); }
  std::string_view line_text(int line) const;
  void fail_if_template(int line) const;
  void fail_if_colon_lacks_space(int next_line) const;
  [[noreturn]] void fail_with_parser_error() const;

  InputText& input_;
  size_t begin_;
  size_t end_;
  size_t fed_to_;
  int first_line_;
  size_t object_begin_;
  int object_line_;
  bool keeps_scalars_ = false;
  std::vector<std::string_view> scalars_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace stowage::yamljson
