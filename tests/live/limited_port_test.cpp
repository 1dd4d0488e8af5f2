#include "live/limited_port.h"

#include <gmock/gmock.h>

#include "live/answering_port.h"
#include "support/builders.h"
#include "support/fake_api_server.h"

namespace stowage::test {
namespace {

// Two evictions and two deletions a minute, in front of a port that answers as it is told.
struct Limited : live::AnsweringPort, IntentSender {
  Limited() {
    cluster.set_now(kStart);
    machine = cluster.put(node("n"));
    pod = add_pod(cluster, "web-1", pod_template("web"), "n");
    NodePool spot{.meta = {.name = "spot"_s}, .groups = {{.failed = 0}}};
    pool = cluster.put(spot);
  }

  void carry_out(const Intent& intent, Done done) override {
    passed.push_back(intent);
    done(answer);
  }
  void on_outcome(const Intent& /*intent*/, Outcome outcome) override { heard = outcome; }

  std::optional<Outcome> ask(const Intent& intent) {
    heard.reset();
    port.send(intent, *this);
    EXPECT_FALSE(heard);
    reconcile();
    port.reconcile();
    return heard;
  }

  // By its first letter; `w` withdraws one machine, and `g` grows.
  Intent intent_for(char letter) const {
    const std::map<char, Intent> intents{{'e', intent::Evict{pod}},          {'p', intent::Preempt{pod}},
                                         {'d', intent::DeleteNode{machine}}, {'w', intent::Resize{pool, {}, -1}},
                                         {'g', intent::Resize{pool, {}, 9}}, {'b', intent::Bind{pod, machine}}};
    return intents.at(letter);
  }

  FakeApiServer server;
  Cluster cluster;
  live::LimitedPort port{cluster, server.api, *this, {2, 2}};
  NodeId machine;
  PodId pod;
  PoolId pool;
  Outcome answer = Outcome::kDone;
  std::optional<Outcome> heard;
  std::vector<Intent> passed;
};

TEST(LimitedPort, LetsPassWhatTheLimitsAndThePauseAllow) {
  struct Case {
    const char* name;
    std::string_view asked;  // a dot is thirty seconds
    std::string_view passed;
    Outcome answer = Outcome::kDone;
    bool is_paused = false;
  };
  const Case cases[] = {
      {"evictions and preemptions share a limit", "epep", "ep"},
      {"nodes and unregistered machines share another", "dwdweee", "dwee"},
      {"the minute slides", "e.ee.ee", "e.e.e"},
      {"nothing else is limited", "bbbggg", "bbbggg"},
      {"what a budget refused does not count", "eeee", "eeee", Outcome::kRefused},
      {"what got no answer does", "eeee", "ee", Outcome::kUnknown},
      {"a pause stops only what takes away", "epdwbg", "bg", Outcome::kDone, true},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Limited limited;
    limited.answer = c.answer;
    limited.server.api.set_paused(c.is_paused);
    std::string passed;
    for (const char letter : c.asked) {
      limited.passed.clear();
      if (letter == '.') {
        limited.cluster.set_now(limited.cluster.now() + 30s);
      } else {
        const std::optional<Outcome> outcome = limited.ask(limited.intent_for(letter));
        const bool may_wait = letter == 'd' && !c.is_paused;
        EXPECT_EQ(outcome, !limited.passed.empty() ? c.answer : may_wait ? Outcome::kConflict : Outcome::kRefused);
      }
      if (letter == '.' || !limited.passed.empty()) passed += letter;
    }
    EXPECT_EQ(passed, c.passed);
  }
}

TEST(LimitedPort, CutsAWithdrawalDownToTheLimit) {
  struct Case {
    const char* name;
    int failed;
    std::vector<std::string> overdue;
    int delta;
    size_t overdue_left;
  };
  const Case cases[] = {
      {"overdue machines", 0, {"a", "b", "c", "d", "e"}, -2, 2},
      {"failed launches are no machines", 5, {}, -5, 0},
      {"failed launches are no excuse for others", 5, {"a", "b", "c", "d", "e"}, -2, 2},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Limited limited;
    limited.cluster.update(limited.pool, [&](NodePool& pool) { pool.groups[0].failed = c.failed; });
    limited.ask(intent::Resize{limited.pool, {}, -5, c.overdue});
    const auto& resize = std::get<intent::Resize>(limited.passed.at(0));
    EXPECT_EQ(resize.delta, c.delta);
    EXPECT_EQ(resize.overdue_machines.size(), c.overdue_left);
  }
}

TEST(LimitedPort, TellsOfEachEvictionAndDeletionThatMayHaveHappened) {
  const std::tuple<char, Outcome, std::string> cases[] = {
      {'e', Outcome::kDone, "evicted pod default/web-1 from node n"},
      {'e', Outcome::kUnknown, "may have evicted pod default/web-1"},
      {'e', Outcome::kRefused, ""},
      {'d', Outcome::kDone, "deleted node n"},
      {'w', Outcome::kDone, "deleted 1 unregistered machine of pool spot"},
  };
  for (const auto& [letter, answer, text] : cases) {
    SCOPED_TRACE(text);
    Limited limited;
    limited.answer = answer;
    limited.ask(limited.intent_for(letter));
    EXPECT_EQ(limited.server.log_text.str().empty(), text.empty());
    EXPECT_THAT(limited.server.log_text.str(), testing::HasSubstr(text));
    ASSERT_EQ(limited.cluster.events().all().size(), text.empty() ? 0U : 1U);
    for (const Event& event : limited.cluster.events().all()) EXPECT_THAT(event.message, testing::HasSubstr(text));
  }
}

TEST(LimitedPort, KeepsTheTaintOfADeletedNode) {
  for (const Outcome answer : {Outcome::kDone, Outcome::kRefused}) {
    Limited limited;
    limited.answer = answer;
    limited.ask(limited.intent_for('d'));
    limited.ask(intent::ChangeNode{.node = limited.machine, .unschedulable = false});
    EXPECT_EQ(limited.passed.size(), answer == Outcome::kDone ? 1U : 2U);
  }
}

}  // namespace
}  // namespace stowage::test
