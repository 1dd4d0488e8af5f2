#pragma once

#include <string_view>

namespace stowage::rules {

// A syntax for names, with the words for breaking it.
struct Format {
  bool (*matches)(std::string_view);
  size_t longest;
  std::string_view rule;
  std::string_view fix;

  bool allows(std::string_view text) const { return text.size() <= longest && matches(text); }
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

}  // namespace stowage::rules
