#include "apiserver/request_info.h"

#include <algorithm>
#include <charconv>

#include "base/format.h"
#include "base/strings.h"

namespace stowage::apiserver {
namespace {

std::string percent_decoded(std::string_view text, char plus) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      plain += static_cast<char>(byte);
      i += 2;
    } else {
      plain += text[i] == '+' ? plus : text[i];
    }
  }
  return plain;
}

}  // namespace

Url::Url(std::string_view target) {
  for (std::string_view rest = strings::take_until(target, '?'); !rest.empty();) {
    if (const std::string_view segment = strings::take_until(rest, '/'); !segment.empty())
      path.push_back(percent_decoded(segment, '+'));
  }
  while (!target.empty()) {
    std::string_view value = strings::take_until(target, '&');
    const std::string_view name = strings::take_until(value, '=');
    options.emplace(percent_decoded(name, ' '), percent_decoded(value, ' '));
  }
}

std::string_view Url::option(std::string_view name) const {
  const auto found = options.find(name);
  return found != options.end() ? std::string_view(found->second) : std::string_view();
}

bool Url::is_on(std::string_view name) const {
  const std::string_view value = option(name);
  return options.contains(name) && value != "0" && value != "false" && value != "False";
}

std::optional<int64_t> Url::number(std::string_view name) const {
  const std::string_view text = option(name);
  if (text.empty()) return std::nullopt;
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && value >= 0) return value;
  throw StatusError::bad_request(fmt::format("{}: Invalid value: \"{}\": must be a whole number", name, text));
}

StoredObjectPtr RequestInfo::object() const {
  StoredObjectPtr found = backend.store.find({kind(), ns, name});
  if (!found) throw not_found(resource, name);
  return found;
}

}  // namespace stowage::apiserver
