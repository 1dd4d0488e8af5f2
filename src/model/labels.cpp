#include "model/labels.h"

#include <algorithm>

#include "base/format.h"

namespace stowage {

Labels::Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
  for (const auto& [key, value] : pairs) set(Symbol(key), Symbol(value));
}

bool Labels::includes(const Labels& wanted) const {
  return std::all_of(wanted.begin(), wanted.end(), [&](const Label& label) {
    const Symbol* value = value_of(label.key);
    return value != nullptr && *value == label.value;
  });
}

void Labels::set(Symbol key, Symbol value) {
  auto* const place = std::partition_point(labels_.begin(), labels_.end(), [&](const Label& l) { return l.key < key; });
  if (place != labels_.end() && place->key == key) {
    place->value = value;
  } else {
    labels_.insert(place, {key, value});
  }
}

void Labels::set_all(const Labels& others) {
  for (const Label& label : others) set(label.key, label.value);
}

void Labels::erase(Symbol key) {
  if (auto* const found = std::ranges::find(labels_, key, &Label::key); found != labels_.end()) labels_.erase(found);
}

std::string Labels::str() const {
  std::string text;
  for (const Label& label : labels_) text += fmt::format("{}{}={}", text.empty() ? "" : ",", label.key, label.value);
  return text;
}

}  // namespace stowage
