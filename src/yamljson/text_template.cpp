#include "yamljson/text_template.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "yamljson/yaml_scalar.h"

namespace stowage::yamljson {
namespace {

namespace json = boost::json;

constexpr size_t kMaxString = 4096;

size_t common_prefix_size(std::string_view a, std::string_view b) {
  const size_t size = std::min(a.size(), b.size());
  size_t same = 0;
  while (same + 32 <= size && std::memcmp(&a[same], &b[same], 32) == 0) same += 32;
  while (same + 8 <= size && std::memcmp(&a[same], &b[same], 8) == 0) same += 8;
  while (same < size && a[same] == b[same]) ++same;
  return same;
}

template <class Allowed>
std::string_view leading_run(std::string_view text, size_t longest, const Allowed& allowed) {
  text = text.substr(0, longest);
  return text.substr(0, std::find_if_not(text.begin(), text.end(), allowed) - text.begin());
}

// The start of `text`, if a parser would read it as just those characters in a blank of that style.
std::string_view filling_at(std::string_view text, TextTemplate::Style style) {
  constexpr size_t kMaxDigits = 9;
  if (style == TextTemplate::Style::kQuoted) {
    return leading_run(text, kMaxString, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
  }
  if (style == TextTemplate::Style::kDigits) {
    return leading_run(text, text.starts_with('0') ? 1 : kMaxDigits, [](char c) { return absl::ascii_isdigit(c); });
  }
  const std::string_view word = leading_run(text, kMaxString, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == ':' || c == '/' || c == '@' || c == '_';
  });
  const bool is_string =
      !word.empty() && absl::ascii_isalnum(word[0]) && word.back() != ':' && !resolve_plain_scalar(word);
  return is_string ? word : std::string_view();
}

}  // namespace

// Walks a value and its scalars side by side.
class TextTemplate::Cutter {
 public:
  Cutter(std::string_view text, std::span<const std::string_view> scalars) : text_(text), scalars_(scalars) {}

  void walk(const json::value& value) {
    const size_t parent = path_.size();
    if (const json::object* members = value.if_object()) {
      for (const json::key_value_pair& member : *members) {
        ++next_;
        append_key(member.key());
        walk(member.value());
        path_.resize(parent);
      }
    } else if (const json::array* items = value.if_array()) {
      for (size_t i = 0; i < items->size(); ++i) {
        append_key(fmt::format_int(i).c_str());
        walk((*items)[i]);
        path_.resize(parent);
      }
    } else if (next_++ < scalars_.size()) {
      add_blank(value, scalars_[next_ - 1]);
    }
  }

  bool paired_off() const { return next_ == scalars_.size(); }

  std::vector<Blank> blanks;

 private:
  void append_key(std::string_view key) {
    path_ += '/';
    for (size_t at = 0; (at = std::min(key.find('/'), key.find('~'))) != std::string_view::npos;
         key.remove_prefix(at + 1)) {
      path_.append(key.substr(0, at)).append(key[at] == '~' ? "~0" : "~1");
    }
    path_ += key;
  }

  void add_blank(const json::value& value, std::string_view written) {
    const auto begin = static_cast<size_t>(written.data() - text_.data());
    if (value.is_int64() && written == fmt::format_int(value.get_int64()).c_str()) {
      blanks.push_back({begin, written.size(), Style::kDigits, path_});
    }
    if (!value.is_string() || value.get_string().empty() || value.get_string().size() > kMaxString) return;
    const std::string_view meant = value.get_string();
    const std::string_view after = text_.substr(begin + written.size());
    if (written.starts_with('"') && written.substr(1, written.size() - 2) == meant) {
      blanks.push_back({begin + 1, meant.size(), Style::kQuoted, path_});
    } else if (written == meant && (after.starts_with('\n') || after.starts_with('\r'))) {
      blanks.push_back({begin, meant.size(), Style::kPlain, path_});
    }
  }

  std::string_view text_;
  std::span<const std::string_view> scalars_;
  size_t next_ = 0;
  std::string path_;
};

std::optional<TextTemplate> TextTemplate::cut(std::string_view text, std::span<const std::string_view> scalars,
                                              const json::value& value) {
  Cutter cutter(text, scalars);
  cutter.blanks.reserve(scalars.size() / 2);
  cutter.walk(value);
  if (!cutter.paired_off()) return std::nullopt;
  TextTemplate text_template;
  text_template.text_ = text;
  text_template.blanks_ = std::move(cutter.blanks);
  return text_template;
}

size_t TextTemplate::match(std::string_view text, std::vector<Filling>& fillings) const {
  fillings.clear();
  const std::string_view own = text_;
  size_t own_at = 0;
  size_t at = 0;
  for (auto blank = blanks_.begin();; ++blank) {
    const size_t same = common_prefix_size(own.substr(own_at), text.substr(at));
    own_at += same;
    at += same;
    if (own_at == own.size()) return at;
    while (blank != blanks_.end() && blank->begin + blank->size < own_at) ++blank;
    if (blank == blanks_.end() || blank->begin > own_at) return 0;

    at -= own_at - blank->begin;
    const std::string_view filling = filling_at(text.substr(at), blank->style);
    if (filling.empty()) return 0;
    fillings.push_back({static_cast<size_t>(blank - blanks_.begin()), filling});
    at += filling.size();
    own_at = blank->begin + blank->size;
  }
}

std::vector<std::string_view> json_scalars(std::string_view text) {
  const auto is_literal = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '+' || c == '.'; };
  std::vector<std::string_view> scalars;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at++;
    if (text[start] == ' ') continue;
    if (text[start] == '"') {
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      scalars.push_back(text.substr(start, ++at - start));
    } else if (is_literal(text[start])) {
      while (at < text.size() && is_literal(text[at])) ++at;
      scalars.push_back(text.substr(start, at - start));
    }
  }
  return scalars;
}

}  // namespace stowage::yamljson
