#include <boost/json/serialize.hpp>

#include <charconv>

#include "apimachinery/go_text.h"
#include "apimachinery/table/columns.h"

namespace stowage::apimachinery::table {
namespace {

using Matches = std::vector<const json::value*>;

Matches follow_path(const json::value& start, std::string_view path);

std::string_view unquoted(std::string_view text) {
  text = strings::trimmed(text);
  return text.size() >= 2 && (text[0] == '"' || text[0] == '\'') ? text.substr(1, text.size() - 2) : text;
}

// `@.type=="Ready"`, the same with !=, or `@.type` alone.
bool passes_filter(const json::value& item, std::string_view filter) {
  const size_t sign = std::min(filter.find("=="), filter.find("!="));
  const Matches found = follow_path(item, strings::trimmed(filter.substr(0, sign)).substr(1));
  if (found.empty() || sign == std::string_view::npos) return !found.empty();
  return (go_value(*found[0]) == unquoted(filter.substr(sign + 2))) == (filter[sign] == '=');
}

// The parts of a value that `[subscript]` or `.subscript` selects.
void select_children(const json::value& value, std::string_view subscript, Matches& matches) {
  if (const json::object* members = value.if_object()) {
    if (const json::value* member = fields::find(*members, unquoted(subscript))) matches.push_back(member);
    return;
  }
  const json::array* items = value.if_array();
  int64_t index = INT64_MAX;
  std::from_chars(subscript.begin(), subscript.end(), index);
  const bool filters = subscript.starts_with("?(@") && subscript.ends_with(')');
  for (int64_t i = 0; items != nullptr && i < std::ssize(*items); ++i) {
    if (subscript == "*" || i == index || i - std::ssize(*items) == index ||
        (filters && passes_filter((*items)[i], subscript.substr(2, subscript.size() - 3)))) {
      matches.push_back(&(*items)[i]);
    }
  }
}

// The part of JSONPath that printer columns use: members, indexes, [*] and simple filters.
Matches follow_path(const json::value& start, std::string_view path) {
  Matches matches{&start};
  while (!path.empty() && !matches.empty()) {
    std::string subscript;
    const bool bracketed = path[0] == '[';
    path.remove_prefix(1);
    if (bracketed) subscript = strings::take_until(path, ']');
    for (; !bracketed && !path.empty() && path[0] != '.' && path[0] != '['; path.remove_prefix(1)) {
      if (path[0] == '\\' && path.size() > 1) path.remove_prefix(1);
      subscript += path[0];
    }
    Matches next;
    for (const json::value* match : matches) select_children(*match, subscript, next);
    matches = std::move(next);
  }
  return matches;
}

json::value custom_cell(const PrintedObject& row, const std::string& path, std::string_view type) {
  const json::value whole = row.object;
  const Matches matches = follow_path(whole, path);
  if (matches.empty() || matches[0]->is_null()) return nullptr;
  const json::value& value = *matches[0];
  if (type == "string") return json::value(value.is_structured() ? json::serialize(value) : go_value(value));
  if (type == "date" && value.is_string()) {
    const std::optional<Instant> time = parse_instant(fields::text(value));
    return json::value(time ? kubectl_age(row.now - *time) : "<invalid>");
  }
  const bool fits = type == "boolean" ? value.is_bool() : type != "date" && value.is_number();
  return fits ? json::value(value, json::storage_ptr()) : nullptr;
}

}  // namespace

Columns custom_columns(const json::object& version) {
  Columns columns{name_column()};
  fields::each(version, "additionalPrinterColumns", [&](const json::object& printed) {
    const TableColumnDefinition column{std::string(fields::text(printed, "name")),
                                       std::string(fields::text(printed, "type")),
                                       std::string(fields::text(printed, "format")),
                                       static_cast<int>(fields::integer(printed, "priority").value_or(0))};
    columns.push_back({column, [path = std::string(fields::text(printed, "jsonPath")), type = column.type](
                                   const PrintedObject& row) { return custom_cell(row, path, type); }});
  });
  if (columns.size() == 1) columns.push_back(age_column());
  return columns;
}

}  // namespace stowage::apimachinery::table
