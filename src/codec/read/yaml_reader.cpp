#include "codec/read/yaml_reader.h"

#include <absl/strings/ascii.h>

#include "codec/read/limits.h"
#include "codec/read/strings.h"
#include "codec/read/yaml_builder.h"

namespace stowage {
namespace {

// The start of the next line that is `word`, alone or before white space; else `end`.
size_t find_marker_line(InputText& input, std::string_view word, size_t from, size_t end) {
  const std::string needle = "\n" + std::string(word);
  for (; (from = input.find(needle, from, end)) != std::string_view::npos; ++from) {
    const size_t after = from + needle.size();
    if (after == end || absl::ascii_isspace(input.view()[after])) return from + 1;
  }
  return end;
}

// Whether there is nothing to read: only comments and directives, or what Helm prints around its manifests.
bool is_yaml_preamble(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = strings::trimmed(strings::take_until(rest, '\n'));
    if (line.starts_with("# Source: ") && line.ends_with("/NOTES.txt")) return true;
    if (line.empty() || line == "---" || line[0] == '#' || line[0] == '%') continue;
    const std::string_view head = text.substr(0, 1024);
    return ((line.starts_with("NAME: ") || line.starts_with("Release \"")) &&
            strings::contains(head, "\nREVISION: ")) ||
           (line.starts_with("Pulled: ") && strings::contains(head, "\nDigest: "));
  }
  return true;
}

// Reads only the top-level scalars of a list.
ItemType look_ahead_for_item_type(InputText& input, size_t begin, size_t end) {
  YamlEvents events(input, begin, end);
  while (events.type() != YAML_MAPPING_START_EVENT) events.next();
  json::object list;
  for (events.next(); events.type() != YAML_MAPPING_END_EVENT; events.next()) {
    const std::string key(events.type() == YAML_SCALAR_EVENT ? events.text() : "");
    events.skip_value();
    events.next();
    if (events.type() == YAML_SCALAR_EVENT) list[key] = events.text();
    events.skip_value();
  }
  return ItemType::of_list(list);
}

void read_yaml_part(InputText& input, size_t begin, size_t end, ObjectStream& stream, size_t& alias_budget) {
  YamlEvents events(input, begin, end);
  try {
    for (events.next(); events.type() != YAML_STREAM_END_EVENT; events.next()) {
      if (events.type() != YAML_DOCUMENT_START_EVENT) continue;
      events.next();
      YamlBuilder(events, stream, alias_budget, [&] { return look_ahead_for_item_type(input, begin, end); }).read();
    }
  } catch (const YamlError& error) {
    stream.error(error.line, error.message, error.fix);
  }
}

}  // namespace

void read_yaml_documents(InputText& input, size_t begin, ObjectStream& stream) {
  const std::string_view text = input.view();
  size_t alias_budget = input_limits::kAliasBytesPerObject + input_limits::kAliasBytesPerInputByte * text.size();
  // Like kubectl, this splits at separator lines before it parses.
  for (size_t end = 0; begin < text.size(); begin = end) {
    end = find_marker_line(input, "---", begin, text.size());
    // Files that were joined keep their byte order marks.
    const size_t second_line = text.substr(begin, 6).find("\n\xEF");
    if (text.substr(begin).starts_with("---") && second_line != std::string_view::npos) begin += second_line + 1;
    const std::string_view part = text.substr(begin, end - begin);
    if (is_yaml_preamble(part)) continue;
    const bool from_helm = strings::contains(part.substr(0, 20), "# Source: ");
    const size_t notes = from_helm ? find_marker_line(input, "NOTES:", begin, end) : end;
    read_yaml_part(input, begin, notes, stream, alias_budget);
    if (notes != end) return;
  }
}

}  // namespace stowage
