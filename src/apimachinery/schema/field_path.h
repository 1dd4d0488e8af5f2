#pragma once

#include <string>
#include <string_view>

namespace stowage::apimachinery::schema {

// The way to a field, as a chain on the stack. It becomes text only when there is something to report.
struct FieldPath {
  enum class Step : uint8_t { kField, kKey, kIndex };

  const FieldPath* parent = nullptr;  // null for the document itself
  Step step = Step::kField;
  std::string_view name;
  size_t index = 0;

  FieldPath field(std::string_view child) const { return {this, Step::kField, child}; }
  FieldPath key(std::string_view child) const { return {this, Step::kKey, child}; }
  FieldPath item(size_t child) const { return {this, Step::kIndex, {}, child}; }

  // "spec.containers[0].resources.limits[nvidia.com/gpu]"
  std::string str() const {
    if (parent == nullptr) return {};
    const std::string above = parent->str();
    if (step == Step::kField) return above + (above.empty() ? "" : ".") + std::string(name);
    return above + "[" + (step == Step::kKey ? std::string(name) : std::to_string(index)) + "]";
  }
};

}  // namespace stowage::apimachinery::schema
