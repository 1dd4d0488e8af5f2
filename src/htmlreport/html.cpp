#include "htmlreport/html.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "base/format.h"

namespace stowage::htmlreport {
namespace {

struct WebFile {
  const char* text;
  const char* sha256;  // in hex
};

constexpr WebFile kMarkup{
#include "web/page.html.inc"
};
constexpr WebFile kStyle{
#include "web/page.css.inc"
};
constexpr WebFile kScript{
#include "web/page.js.inc"
};

std::string source_of(const WebFile& file) {
  return fmt::format("'sha256-{}'", absl::Base64Escape(absl::HexStringToBytes(file.sha256)));
}

std::string assembled(std::string_view data, std::string_view connect_source) {
  // Only the page's own script and style count, and the script cannot turn text into markup.
  const std::string policy = fmt::format(
      "default-src 'none'; script-src {}; style-src {}; img-src data:; connect-src {}; base-uri 'none'; "
      "form-action 'none'; require-trusted-types-for 'script'",
      source_of(kScript), source_of(kStyle), connect_source);
  // JSON has this character only in its strings, where it could end the element.
  const std::string inert_data = absl::StrReplaceAll({data.data(), data.size()}, {{"<", "\\u003c"}});
  return absl::StrReplaceAll(
      kMarkup.text,
      {{"@POLICY@", policy}, {"@STYLE@", kStyle.text}, {"@SCRIPT@", kScript.text}, {"@DATA@", inert_data}});
}

}  // namespace

std::string page_with(std::string_view data) { return assembled(data, "'none'"); }

std::string live_page() { return assembled("null", "'self'"); }

}  // namespace stowage::htmlreport
