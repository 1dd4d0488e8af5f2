#include "yamljson/parse_yaml.h"

#include <gtest/gtest.h>
#include <boost/json/serialize.hpp>

namespace stowage::test {
namespace {

using namespace std::string_literals;

TEST(ParseYaml, ReadsOnePlainDocument) {
  struct Case {
    const char* name;
    std::string text;
    const char* want;
  };
  const Case cases[] = {
      {"nothing", "# note\n", "null"},
      {"empty documents around one", "---\n---\na: yes\n---\n", R"({"a":true})"},
      {"a list stays whole", "kind: List\nitems: [{a: 1}]", R"({"kind":"List","items":[{"a":1}]})"},
      {"a warning is a field", "Warning: old\na: 1", R"({"Warning":"old","a":1})"},
      {"notes are a field", "---\n# Source: a\nNOTES: b", R"({"NOTES":"b"})"},
      {"JSON with a surrogate pair", R"({"a": "\ud83d\ude00"})", "{\"a\":\"\U0001F600\"}"},
      {"UTF-16 with a mark", "\xFF\xFEx\0:\0 \0z\0"s, R"({"x":"z"})"},
      {"two documents", "a: 1\n---\nb: 2", "line 3: a second document starts here"},
      {"an unknown alias", "a: 1\nb: *c", "line 2: *c refers to no anchor"},
  };
  for (const Case& c : cases) {
    std::string got;
    try {
      got = json::serialize(yamljson::parse_yaml(c.text));
    } catch (const yamljson::YamlError& error) {
      got = "line " + std::to_string(error.line) + ": " + error.message;
    }
    EXPECT_EQ(got, c.want) << c.name;
  }
}

}  // namespace
}  // namespace stowage::test
