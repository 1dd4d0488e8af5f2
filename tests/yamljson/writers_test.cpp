#include <boost/json/parse.hpp>
#include "base/random.h"
#include "yamljson/json_writer.h"
#include "yamljson/list_writer.h"
#include "yamljson/reading.h"
#include "yamljson/yaml_writer.h"

namespace stowage::reading {
namespace {

std::string awkward_text(Random& random) {
  static constexpr std::string_view kPieces[] = {
      "a",  "yes",  "null", "~",    "1",      "0x1",    ".5",     "e3",     "_",         "-",  "---", "...",
      " ",  ":",    "#",    "\n",   "\n",     "\t",     "\r",     "\"",     "'",         "\\", "{",   "]",
      "<<", "*",    "&",    "!",    "|",      ">",      "%",      "@",      "?",         ",",  "é",   "\x01",
      "😀",  ".inf", "=",    "\x7F", "\u0085", "\u2028", "\uFEFF", "\uFFFF", "2025-01-31"};
  std::string text(random.chance(0.01) ? 1100 : 0, 'k');
  for (int i = random.between(0, 4); i > 0; --i) text += random.pick(kPieces);
  return text;
}

json::value awkward_value(Random& random, int depth) {
  const int choice = random.between(0, depth > 0 ? 9 : 5);
  if (choice == 0) return random.chance(0.3) ? json::value() : json::value(random.chance(0.5));
  if (choice == 1)
    return random.chance(0.5) ? json::value(static_cast<int64_t>(random.next())) : random.between(-9, 9) + 0.25;
  if (choice <= 5) return json::value(awkward_text(random));
  json::array items;
  json::object members;
  for (int i = random.between(0, 4); i > 0; --i) {
    if (choice <= 7) {
      items.push_back(awkward_value(random, depth - 1));
    } else {
      members[awkward_text(random)] = awkward_value(random, depth - 1);
    }
  }
  return choice <= 7 ? json::value(std::move(items)) : json::value(std::move(members));
}

TEST(Writers, WriteWhatReadsBackTheSame) {
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed, "writers");
    json::object body;
    const std::string key = awkward_text(random);
    body[key] = awkward_value(random, 4);
    for (const auto write : {yamljson::write_yaml, yamljson::write_json}) {
      std::string text;
      write(body, text, 2 * random.between(0, 1));
      const Result result = read(text);
      ASSERT_EQ(result.report(), "") << "seed " << seed << "\n" << text;
      ASSERT_TRUE(result.documents.size() == 1 && result.documents[0].body == body) << "seed " << seed << "\n" << text;
    }
  }
}

TEST(Writers, FollowKubectlsStyle) {
  std::string text;
  yamljson::write_yaml(object(R"({b: [{d: "on", c: [], e: "2025-01-31T09:00:00Z"}, "*"], a: {f: "x\ny\n", g: 100m}})"),
                       text);
  EXPECT_EQ(text, R"(a:
  f: |
    x
    y
  g: 100m
b:
- c: []
  d: "on"
  e: "2025-01-31T09:00:00Z"
- '*'
)");
  text.clear();
  yamljson::write_json(object("{b: [0.5], a: {}}"), text);
  EXPECT_EQ(text, "{\n    \"a\": {},\n    \"b\": [\n        0.5\n    ]\n}");
}

TEST(ListWriter, WritesWhatTheWholeObjectWouldGive) {
  for (const char* others : {"{}", R"({"a": {"b": 1}})", R"({"z": "x"})", R"({"a": 1, "b": [2], "x": {}, "z": 4})"}) {
    const json::object around = json::parse(others).as_object();
    for (const char* items : {"{nodes: []}", "{nodes: [{a: [1]}, {b: 2}]}"}) {
      json::object whole = around;
      whole["nodes"] = object(items).at("nodes");
      for (const yamljson::ListFormat format : {yamljson::ListFormat::kJson, yamljson::ListFormat::kYaml}) {
        std::string expected;
        format == yamljson::ListFormat::kJson ? yamljson::write_json(whole, expected)
                                              : yamljson::write_yaml(whole, expected);
        std::string text;
        const yamljson::TextSink sink = [&](std::string_view piece) { text += piece; };
        yamljson::ListWriter writer(format, sink, "nodes", around);
        for (const json::value& item : whole["nodes"].as_array()) writer.add(item.as_object());
        writer.close();
        EXPECT_EQ(text, format == yamljson::ListFormat::kJson ? expected + "\n" : expected);
      }
    }
  }
}

}  // namespace
}  // namespace stowage::reading
