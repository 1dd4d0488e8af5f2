#include "apimachinery/table/columns.h"

#include <fmt/format.h>

#include <array>

#include "apimachinery/go_text.h"

namespace stowage::apimachinery {

std::string kubectl_age(Duration age) {
  struct Band {
    Duration below;
    Duration unit;
    char name;
    bool with_rest;  // in the unit of the band before
  };
  constexpr Duration kDay = 24h;
  constexpr Duration kYear = 365 * kDay;
  constexpr std::array<Band, 9> kBands{{{2min, 1s, 's', false},
                                        {10min, 1min, 'm', true},
                                        {3h, 1min, 'm', false},
                                        {8h, 1h, 'h', true},
                                        {2 * kDay, 1h, 'h', false},
                                        {8 * kDay, kDay, 'd', true},
                                        {2 * kYear, kDay, 'd', false},
                                        {8 * kYear, kYear, 'y', true},
                                        {Duration::max(), kYear, 'y', false}}};
  if (age <= -2s) return "<invalid>";
  age = std::max<Duration>(age, 0s);
  const auto* band = std::find_if(kBands.begin(), kBands.end() - 1, [&](const Band& each) { return age < each.below; });
  const std::string whole = fmt::format("{}{}", age / band->unit, band->name);
  const int64_t rest = band->with_rest ? age % band->unit / band[-1].unit : 0;
  return rest == 0 ? whole : fmt::format("{}{}{}", whole, rest, band[-1].name);
}

}  // namespace stowage::apimachinery

namespace stowage::apimachinery::table {
namespace {

std::string selector_text(const json::object& selector) {
  std::vector<std::pair<std::string_view, std::string>> terms;
  const json::object* match_labels = fields::object(selector, "matchLabels");
  for (const json::key_value_pair& label : match_labels != nullptr ? *match_labels : selector) {
    if (!label.value().is_string()) continue;
    terms.emplace_back(label.key(), fmt::format("{}={}", std::string_view(label.key()), fields::text(label.value())));
  }
  fields::each(selector, "matchExpressions", [&](const json::object& expression) {
    const std::string_view key = fields::text(expression, "key");
    const std::string_view operation = fields::text(expression, "operator");
    std::vector<std::string> values = listed(fields::find(expression, "values"));
    std::sort(values.begin(), values.end());
    terms.emplace_back(key, operation.ends_with("In")
                                ? fmt::format("{} {} ({})", key, operation == "In" ? "in" : "notin", joined(values))
                                : fmt::format("{}{}", operation == "Exists" ? "" : "!", key));
  });
  std::sort(terms.begin(), terms.end());
  std::vector<std::string> texts;
  texts.reserve(terms.size());
  for (auto& term : terms) texts.push_back(std::move(term.second));
  return joined(texts, kNone);
}

}  // namespace

const json::value* PrintedObject::at(std::string_view path) const {
  const json::object* parent = &object;
  while (true) {
    const json::value* value = fields::find(*parent, strings::take_until(path, '.'));
    if (value == nullptr || value->is_null()) return nullptr;
    if (path.empty()) return value;
    if ((parent = value->if_object()) == nullptr) return nullptr;
  }
}

std::string_view PrintedObject::text(std::string_view path) const {
  const json::value* value = at(path);
  return value != nullptr ? fields::text(*value) : "";
}

int64_t PrintedObject::count(std::string_view path) const {
  const json::value* value = at(path);
  return value != nullptr && value->is_int64() ? value->get_int64() : 0;
}

std::string PrintedObject::age(std::string_view path, std::string_view otherwise) const {
  const std::optional<Instant> time = parse_instant(text(path));
  return time ? kubectl_age(now - *time) : std::string(otherwise);
}

CellColumn name_column() {
  CellColumn column = plain("Name", "metadata.name");
  column.column.format = "name";
  return column;
}

CellColumn age_column() {
  return computed("Age", [](const PrintedObject& row) { return row.age("metadata.creationTimestamp"); });
}

CellColumn computed(const char* name, std::string (*cell)(const PrintedObject&)) {
  return {{name}, [cell](const PrintedObject& row) { return json::value(cell(row)); }};
}

CellColumn plain(const char* name, const char* path, std::string_view otherwise) {
  return {{name}, [path, otherwise](const PrintedObject& row) {
            const json::value* value = row.at(path);
            return json::value(text_or(value != nullptr ? go_value(*value) : "", otherwise));
          }};
}

CellColumn number(const char* name, const char* path) {
  return {{name, "integer"}, [path](const PrintedObject& row) { return json::value(row.count(path)); }};
}

CellColumn size(const char* name, const char* path) {
  return {{name, "integer"}, [path](const PrintedObject& row) {
            const json::value* value = row.at(path);
            if (value == nullptr || !value->is_structured()) return json::value(0);
            return json::value(value->is_array() ? std::ssize(value->get_array()) : std::ssize(value->get_object()));
          }};
}

CellColumn selector(const char* name, const char* path) {
  return {{name}, [path](const PrintedObject& row) {
            const json::value* value = row.at(path);
            return json::value(value != nullptr && value->is_object() ? selector_text(value->get_object())
                                                                      : std::string(kNone));
          }};
}

CellColumn wide(CellColumn column) {
  column.column.priority = 1;
  return column;
}

std::string text_or(std::string_view text, std::string_view otherwise) {
  return std::string(text.empty() ? otherwise : text);
}

std::vector<std::string> listed(const json::value* list, std::string_view key) {
  std::vector<std::string> texts;
  if (list == nullptr || !list->is_array()) return texts;
  for (const json::value& item : list->get_array()) {
    const json::value* value = key.empty() ? &item : item.is_object() ? fields::find(item.get_object(), key) : nullptr;
    if (value != nullptr) texts.push_back(go_value(*value));
  }
  return texts;
}

std::string joined(const std::vector<std::string>& items, std::string_view otherwise) {
  return text_or(fmt::format("{}", fmt::join(items, ",")), otherwise);
}

std::string_view field_of_type(const json::object& status, std::string_view key, std::string_view type,
                               std::string_view field) {
  std::string_view found;
  fields::each(status, key, [&](const json::object& item) {
    if (found.empty() && fields::text(item, "type") == type) found = fields::text(item, field);
  });
  return found;
}

bool has_condition(const json::object& status, std::string_view type) {
  return field_of_type(status, "conditions", type, "status") == "True";
}

}  // namespace stowage::apimachinery::table
