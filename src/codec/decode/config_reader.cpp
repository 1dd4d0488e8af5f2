#include "codec/decode/config_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.h"
#include "codec/schema/fields.h"

namespace stowage {

std::string suggest_word(std::string_view typed, std::span<const std::string_view> known) {
  const std::optional<std::string_view> likely = likely_word(typed, known);
  return likely ? fmt::format("did you mean {}?", *likely) : fmt::format("use one of {}", fmt::join(known, ", "));
}

ConfigField ConfigField::at(const json::value* value, std::string path) const {
  ConfigField field = *this;
  field.value_ = value;
  field.object_ = value != nullptr ? value->if_object() : nullptr;
  field.path_ = std::move(path);
  return field;
}

bool ConfigField::expect(bool is_of_type, std::string_view type) const {
  if (present() && !is_of_type) error(fmt::format("must be {}", type));
  return is_of_type;
}

ConfigField ConfigField::operator[](std::string_view key) const {
  return at(fields::find(object(), key), fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key));
}

const json::object& ConfigField::object() const {
  static const json::object nothing;
  return expect(object_ != nullptr, "an object") ? *object_ : nothing;
}

void ConfigField::allow(std::initializer_list<std::string_view> keys) const {
  for (const json::key_value_pair& member : object()) {
    const std::string_view key = member.key();
    if (std::find(keys.begin(), keys.end(), key) != keys.end()) continue;
    (*this)[key].error("unknown field, which kube-scheduler refuses", suggest_word(key, keys));
  }
}

std::vector<ConfigField> ConfigField::items() const {
  std::vector<ConfigField> all;
  if (!expect(value_ != nullptr && value_->is_array(), "a list")) return all;
  for (const json::value& item : value_->get_array())
    all.push_back(at(&item, fmt::format("{}[{}]", path_, all.size())));
  return all;
}

std::string_view ConfigField::text() const {
  return expect(value_ != nullptr && value_->is_string(), "text") ? fields::text(*value_) : std::string_view();
}

size_t ConfigField::choice(std::initializer_list<std::string_view> words) const {
  const std::string_view word = text();
  const auto* found = std::find(words.begin(), words.end(), word);
  if (found != words.end()) return found - words.begin();
  if (!word.empty()) error(fmt::format("Unsupported value: \"{}\"", word), suggest_word(word, words));
  return 0;
}

int64_t ConfigField::number(int64_t if_absent, int64_t least, int64_t most) const {
  if (!expect(value_ != nullptr && value_->is_int64(), "a whole number")) return if_absent;
  const int64_t stated = value_->get_int64();
  if (stated >= least && stated <= most) return stated;
  error(fmt::format("Invalid value: {}: not in valid range [{}, {}]", stated, least, most));
  return if_absent;
}

bool ConfigField::flag() const {
  return expect(value_ != nullptr && value_->is_bool(), "true or false") && value_->get_bool();
}

void ConfigField::error(std::string message, std::string fix) const {
  diagnostics_->error(document_->problem(path_, std::move(message), std::move(fix)));
}

void ConfigField::warn(std::string message, std::string fix) const {
  diagnostics_->warn(document_->problem(path_, std::move(message), std::move(fix)));
}

}  // namespace stowage
