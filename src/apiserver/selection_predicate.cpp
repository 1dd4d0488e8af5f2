#include "apiserver/selection_predicate.h"

#include <algorithm>

#include "apiserver/status.h"
#include "base/format.h"

namespace stowage::apiserver {
namespace {

// A backslash takes the next character as it is.
std::vector<std::string> field_terms(std::string_view selector) {
  std::vector<std::string> terms(1);
  for (size_t i = 0; i < selector.size(); ++i) {
    if (selector[i] == ',') {
      terms.emplace_back();
    } else {
      if (selector[i] == '\\' && i + 1 < selector.size()) ++i;
      terms.back() += selector[i];
    }
  }
  std::erase(terms, "");
  return terms;
}

std::string_view nth_field_value(std::string_view values, int place) {
  for (; place > 0; --place) values.remove_prefix(values.find('\0') + 1);
  return values.substr(0, values.find('\0'));
}

}  // namespace

SelectionPredicate::SelectionPredicate(Symbol kind, std::string ns, std::string_view label_selector,
                                       std::string_view field_selector)
    : ns_(std::move(ns)) {
  if (!label_selector.empty()) {
    std::optional<LabelSelector> parsed = LabelSelector::parse(label_selector);
    if (!parsed)
      throw StatusError::bad_request(fmt::format("unable to parse requirement: \"{}\" is no selector", label_selector));
    labels_ = std::move(*parsed);
  }
  for (const std::string& term : field_terms(field_selector)) {
    const size_t equals = term.find('=');
    if (equals == std::string::npos) {
      throw StatusError::bad_request(
          fmt::format("invalid selector: '{}'; can't understand '{}'", field_selector, term));
    }
    const bool is_negated = equals > 0 && term[equals - 1] == '!';
    const bool is_doubled = !is_negated && term[equals + 1] == '=';
    terms_.push_back({field_labelled(kind, std::string_view(term).substr(0, is_negated ? equals - 1 : equals)),
                      term.substr(equals + (is_doubled ? 2 : 1)), !is_negated});
  }
}

int SelectionPredicate::field_labelled(Symbol kind, std::string_view label) {
  if (label == "metadata.name") return kName;
  if (label == "metadata.namespace") return kNamespace;
  // As events.k8s.io calls them.
  std::string core(label == "reportingController" ? "reportingComponent" : label);
  if (core.starts_with("regarding.")) core.replace(0, core.find('.'), "involvedObject");
  const std::span<const SelectableField> known = selectable_fields(kind);
  const auto found =
      std::find_if(known.begin(), known.end(), [&](const SelectableField& field) { return field.label == core; });
  if (found != known.end()) return static_cast<int>(found - known.begin());
  throw StatusError::bad_request(
      known.empty()
          ? fmt::format(R"("{}" is not a known field selector: only "metadata.name", "metadata.namespace")", label)
          : fmt::format("field label not supported: {}", label));
}

bool SelectionPredicate::matches(const StoredObject& stored) const {
  const auto holds = [&](const Term& term) {
    const std::string_view value = term.field == kName        ? stored.key.name
                                   : term.field == kNamespace ? stored.key.ns
                                                              : nth_field_value(stored.field_values, term.field);
    return (value == term.value) == term.is_equal;
  };
  return (ns_.empty() || stored.key.ns == ns_) && std::all_of(terms_.begin(), terms_.end(), holds) &&
         labels_.matches(stored.labels);
}

}  // namespace stowage::apiserver
