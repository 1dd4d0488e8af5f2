#include "model/selector.h"

#include <gtest/gtest.h>

#include "support/builders.h"

namespace stowage::test {
namespace {

TEST(LabelSelector, ReadsKubectlsSyntaxAndMatches) {
  const Labels labels{{"app", "web"}, {"generation", "5"}, {"blank", ""}};
  const std::pair<const char*, bool> cases[] = {
      {"", true},          {"app=web", true},          {"app==db", false},         {"app!=db", true},
      {"absent!=x", true}, {"app in (db, web)", true}, {"app notin (web)", false}, {"app,!absent", true},
      {"absent", false},   {"blank=", true},           {"generation>4", true},     {"generation<5", false},
      {"app>4", false},
  };
  for (const auto& [text, matches] : cases) {
    SCOPED_TRACE(text);
    EXPECT_EQ(selector(text).matches(labels), matches);
    EXPECT_EQ(selector(selector(text).str()), selector(text));
  }
}

TEST(LabelSelector, RefusesBrokenSyntax) {
  for (const char* text : {"=web", "app=web,", "app in web", "app in (a", "app web", "a>b", "!"}) {
    EXPECT_FALSE(LabelSelector::parse(text)) << text;
  }
}

TEST(NodeSelectorTerm, EmptyMatchesNothingAndFieldsReadTheName) {
  EXPECT_FALSE(NodeSelectorTerm{}.matches("a"_s, {}));
  const NodeSelectorTerm named{.fields = {{"metadata.name"_s, Operator::kIn, {"a"_s}}}};
  EXPECT_TRUE(named.matches("a"_s, {}));
  EXPECT_FALSE(named.matches("b"_s, {}));
}

TEST(Taint, ReadsKubectlsSyntax) {
  for (const char* text : {"dedicated=db:NoSchedule", "spot:NoExecute"})
    EXPECT_EQ(Taint::parse(text).value().str(), text);
  for (const char* text : {"dedicated=db", "a:", ":NoSchedule", "a:Never"}) EXPECT_FALSE(Taint::parse(text)) << text;
}

}  // namespace
}  // namespace stowage::test
