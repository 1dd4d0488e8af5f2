#pragma once

#include <boost/json/value.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stowage::yamljson {

// The text of an object, in JSON or YAML, with a blank for each simple string and whole number. A text that differs
// only in its blanks is the same object with other values there, which is known without parsing it.
class TextTemplate {
 public:
  enum class Style : uint8_t { kQuoted, kPlain, kDigits };
  struct Blank {
    size_t begin = 0;  // without its quotes
    size_t size = 0;
    Style style = Style::kQuoted;
    std::string path;  // a JSON pointer
  };
  struct Filling {
    size_t blank = 0;
    std::string_view text;
  };

  // `scalars` are the parts of `text` that hold the keys and the leaves of `value`, in order. Nothing if they do not
  // pair off, as when a key is given twice.
  static std::optional<TextTemplate> cut(std::string_view text, std::span<const std::string_view> scalars,
                                         const boost::json::value& value);

  // The size of the start of `text` that fits the template, or zero. `fillings` gets the blanks in which it differs.
  size_t match(std::string_view text, std::vector<Filling>& fillings) const;

  const std::vector<Blank>& blanks() const { return blanks_; }
  std::string_view text_of(const Blank& blank) const { return std::string_view(text_).substr(blank.begin, blank.size); }

 private:
  class Cutter;

  std::string text_;
  std::vector<Blank> blanks_;
};

// The keys and leaves of valid JSON, with their quotes.
std::vector<std::string_view> json_scalars(std::string_view text);

}  // namespace stowage::yamljson
