#include <absl/algorithm/container.h>

#include "apimachinery/validation/rules.h"

namespace stowage::apimachinery::validation {

void check_label_map(const FieldValidator& parent, std::string_view key) {
  if (parent.admitted()) return;
  parent.each_value(key, [&](const json::value& value, const schema::FieldPath& at) {
    parent.format_at(parent.entry_or_map(at), at.name, kQualifiedName);
    parent.format_at(parent.entry_or_map(at), fields::text(value), kLabelValue);
  });
}

void check_labels_and_annotations(const FieldValidator& metadata) {
  constexpr size_t kMaxAnnotationBytes = size_t{256} << 10;
  if (metadata.admitted()) return;
  check_label_map(metadata, "labels");
  size_t bytes = 0;
  metadata.each_value("annotations", [&](const json::value& value, const schema::FieldPath& at) {
    metadata.format_at(metadata.entry_or_map(at), at.name, kAnnotationKey);
    bytes += at.name.size() + fields::text(value).size();
  });
  if (bytes > kMaxAnnotationBytes) {
    metadata.error_at(metadata.path().field("annotations"), "Too long: may not be more than 262144 bytes",
                      "move the large value to a ConfigMap");
  }
}

void check_selector_operator(const FieldValidator& expression, Words allowed) {
  if (!expression.verbatim()) return expression.require_one_of("operator", allowed);
  if (absl::c_linear_search(allowed, expression.text("operator"))) return;
  expression.invalid("operator", "not a valid selector operator", "");
}

void check_expression_values(const FieldValidator& expression) {
  const std::string_view operation = expression.text("operator");
  const size_t values = expression.size("values");
  if ((operation == "In" || operation == "NotIn") && values == 0) {
    expression.missing("values", "must be specified when `operator` is 'In' or 'NotIn'",
                       "list the values, or use Exists or DoesNotExist");
  }
  if ((operation == "Exists" || operation == "DoesNotExist") && values > 0) {
    expression.forbidden("values", "may not be specified when `operator` is 'Exists' or 'DoesNotExist'",
                         "remove the values, or use In or NotIn");
  }
  expression.require_format("key", kQualifiedName, "name the label to test");
}

void check_label_selector(const FieldValidator& selector) {
  check_label_map(selector, "matchLabels");
  selector.each("matchExpressions", [](const FieldValidator& expression) {
    check_selector_operator(expression, {"In", "NotIn", "Exists", "DoesNotExist"});
    check_expression_values(expression);
    expression.formats("values", kLabelValue);
  });
}

bool selector_is_empty(const FieldValidator& selector) {
  return selector.size("matchLabels") + selector.size("matchExpressions") == 0;
}

bool selector_matches(const FieldValidator& selector, const json::object& labels) {
  bool matches = true;
  selector.each_value("matchLabels", [&](const json::value& wanted, const schema::FieldPath& at) {
    const json::value* label = fields::find(labels, at.name);
    matches = matches && label != nullptr && *label == wanted;
  });
  selector.each("matchExpressions", [&](const FieldValidator& expression) {
    const std::string_view operation = expression.text("operator");
    const json::value* label = fields::find(labels, expression.text("key"));
    const json::array* values = fields::array(expression.object(), "values");
    const bool listed = label != nullptr && values != nullptr && absl::c_linear_search(*values, *label);
    if (operation == "In" || operation == "NotIn") matches = matches && listed == (operation == "In");
    if (operation == "Exists") matches = matches && label != nullptr;
    if (operation == "DoesNotExist") matches = matches && label == nullptr;
  });
  return matches;
}

}  // namespace stowage::apimachinery::validation
