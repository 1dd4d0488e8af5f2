#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

// Debian's Abseil has a string_view of its own, so its helpers do not take the standard one.
namespace stowage::strings {

template <class Part>
bool contains(std::string_view text, const Part& part) {
  return text.find(part) != std::string_view::npos;
}

// Equality for short names, without the call to memcmp that costs more than the comparison.
inline bool same(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_bytes = [&](size_t at, size_t count) { return std::memcmp(&a[at], &b[at], count) == 0; };
  if (size >= 8) return same_bytes(0, 8) && same_bytes(size - 8, 8) && (size <= 16 || a == b);
  if (size >= 4) return same_bytes(0, 4) && same_bytes(size - 4, 4);
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

// True if the text holds a quote, a backslash or a control character. Looks at eight bytes at a time.
inline bool needs_json_escape(std::string_view text) {
  constexpr uint64_t kEach = 0x0101010101010101;
  const auto has_below = [](uint64_t word, uint64_t byte) { return (word - kEach * byte) & ~word & kEach * 0x80; };
  uint64_t found = 0;
  if (text.size() < 8) {
    for (const char c : text) found |= static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\' ? 1 : 0;
    return found != 0;
  }
  for (size_t at = 0; at < text.size(); at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, &text[std::min(at, text.size() - 8)], 8);
    found |= has_below(word, ' ') | has_below(word ^ kEach * '"', 1) | has_below(word ^ kEach * '\\', 1);
  }
  return found != 0;
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// Removes the text up to the first separator, and the separator.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

}  // namespace stowage::strings
