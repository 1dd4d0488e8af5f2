#include "base/diagnostics.h"

#include <gtest/gtest.h>

#include "base/spelling.h"

namespace stowage {
namespace {

TEST(Diagnostics, NamesFileLineFieldAndFixOnce) {
  Diagnostics diagnostics;
  const Problem problem{"app.yaml", 12, "Deployment default/web", "spec.replicas", "is negative", "use 0 or more"};
  diagnostics.error(problem);
  diagnostics.error(problem);
  ASSERT_EQ(diagnostics.problems().size(), 1U);
  EXPECT_EQ(diagnostics.error_count(), 2);
  EXPECT_EQ(diagnostics.problems()[0].str(),
            "app.yaml:12: error: Deployment default/web: spec.replicas: is negative\n  fix: use 0 or more");
}

TEST(Spelling, FindsOnlyCloseWords) {
  const std::string_view known[] = {"nodeName", "nodeSelector", "tolerations"};
  EXPECT_EQ(likely_word("nodeSelecter", known), "nodeSelector");
  EXPECT_EQ(likely_word("NODENAME", known), "nodeName");
  EXPECT_EQ(likely_word("tolreations", known), "tolerations");
  EXPECT_EQ(likely_word("volumes", known), std::nullopt);
}

}  // namespace
}  // namespace stowage
