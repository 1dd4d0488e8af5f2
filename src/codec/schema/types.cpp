#include "codec/schema/types.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>

#include "codec/read/strings.h"

namespace stowage::schema {
namespace {

constexpr std::string_view kKubernetesSchemaText =
#include "data/kubernetes-schema.txt.inc"
    ;
constexpr std::string_view kStowageSchemaText =
#include "data/stowage-schema.txt.inc"
    ;

// In the order of Scalar.
constexpr std::string_view kScalarNames[] = {"any",    "string",   "bool",   "int32", "int64",
                                             "number", "quantity", "intstr", "time",  "duration"};

using strings::take_until;

class SchemaTables {
 public:
  static const SchemaTables& get() {
    static const SchemaTables tables;
    return tables;
  }

  std::vector<Kind> kinds;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, size_t> kind_index;
  absl::flat_hash_map<std::string_view, Type*> types;

 private:
  SchemaTables() {
    types.reserve(600);
    for (std::string_view text : {kKubernetesSchemaText, kStowageSchemaText}) {
      while (!text.empty()) {
        std::string_view line = take_until(text, '\n');
        const std::string_view word = take_until(line, ' ');
        if (word == "kind") add_kind(line);
        if (word == "type") add_type(line);
      }
    }
  }

  // A type may be named before its own line.
  Type* type(std::string_view name) {
    Type*& found = types[name];
    if (found == nullptr) found = &storage_.emplace_back(Type{.name = name});
    return found;
  }

  void add_kind(std::string_view line) {
    Kind kind;
    kind.api_version = take_until(line, ' ');
    kind.kind = take_until(line, ' ');
    kind.plural = take_until(line, ' ');
    kind.namespaced = take_until(line, ' ') == "namespaced";
    if (line != "any") kind.type = type(line);
    kind_index[{group_of(kind.api_version), kind.kind}] = kinds.size();
    kinds.push_back(kind);
  }

  void add_type(std::string_view line) {
    Type& added = *type(take_until(line, ' '));
    std::vector<Field>& fields = added.fields;
    fields.reserve(std::count(line.begin(), line.end(), ':'));
    while (!line.empty()) fields.push_back(parse_field(take_until(line, ' ')));
    std::sort(fields.begin(), fields.end(), [](const Field& a, const Field& b) {
      return a.name.size() != b.name.size() ? a.name.size() < b.name.size() : a.name < b.name;
    });
    uint8_t first = 0;
    for (size_t length = 0; length < Type::kLengths; ++length) {
      while (first < fields.size() && fields[first].name.size() < length) ++first;
      added.first_of_length[length] = first;
    }
  }

  Field parse_field(std::string_view text) {
    Field field{.name = take_until(text, ':')};
    field.required = text.ends_with('!');
    text.remove_suffix(field.required ? 1 : 0);
    field.retains_keys = text.ends_with('~');
    text.remove_suffix(field.retains_keys ? 1 : 0);
    field.shape = text[0] == '[' ? Shape::kList : text[0] == '{' ? Shape::kMap : Shape::kSingle;
    text.remove_prefix(field.shape == Shape::kSingle ? 0 : 2);
    const std::string_view name = take_until(text, '@');
    field.merge_key = text;
    field.scalar =
        static_cast<Scalar>(std::find(std::begin(kScalarNames), std::end(kScalarNames), name) - kScalarNames);
    if (field.scalar == Scalar::kObject) field.type = type(name);
    return field;
  }

  std::deque<Type> storage_;
};

}  // namespace

std::span<const Kind> kinds() { return SchemaTables::get().kinds; }

const Kind* kind_in_group(std::string_view group, std::string_view kind) {
  const SchemaTables& tables = SchemaTables::get();
  const auto found = tables.kind_index.find(std::pair(group, kind));
  return found != tables.kind_index.end() ? &tables.kinds[found->second] : nullptr;
}

const Type& type_named(std::string_view name) { return *SchemaTables::get().types.at(name); }

}  // namespace stowage::schema

const stowage::KindInfo* stowage::find_kind(std::string_view api_version, std::string_view kind) {
  return schema::kind_in_group(schema::group_of(api_version), kind);
}
