#include "yamljson/parse_yaml.h"

#include <boost/json/parse.hpp>

#include "base/input_limits.h"
#include "yamljson/yaml_builder.h"

namespace stowage::yamljson {

json::value parse_yaml(std::string_view text) {
  std::shared_ptr<InputText> input;
  try {
    input = InputText::copy_of(text);
  } catch (const std::runtime_error& error) {
    throw YamlError{.message = error.what()};
  }
  // libyaml refuses some of JSON, such as surrogate pairs.
  json::error_code not_json;
  json::value document = json::parse(input->view(), not_json, {}, {.max_depth = input_limits::kNesting});
  if (!not_json) return document;

  size_t alias_budget = YamlBuilder::alias_budget_for(input->view());
  YamlEvents events(*input, 0, input->view().size());
  while (events.next_document()) {
    const int line = events.line();
    const json::value value = YamlBuilder(events, alias_budget).build_object(0).value;
    if (value.is_null()) continue;
    if (!document.is_null()) throw YamlError{line, "a second document starts here", "join the two, or remove one"};
    document = value;
  }
  return document;
}

}  // namespace stowage::yamljson
