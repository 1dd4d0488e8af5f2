#include "apimachinery/validation/formats.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"

namespace stowage::apimachinery::validation {
namespace {

constexpr size_t kMaxLabel = 63;
constexpr size_t kMaxSubdomain = 253;
constexpr size_t kAnyLength = std::string_view::npos;

bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }

bool is_dns_label(std::string_view text) {
  return !text.empty() && text.front() != '-' && text.back() != '-' &&
         std::all_of(text.begin(), text.end(), [](char c) { return is_lower_or_digit(c) || c == '-'; });
}

bool is_dns_subdomain(std::string_view text) {
  if (text.empty() || text.back() == '.') return false;
  while (!text.empty()) {
    if (!is_dns_label(strings::take_until(text, '.'))) return false;
  }
  return true;
}

bool is_config_key(std::string_view text) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; };
  return !text.empty() && std::all_of(text.begin(), text.end(), allowed);
}

bool is_label_value(std::string_view text) {
  return text.empty() || (absl::ascii_isalnum(text.front()) && absl::ascii_isalnum(text.back()) && is_config_key(text));
}

bool is_qualified_name(std::string_view text) {
  if (strings::contains(text, '/') && !kDnsSubdomain.allows(strings::take_until(text, '/'))) return false;
  return !text.empty() && kLabelValue.allows(text);
}

bool is_annotation_key(std::string_view text) {
  return is_qualified_name(text) || is_qualified_name(absl::AsciiStrToLower(std::string(text)));
}

bool is_service_name(std::string_view text) { return is_dns_label(text) && !absl::ascii_isdigit(text[0]); }

bool is_path_segment(std::string_view text) {
  return text != "." && text != ".." && text.find_first_of("/%") == std::string_view::npos;
}

bool is_port_name(std::string_view text) {
  return is_dns_label(text) && !strings::contains(text, "--") &&
         std::any_of(text.begin(), text.end(), absl::ascii_isalpha);
}

bool is_variable_name(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return absl::ascii_isprint(c) && c != '='; });
}

constexpr std::string_view kQualifiedRule =
    "name part must consist of alphanumeric characters, '-', '_' or '.', must start and end with an alphanumeric "
    "character, and must be no more than 63 characters, after an optional DNS subdomain prefix and '/'";
constexpr std::string_view kQualifiedFix = "write a key like tier or example.com/tier";

std::vector<std::string> qualified_name_complaints(std::string_view text) {
  const std::string rule =
      "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character "
      "(e.g. 'MyName',  or 'my.name',  or '123-abc', regex used for validation is "
      "'([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";
  const auto slashes = std::count(text.begin(), text.end(), '/');
  if (slashes > 1) {
    return {"a qualified name " + rule + " with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')"};
  }
  std::vector<std::string> found;
  if (text.starts_with('/')) found.emplace_back("prefix part must be non-empty");
  if (const std::string_view prefix = slashes > 0 ? strings::take_until(text, '/') : ""; !prefix.empty()) {
    for (const std::string& complaint : kDnsSubdomain.complaints(prefix)) found.push_back("prefix part " + complaint);
  }
  if (text.empty()) found.emplace_back("name part must be non-empty");
  if (text.size() > kMaxLabel) found.emplace_back("name part must be no more than 63 characters");
  if (text.empty() || !is_label_value(text)) found.push_back("name part " + rule);
  return found;
}

}  // namespace

std::vector<std::string> Format::complaints(std::string_view text) const {
  if (rule == kQualifiedRule) return qualified_name_complaints(text);
  std::vector<std::string> found;
  if (text.size() > max_length) found.push_back(fmt::format("must be no more than {} characters", max_length));
  if (matches(text)) return found;
  if (matches == is_dns_label && is_dns_subdomain(text)) {
    found.emplace_back("must not contain dots");
  } else if (matches == is_port_name && is_dns_label(text) && !strings::contains(text, "--")) {
    found.emplace_back("must contain at least one letter (a-z)");
  } else {
    found.push_back(examples.empty() ? std::string(rule) : fmt::format("{} (e.g. {})", rule, examples));
  }
  return found;
}

const Format kDnsLabel{is_dns_label, kMaxLabel,
                       "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must "
                       "start and end with an alphanumeric character",
                       "use only a-z, 0-9 and -, as in my-name",
                       "'my-name',  or '123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?'"};
const Format kDnsSubdomain{
    is_dns_subdomain, kMaxSubdomain,
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or "
    "'.', and must start and end with an alphanumeric character",
    "use only a-z, 0-9, - and dots, as in my-name",
    "'example.com', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*'"};
const Format kServiceName{is_service_name, kMaxLabel,
                          "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an "
                          "alphabetic character, and end with an alphanumeric character",
                          "start with a letter, and use only a-z, 0-9 and -",
                          "'my-name',  or 'abc-123', regex used for validation is '[a-z]([-a-z0-9]*[a-z0-9])?'"};
const Format kPathSegment{is_path_segment, kAnyLength, "may not be '.' or '..', and may not contain '/' or '%'",
                          "choose a name without them"};
const Format kQualifiedName{is_qualified_name, kAnyLength, kQualifiedRule, kQualifiedFix};
const Format kAnnotationKey{is_annotation_key, kAnyLength, kQualifiedRule, kQualifiedFix};
const Format kLabelValue{is_label_value, kMaxLabel,
                         "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or "
                         "'.', and must start and end with an alphanumeric character",
                         "replace other characters with - or _; an annotation can hold any text",
                         "'MyValue',  or 'my_value',  or '12345', regex used for validation is "
                         "'(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?'"};
const Format kPortName{is_port_name, 15,
                       "must contain only alpha-numeric characters (a-z, 0-9) and single inner hyphens (-), and at "
                       "least one letter",
                       "write a name like http, or a port number without quotes"};
const Format kVariableName{is_variable_name, kAnyLength,
                           "a valid environment variable name must consist only of printable ASCII characters other "
                           "than '='",
                           "put the name in name, and the value in value"};
const Format kConfigKey{is_config_key, kMaxSubdomain,
                        "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
                        "replace other characters with - or _",
                        "'key.name',  or 'KEY_NAME',  or 'key-name', regex used for validation is '[-._a-zA-Z0-9]+'"};

}  // namespace stowage::apimachinery::validation
