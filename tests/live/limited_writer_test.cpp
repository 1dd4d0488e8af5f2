#include "live/limited_writer.h"

#include <gmock/gmock.h>

#include "live/async_writer.h"
#include "support/builders.h"
#include "support/fake_api_server.h"

namespace stowage::test {
namespace {

// Two evictions and two deletions a minute, in front of a writer that answers as it is told.
struct Limited : live::AsyncWriter, ActionCallback {
  Limited() {
    cluster.set_now(kStart);
    machine = cluster.put(node("n"));
    pod = add_pod(cluster, "web-1", pod_template("web"), "n");
    NodePool spot{.meta = {.name = "spot"_s}, .groups = {{.failed = 0}}};
    pool = cluster.put(spot);
  }

  void carry_out(const Action& action, Done done) override {
    passed.push_back(action);
    done(answer);
  }
  void on_result(const Action& /*action*/, ActionResult outcome) override { heard = outcome; }

  std::optional<ActionResult> ask(const Action& action) {
    heard.reset();
    writer.send(action, *this);
    EXPECT_FALSE(heard);
    reconcile();
    writer.reconcile();
    return heard;
  }

  // By its first letter; `w` withdraws one machine, and `g` grows.
  Action action_for(char letter) const {
    const std::map<char, Action> actions{{'e', action::Evict{pod}},          {'p', action::Preempt{pod}},
                                         {'d', action::DeleteNode{machine}}, {'w', action::Resize{pool, {}, -1}},
                                         {'g', action::Resize{pool, {}, 9}}, {'b', action::Bind{pod, machine}}};
    return actions.at(letter);
  }

  FakeApiServer server;
  Cluster cluster;
  live::LimitedWriter writer{cluster, server.api, *this, {2, 2}};
  NodeId machine;
  PodId pod;
  PoolId pool;
  ActionResult answer = ActionResult::kDone;
  std::optional<ActionResult> heard;
  std::vector<Action> passed;
};

TEST(LimitedWriter, LetsPassWhatTheLimitsAndThePauseAllow) {
  struct Case {
    const char* name;
    std::string_view asked;  // a dot is thirty seconds
    std::string_view passed;
    ActionResult answer = ActionResult::kDone;
    bool is_paused = false;
  };
  const Case cases[] = {
      {"evictions and preemptions share a limit", "epep", "ep"},
      {"nodes and unregistered machines share another", "dwdweee", "dwee"},
      {"the minute slides", "e.ee.ee", "e.e.e"},
      {"nothing else is limited", "bbbggg", "bbbggg"},
      {"what a budget refused does not count", "eeee", "eeee", ActionResult::kRefused},
      {"what got no answer does", "eeee", "ee", ActionResult::kUnknown},
      {"a pause stops only what takes away", "epdwbg", "bg", ActionResult::kDone, true},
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
        const std::optional<ActionResult> outcome = limited.ask(limited.action_for(letter));
        const bool may_wait = letter == 'd' && !c.is_paused;
        EXPECT_EQ(outcome, !limited.passed.empty() ? c.answer
                           : may_wait              ? ActionResult::kConflict
                                                   : ActionResult::kRefused);
      }
      if (letter == '.' || !limited.passed.empty()) passed += letter;
    }
    EXPECT_EQ(passed, c.passed);
  }
}

TEST(LimitedWriter, CutsAWithdrawalDownToTheLimit) {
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
    limited.ask(action::Resize{limited.pool, {}, -5, c.overdue});
    const auto& resize = std::get<action::Resize>(limited.passed.at(0));
    EXPECT_EQ(resize.delta, c.delta);
    EXPECT_EQ(resize.overdue_machines.size(), c.overdue_left);
  }
}

TEST(LimitedWriter, TellsOfEachEvictionAndDeletionThatMayHaveHappened) {
  const std::tuple<char, ActionResult, std::string> cases[] = {
      {'e', ActionResult::kDone, "evicted pod default/web-1 from node n"},
      {'e', ActionResult::kUnknown, "may have evicted pod default/web-1"},
      {'e', ActionResult::kRefused, ""},
      {'d', ActionResult::kDone, "deleted node n"},
      {'w', ActionResult::kDone, "deleted 1 unregistered machine of pool spot"},
  };
  for (const auto& [letter, answer, text] : cases) {
    SCOPED_TRACE(text);
    Limited limited;
    limited.answer = answer;
    limited.ask(limited.action_for(letter));
    EXPECT_EQ(limited.server.log_text.str().empty(), text.empty());
    EXPECT_THAT(limited.server.log_text.str(), testing::HasSubstr(text));
    ASSERT_EQ(limited.cluster.events().all().size(), text.empty() ? 0U : 1U);
    for (const Event& event : limited.cluster.events().all()) EXPECT_THAT(event.message, testing::HasSubstr(text));
  }
}

TEST(LimitedWriter, KeepsTheTaintOfADeletedNode) {
  for (const ActionResult answer : {ActionResult::kDone, ActionResult::kRefused}) {
    Limited limited;
    limited.answer = answer;
    limited.ask(limited.action_for('d'));
    limited.ask(action::ChangeNode{.node = limited.machine, .unschedulable = false});
    EXPECT_EQ(limited.passed.size(), answer == ActionResult::kDone ? 1U : 2U);
  }
}

}  // namespace
}  // namespace stowage::test
