#include "base/diagnostics.h"

#include <gtest/gtest.h>

#include "base/did_you_mean.h"

namespace stowage {
namespace {

TEST(Diagnostics, NamesFileLineFieldAndFixOnce) {
  Diagnostics diagnostics;
  const Diagnostic diagnostic{"app.yaml",     12, "Deployment default/web", "spec.replicas", "is negative",
                              "use 0 or more"};
  diagnostics.error(diagnostic);
  diagnostics.error(diagnostic);
  ASSERT_EQ(diagnostics.all().size(), 1U);
  EXPECT_EQ(diagnostics.error_count(), 2);
  EXPECT_EQ(diagnostics.all()[0].str(),
            "app.yaml:12: error: Deployment default/web: spec.replicas: is negative\n  fix: use 0 or more");
}

TEST(Spelling, FindsOnlyCloseWords) {
  const std::string_view known[] = {"nodeName", "nodeSelector", "tolerations"};
  EXPECT_EQ(did_you_mean("nodeSelecter", known), "nodeSelector");
  EXPECT_EQ(did_you_mean("NODENAME", known), "nodeName");
  EXPECT_EQ(did_you_mean("tolreations", known), "tolerations");
  EXPECT_EQ(did_you_mean("volumes", known), std::nullopt);
}

}  // namespace
}  // namespace stowage
