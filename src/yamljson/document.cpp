#include "yamljson/document.h"

#include <fmt/core.h>
#include <boost/json/monotonic_resource.hpp>

namespace stowage::yamljson {

Diagnostic Document::diagnostic(std::string field, std::string message, std::string fix) const {
  std::string object(fields::text(body, "kind"));
  const std::string_view space = fields::metadata_text(body, "namespace");
  const std::string_view name = fields::metadata_text(body, "name");
  if (!name.empty())
    object += fmt::format("{}{}{}{}", object.empty() ? "" : " ", space, space.empty() ? "" : "/", name);
  const int line = lines ? lines->line_of(field) : 0;
  return {file, line, std::move(object), std::move(field), std::move(message), std::move(fix)};
}

std::vector<std::string_view> split_field(std::string_view field) {
  std::vector<std::string_view> parts;
  while (!field.empty()) {
    const bool bracketed = field[0] == '[';
    if (bracketed || field[0] == '.') field.remove_prefix(1);
    const std::string_view part = field.substr(0, field.find_first_of(bracketed ? "]" : ".["));
    if (!part.empty()) parts.push_back(part);
    field.remove_prefix(std::min(field.size(), part.size() + (bracketed ? 1 : 0)));
  }
  return parts;
}

json::storage_ptr document_storage(size_t expected_bytes) {
  return json::make_shared_resource<json::monotonic_resource>(expected_bytes);
}

}  // namespace stowage::yamljson
