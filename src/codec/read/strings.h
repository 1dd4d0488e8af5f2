#pragma once

#include <algorithm>
#include <string_view>

// Debian's Abseil has a string_view of its own, so its helpers do not take the standard one.
namespace stowage::strings {

template <class Part>
bool contains(std::string_view text, const Part& part) {
  return text.find(part) != std::string_view::npos;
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
