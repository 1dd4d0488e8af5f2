#pragma once

#include <absl/container/inlined_vector.h>

#include <initializer_list>
#include <optional>
#include <string_view>

#include "apimachinery/schema/field_path.h"
#include "apimachinery/status_error.h"
#include "apimachinery/validation/formats.h"
#include "base/json_fields.h"
#include "yamljson/document.h"

namespace stowage::apimachinery::validation {

using Words = std::initializer_list<std::string_view>;

// An object within the document under validation, with the common rules and the API server's forms of complaint.
// An absent object reads as an empty one. Unless its name says otherwise, a rule passes an absent field.
class FieldValidator {
 public:
  FieldValidator(const yamljson::Document& document, Diagnostics& diagnostics);
  // For an API's client. Nothing counts as admitted.
  FieldValidator(const json::object& body, std::vector<Cause>& causes);
  FieldValidator(const FieldValidator&) = delete;
  FieldValidator& operator=(const FieldValidator&) = delete;

  // The child refers to its parent, which therefore cannot be a temporary.
  FieldValidator child(std::string_view key) const& { return {*this, fields::object(*object_, key), path_.field(key)}; }
  FieldValidator child(std::string_view key) const&& = delete;

  // Calls `visit` with each object of the list `key`.
  template <class Visit>
  void each(std::string_view key, const Visit& visit) const {
    each_value(key, [&](const json::value& item, const schema::FieldPath& at) {
      visit(FieldValidator(*this, item.if_object(), at));
    });
  }
  // Calls `visit` with each value of the list or map `key`, and its path.
  template <class Visit>
  void each_value(std::string_view key, const Visit& visit) const {
    const json::value* values = fields::find(*object_, key);
    if (values == nullptr) return;
    const schema::FieldPath at = path_.field(key);
    if (const json::array* items = values->if_array()) {
      for (size_t i = 0; i < items->size(); ++i) visit((*items)[i], at.item(i));
    } else if (const json::object* entries = values->if_object()) {
      for (const json::key_value_pair& entry : *entries) visit(entry.value(), at.key(entry.key()));
    }
  }

  explicit operator bool() const { return present_; }
  const json::object& object() const { return *object_; }
  const schema::FieldPath& path() const { return path_; }
  // An object with a uid was accepted once, by a server of any version, and may since have been trimmed or renamed.
  // Only the values that the engine computes with are checked again: no name formats, and no required fields.
  bool admitted() const { return admitted_; }
  // A client gets Kubernetes' complaints to the letter. The author of a file gets shorter ones, each with a fix and
  // with the exact place, which gives the line.
  bool verbatim() const { return causes_ != nullptr; }

  bool has(std::string_view key) const {
    const json::value* value = fields::find(*object_, key);
    return value != nullptr && !value->is_null();
  }
  std::string_view text(std::string_view key) const { return fields::text(*object_, key); }
  std::optional<int64_t> integer(std::string_view key) const { return fields::integer(*object_, key); }
  // Of a list or a map.
  size_t size(std::string_view key) const;

  // Present, and not an empty string or list. Returns whether it is.
  bool require(std::string_view key, std::string_view fix, std::string_view detail = {}) const;
  void one_of(std::string_view key, Words allowed) const;
  void require_one_of(std::string_view key, Words allowed) const;
  void at_least(std::string_view key, int64_t lowest) const;
  void positive(std::string_view key) const;
  void in_range(std::string_view key, int64_t lowest, int64_t highest) const;
  void not_above(std::string_view key, std::string_view other_key) const;
  void format(std::string_view key, const Format& format) const;
  void require_format(std::string_view key, const Format& format, std::string_view fix) const;
  // Of each string in a list.
  void formats(std::string_view key, const Format& format) const;

  void invalid(std::string_view key, std::string_view detail, std::string_view fix) const;
  void forbidden(std::string_view key, std::string_view detail, std::string_view fix) const;
  void missing(std::string_view key, std::string_view detail, std::string_view fix) const;

  // The same for any place in the document.
  void one_of_at(const schema::FieldPath& at, std::string_view value, Words allowed) const;
  void format_at(const schema::FieldPath& at, std::string_view value, const Format& format) const;
  void invalid_at(const schema::FieldPath& at, const json::value& value, std::string_view detail,
                  std::string_view fix) const;
  // Kubernetes names the map, not the entry, in some complaints.
  const schema::FieldPath& entry_or_map(const schema::FieldPath& entry) const {
    return verbatim() ? *entry.parent : entry;
  }
  void error_at(const schema::FieldPath& at, std::string message, std::string_view fix) const;
  void warn_at(const schema::FieldPath& at, std::string_view message, std::string_view fix) const;

 private:
  FieldValidator(const FieldValidator& parent, const json::object* object, const schema::FieldPath& path);
  // The object itself for an empty key.
  schema::FieldPath path_of(std::string_view key) const { return key.empty() ? path_ : path_.field(key); }

  std::string shown(const json::value& value) const;

  // Either the first two or the third.
  const yamljson::Document* document_ = nullptr;
  Diagnostics* diagnostics_ = nullptr;
  std::vector<Cause>* causes_ = nullptr;
  const json::object* object_;
  schema::FieldPath path_;
  bool present_ = true;
  bool admitted_ = false;
};

// The values that a field has taken among the items of a list, where none may repeat.
class UniqueValues {
 public:
  void add(const FieldValidator& item, std::string_view key) { add(item, key, item.path().field(key)); }
  void add(const FieldValidator& item, std::string_view key, const schema::FieldPath& blamed);
  bool contains(std::string_view value) const;

 private:
  absl::InlinedVector<std::string_view, 8> seen_;
};

}  // namespace stowage::apimachinery::validation
