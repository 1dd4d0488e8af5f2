#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/json_fields.h"
#include "base/time.h"

namespace stowage::apimachinery {

struct TableColumnDefinition {
  std::string name;  // "Nominated Node"
  std::string type = "string";
  std::string format;
  int priority = 0;  // 1 is shown only by -o wide
};

// "45s", "3m20s", "5h12m", "40d"
std::string kubectl_age(Duration age);

}  // namespace stowage::apimachinery

// The columns from which the files of this folder build their tables.
namespace stowage::apimachinery::table {

inline constexpr std::string_view kNone = "<none>";
inline constexpr std::string_view kUnset = "<unset>";
inline constexpr std::string_view kUnknown = "<unknown>";

struct PrintedObject {
  const json::object& object;
  const json::object& metadata;
  const json::object& spec;
  const json::object& status;
  Instant now;

  // At a dotted path such as "spec.type". Null when absent.
  const json::value* at(std::string_view path) const;
  std::string_view text(std::string_view path) const;
  int64_t count(std::string_view path) const;
  // The age of the time at that path, or `otherwise`.
  std::string age(std::string_view path, std::string_view otherwise = kUnknown) const;
};

using CellValue = std::function<json::value(const PrintedObject&)>;

struct CellColumn {
  TableColumnDefinition column;
  CellValue cell;
};
using Columns = std::vector<CellColumn>;

CellColumn name_column();
CellColumn age_column();
CellColumn computed(const char* name, std::string (*cell)(const PrintedObject&));
// A scalar as text.
CellColumn plain(const char* name, const char* path, std::string_view otherwise = {});
CellColumn number(const char* name, const char* path);
// The size of a list or a map.
CellColumn size(const char* name, const char* path);
// A label selector, or a map of labels.
CellColumn selector(const char* name, const char* path);
CellColumn wide(CellColumn column);

std::string text_or(std::string_view text, std::string_view otherwise);
// The field `key` of each item in the list, or each item itself if `key` is empty.
std::vector<std::string> listed(const json::value* list, std::string_view key = {});
std::string joined(const std::vector<std::string>& items, std::string_view otherwise = {});
// A field of the first item in the list `key` that has this type.
std::string_view field_of_type(const json::object& status, std::string_view key, std::string_view type,
                               std::string_view field);
bool has_condition(const json::object& status, std::string_view type);

// Each is empty for a kind that is not its own.
Columns pod_columns(std::string_view kind);
Columns workload_columns(std::string_view kind);
Columns cluster_columns(std::string_view kind);
Columns stored_columns(std::string_view kind);
// From a version of a CustomResourceDefinition.
Columns custom_columns(const json::object& version);

}  // namespace stowage::apimachinery::table
