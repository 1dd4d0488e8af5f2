#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stowage::apimachinery::validation {

// A syntax for names, with the words for breaking it.
struct Format {
  bool (*matches)(std::string_view);
  size_t max_length;
  std::string_view rule;
  std::string_view fix;
  std::string_view examples;  // with which Kubernetes follows the rule

  bool allows(std::string_view text) const { return text.size() <= max_length && matches(text); }
  // All that Kubernetes says of a text that is not allowed.
  std::vector<std::string> complaints(std::string_view text) const;
};

extern const Format kDnsLabel;
extern const Format kDnsSubdomain;
extern const Format kServiceName;
extern const Format kPathSegment;
extern const Format kQualifiedName;
extern const Format kAnnotationKey;
extern const Format kLabelValue;
extern const Format kPortName;
extern const Format kVariableName;
extern const Format kConfigKey;

}  // namespace stowage::apimachinery::validation
