#include "model/selector.h"

#include <algorithm>
#include <charconv>

#include "base/format.h"

namespace stowage {
namespace {

std::optional<int64_t> label_number(Symbol symbol) {
  std::string_view text = symbol.view();
  if (text.starts_with('+')) text.remove_prefix(1);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

void append_requirements(std::string& text, const std::vector<Requirement>& requirements) {
  for (const Requirement& requirement : requirements) text += (text.empty() ? "" : ",") + requirement.str();
}

class SelectorParser {
 public:
  explicit SelectorParser(std::string_view text) : rest_(text) {}

  std::optional<LabelSelector> parse() {
    LabelSelector selector;
    if (at_end()) return selector;
    do {
      std::optional<Requirement> next = requirement();
      if (!next) return std::nullopt;
      selector.expressions.push_back(std::move(*next));
    } while (take(","));
    return at_end() ? std::optional(selector) : std::nullopt;
  }

 private:
  std::optional<Requirement> requirement() {
    const bool negated = take("!");
    const Symbol key(word());
    if (key.empty()) return std::nullopt;
    if (negated) return Requirement{key, Operator::kDoesNotExist, {}};
    if (take("!=")) return Requirement{key, Operator::kNotIn, {Symbol(word())}};
    if (take("==") || take("=")) return Requirement{key, Operator::kIn, {Symbol(word())}};
    if (take(">")) return comparison(key, Operator::kGt);
    if (take("<")) return comparison(key, Operator::kLt);
    const std::string_view verb = word();
    if (verb.empty()) return Requirement{key, Operator::kExists, {}};
    if ((verb != "in" && verb != "notin") || !take("(")) return std::nullopt;
    Requirement set{key, verb == "in" ? Operator::kIn : Operator::kNotIn, {}};
    do {
      set.values.emplace_back(word());
    } while (take(","));
    return take(")") ? std::optional(set) : std::nullopt;
  }

  std::optional<Requirement> comparison(Symbol key, Operator op) {
    const Symbol bound(word());
    return label_number(bound) ? std::optional(Requirement{key, op, {bound}}) : std::nullopt;
  }

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_.empty();
  }

  bool take(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view word() {
    if (at_end()) return {};
    constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    const std::string_view found = rest_.substr(0, rest_.find_first_not_of(kLetters));
    rest_.remove_prefix(found.size());
    return found;
  }

  std::string_view rest_;
};

}  // namespace

bool Requirement::matches(const Labels& labels) const {
  if (op != Operator::kIn) return accepts(labels.find(key));
  const Symbol* value = labels.value_of(key);
  return value != nullptr && std::find(values.begin(), values.end(), *value) != values.end();
}

bool Requirement::accepts(std::optional<Symbol> value) const {
  const auto listed = [&] { return value && std::find(values.begin(), values.end(), *value) != values.end(); };
  switch (op) {
    case Operator::kIn:
      return listed();
    case Operator::kNotIn:
      return !listed();
    case Operator::kExists:
      return value.has_value();
    case Operator::kDoesNotExist:
      return !value;
    case Operator::kGt:
    case Operator::kLt:
      break;
  }
  if (!value || values.size() != 1) return false;
  const std::optional<int64_t> actual = label_number(*value);
  const std::optional<int64_t> bound = label_number(values[0]);
  return actual && bound && (op == Operator::kGt ? *actual > *bound : *actual < *bound);
}

std::string Requirement::str() const {
  std::string list;
  for (size_t i = 0; i < values.size(); ++i) list += fmt::format("{}{}", i > 0 ? "," : "", values[i]);
  switch (op) {
    case Operator::kIn:
      return values.size() == 1 ? fmt::format("{}={}", key, list) : fmt::format("{} in ({})", key, list);
    case Operator::kNotIn:
      return values.size() == 1 ? fmt::format("{}!={}", key, list) : fmt::format("{} notin ({})", key, list);
    case Operator::kDoesNotExist:
      return fmt::format("!{}", key);
    case Operator::kGt:
      return fmt::format("{}>{}", key, list);
    case Operator::kLt:
      return fmt::format("{}<{}", key, list);
    case Operator::kExists:
      break;
  }
  return key.str();
}

std::optional<LabelSelector> LabelSelector::parse(std::string_view text) { return SelectorParser(text).parse(); }

bool LabelSelector::matches(const Labels& labels) const {
  return labels.includes(match_labels) &&
         std::all_of(expressions.begin(), expressions.end(), [&](const Requirement& r) { return r.matches(labels); });
}

std::string LabelSelector::str() const {
  std::string text = match_labels.str();
  append_requirements(text, expressions);
  return text;
}

bool NodeSelectorTerm::matches(Symbol node_name, const Labels& labels) const {
  if (expressions.empty() && fields.empty()) return false;
  return std::all_of(expressions.begin(), expressions.end(), [&](const Requirement& r) { return r.matches(labels); }) &&
         std::all_of(fields.begin(), fields.end(), [&](const Requirement& r) { return r.accepts(node_name); });
}

std::string NodeSelectorTerm::str() const {
  std::string text;
  append_requirements(text, expressions);
  append_requirements(text, fields);
  return text;
}

bool NodeSelector::matches(Symbol node_name, const Labels& labels) const {
  return std::any_of(terms.begin(), terms.end(), [&](const auto& term) { return term.matches(node_name, labels); });
}

}  // namespace stowage
