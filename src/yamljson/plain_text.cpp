#include "yamljson/plain_text.h"

#include <absl/strings/ascii.h>

#include "base/strings.h"

namespace stowage::yamljson {
namespace {

bool is_tool_warning(std::string_view line) {
  if (line.starts_with("Warning: ") || line.starts_with("WARNING: ") || line.starts_with("level=WARN ")) return true;
  // Helm's "walk.go:74: ..." and klog's "W0131 09:00:00.000000 1 loader.go:221] ...".
  const std::string_view word = line.substr(0, line.find(' '));
  const bool is_klog = word.size() == 5 && strings::contains("IWE", word[0]) && absl::ascii_isdigit(word[1]);
  return is_klog ? strings::contains(line, ".go:") : strings::contains(word, ".go:") && absl::ascii_islower(word[0]);
}

}  // namespace

size_t tool_warnings_size(std::string_view text) {
  constexpr size_t kMaxLine = 4096;
  for (size_t size = 0;;) {
    const std::string_view rest = text.substr(size, kMaxLine);
    const size_t end = rest.find('\n');
    if (end == std::string_view::npos || !is_tool_warning(rest.substr(0, end))) return size;
    size += end + 1;
  }
}

std::string fix_for_stray_text(std::string_view line) {
  const std::string start = absl::AsciiStrToLower(std::string(strings::trimmed(line.substr(0, 64))));
  if (start.starts_with("```")) return "remove the ``` lines, which belong to the Markdown around the manifest";
  if (start.starts_with("<!doctype") || start.starts_with("<html")) return "this is a web page: download the raw file";
  if (start.starts_with("<<<<<<<") || start.starts_with("=======") || start.starts_with(">>>>>>>")) {
    return "resolve the merge conflict";
  }
  if (line.starts_with("NAME  ") || line.starts_with("NAMESPACE  ")) {
    return "this is kubectl's table: add -o yaml to `kubectl get`";
  }
  if (strings::contains(line, "\u00A0")) {
    return "replace the no-break spaces in this line with plain spaces";
  }
  return {};
}

}  // namespace stowage::yamljson
