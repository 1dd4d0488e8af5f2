#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "codec/read/strings.h"
#include "codec/schema/schema.h"

// The tables of data/*-schema.txt, parsed on first use.
namespace stowage::schema {

enum class Scalar : uint8_t {
  kAny,
  kString,
  kBool,
  kInt32,
  kInt64,
  kNumber,
  kQuantity,
  kIntOrString,
  kTime,
  kDuration,
  kObject
};
enum class Shape : uint8_t { kSingle, kList, kMap };

struct Type;

struct Field {
  std::string_view name;
  std::string_view merge_key;
  const Type* type = nullptr;    // of the value or of each element, when that is an object
  Scalar scalar = Scalar::kAny;  // likewise
  Shape shape = Shape::kSingle;
  bool required = false;
  bool retains_keys = false;
};

struct Type {
  static constexpr size_t kLengths = 32;

  std::string_view name;
  std::vector<Field> fields;                        // shortest name first
  std::array<uint8_t, kLengths> first_of_length{};  // where the search for a name starts

  const Field* find(std::string_view field) const {
    for (size_t i = first_of_length[std::min(field.size(), kLengths - 1)]; i < fields.size(); ++i) {
      if (fields[i].name.size() > field.size()) break;
      if (strings::same(fields[i].name, field)) return &fields[i];
    }
    return nullptr;
  }
};

struct Kind : KindInfo {
  const Type* type = nullptr;  // null when its own decoder checks it
};

std::span<const Kind> kinds();
const Kind* kind_in_group(std::string_view group, std::string_view kind);
// The name must be in the tables.
const Type& type_named(std::string_view name);

// "apps/v1" is in "apps", and "v1" in "".
inline std::string_view group_of(std::string_view api_version) {
  const size_t slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

}  // namespace stowage::schema
