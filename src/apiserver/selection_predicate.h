#pragma once

#include <string>
#include <vector>

#include "apiserver/stored_object.h"
#include "model/selector.h"

namespace stowage::apiserver {

// The namespace, label selector and field selector of a list or a watch, as storage.SelectionPredicate.
class SelectionPredicate {
 public:
  // An empty `ns` stands for all. Throws a StatusError for a selector that cannot be read.
  SelectionPredicate(Symbol kind, std::string ns, std::string_view label_selector, std::string_view field_selector);

  bool matches(const StoredObject& stored) const;
  const std::string& ns() const { return ns_; }
  void require_name(std::string name) { terms_.push_back({kName, std::move(name), true}); }

 private:
  static constexpr int kName = -1;
  static constexpr int kNamespace = -2;
  struct Term {
    int field;  // or its place among the kind's selectable fields
    std::string value;
    bool is_equal;
  };

  static int field_labelled(Symbol kind, std::string_view label);

  std::string ns_;
  LabelSelector labels_;
  std::vector<Term> terms_;
};

}  // namespace stowage::apiserver
