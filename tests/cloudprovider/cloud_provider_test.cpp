#include <gmock/gmock.h>

#include "cloudprovider/provider_rig.h"

// What holds for Cluster API and externalgrpc alike.
namespace stowage::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class RealCloud : public testing::TestWithParam<ProviderRig::Kind> {};
INSTANTIATE_TEST_SUITE_P(Providers, RealCloud, testing::ValuesIn(kRealClouds),
                         [](const auto& one) { return cloud_name(one.param); });

TEST_P(RealCloud, StartsOnlyIfItsMachinesMayBeThisClusters) {
  struct Case {
    const char* name;
    const char* machines;
    bool is_refused;
  };
  const Case cases[] = {{"all run elsewhere", "RRR", true},
                        {"one runs elsewhere, and the others are being made", "CCR", true},
                        {"one is a node here", "NRR", false},
                        {"none runs yet", "CCC", false},
                        {"there is none", "", false}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(GetParam());
    rig.add_node("stranger", "other://stranger");
    rig.set_group("a", 3, c.machines);
    if (c.is_refused) {
      EXPECT_THAT([&] { rig.run_for(30s); }, testing::ThrowsMessage<InputError>(
                                                 AllOf(HasSubstr("none is a node of this"), HasSubstr("--context"))));
    } else {
      rig.run_for(2s);
    }
    EXPECT_EQ(rig.provider->is_ready(), !c.is_refused);
    EXPECT_EQ(rig.target("a"), 3);
  }
}

TEST_P(RealCloud, ChangesNothingWhileNoMachineIsANodeHere) {
  ProviderRig rig(GetParam());
  rig.options.autoscaler.scale_down_enabled = false;
  rig.set_group("a", 2, "NN");
  rig.run_for(2s);
  rig.set_group("a", 2, "RR");
  rig.add_app("waits", "1", "");
  rig.run_for(1min);
  EXPECT_FALSE(rig.provider->is_ready());
  EXPECT_EQ(rig.target("a"), 2);
  EXPECT_EQ(rig.deleted(), "");
  EXPECT_THAT(rig.server.log_text.str(), HasSubstr("autoscaling is stopped"));
  rig.set_group("a", 2, "NN");
  rig.run_for(2s);
  EXPECT_TRUE(rig.provider->is_ready());
}

TEST_P(RealCloud, LeavesAnotherClustersGroupAlone) {
  ProviderRig rig(GetParam());
  rig.set_group("ours", 1, "N");
  rig.set_group("theirs", 2, "RR");
  rig.run_for(30s);
  EXPECT_EQ(rig.deleted(), "ours-0");
  EXPECT_EQ(rig.target("theirs"), 2);
  EXPECT_THAT(rig.server.log_text.str(), HasSubstr("a node group is left alone"));
}

TEST_P(RealCloud, NamesEachInstanceThatItDeletes) {
  ProviderRig rig(GetParam());
  rig.set_group("a", 3, "NNC");
  rig.add_app("busy", "3", "a-0");
  rig.options.autoscaler.unneeded_time = 25s;
  rig.run_for(24s);
  EXPECT_THAT(rig.messages("DeleteUnregistered"), ElementsAre(AllOf(HasSubstr("mock://a-2"), HasSubstr("registered"))));
  rig.set_group("a", 2, "NN.");
  rig.run_for(10s);
  EXPECT_THAT(rig.messages("DeleteInstance"), ElementsAre(HasSubstr("mock://a-1")));
}

TEST_P(RealCloud, TimesEachMachine) {
  struct Case {
    const char* name;
    std::vector<const char*> every_six_seconds;
    const char* deleted;
  };
  const Case cases[] = {
      {"overlapping replacements", {"NNNC", "N.NNC", "N..NNC", "N...NNC", "N....NNC", "N.....NNC"}, ""},
      {"the stuck one among them", {"NNCC", "N.CNC", "N.C.NC", "N.C..NC"}, "a-2"},
      {"the old one, not the first", {"NNNC", "N.NC", "NCNC", "NCNC"}, "a-3"},
      {"replacements that never register",
       {"NNNC", "NNN.C", "NNN..C", "NNN...C", "NNN....C", "NNN.....C", "NNN......C"},
       "a-9"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(GetParam());
    rig.options.autoscaler.scale_down_enabled = false;
    for (const char* machines : c.every_six_seconds) {
      EXPECT_EQ(rig.deleted(), "");
      rig.set_group("a", 4, machines);
      rig.run_for(6s);
    }
    const bool times_out = *c.deleted != '\0';
    EXPECT_EQ(rig.deleted(), c.deleted);
    EXPECT_EQ(rig.target("a"), times_out ? 3 : 4);
    EXPECT_EQ(rig.messages("ScaleUpTimedOut").empty(), !times_out);
  }
}

TEST_P(RealCloud, StopsWaitingForAMachineThatCannotBeWithdrawn) {
  struct Case {
    const char* name;
    const char* machines;
    bool has_other_group;
    Duration span;
    const char* grown;
    int target;
  };
  const Case cases[] = {
      {"it is waited for while it has time", "NC", true, 18s, "b", 1},
      {"then another group grows", "NC", true, 30s, "b", 2},
      {"as it does for a target without a machine", "N", true, 30s, "b", 2},
      {"a lone group waits for its backoff", "NC", false, 55s, "a", 2},
      {"and then grows", "NC", false, 70s, "a", 3},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(GetParam());
    rig.options.autoscaler.initial_backoff = 40s;
    rig.options.autoscaler.scale_down_enabled = false;
    rig.server.api.set_paused(true);
    rig.set_group("a", 2, c.machines);
    rig.add_app("fills-a", "3", "a-0");
    if (c.has_other_group) {
      rig.set_group("b", 1, "N");
      rig.add_app("fills-b", "3", "b-0");
    }
    rig.add_app("waits", "3", "");
    rig.run_for(c.span);
    EXPECT_EQ(rig.target(c.grown), c.target);
    EXPECT_EQ(rig.deleted(), "");
  }
}

TEST_P(RealCloud, DeletesNothingWhilePaused) {
  ProviderRig rig(GetParam());
  rig.set_group("a", 2, "NC");
  rig.server.api.set_paused(true);
  rig.run_for(30s);
  EXPECT_EQ(rig.deleted(), "");
}

TEST_P(RealCloud, DrainsNothingWhileItHasMoreNodesThanItsTarget) {
  ProviderRig rig(GetParam());
  rig.set_group("a", 2, "NNN");
  for (const char* name : {"a-0", "a-1", "a-2"}) rig.add_app(name, "100m", name);
  rig.run_for(30s);
  EXPECT_EQ(rig.evictions, 0);
}

}  // namespace
}  // namespace stowage::test
