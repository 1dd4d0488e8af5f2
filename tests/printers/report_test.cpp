#include <gtest/gtest.h>

#include <algorithm>

#include "printers/amounts.h"
#include "printers/listings.h"
#include "printers/text.h"
#include "printers/timeline.h"
#include "support/builders.h"

namespace stowage::test {
namespace {

TEST(Amounts, KeepTheDigitsThatMatter) {
  EXPECT_EQ((Resources{.milli_cpu = 587, .memory = 1238659775}).str(), "587m cpu, about 1181Mi memory");
  const std::pair<double, const char*> cases[] = {
      {0, "$0"},          {0.0001, "<$0.001"}, {0.095, "$0.095"},        {0.19, "$0.19"},
      {69.349, "$69.35"}, {999.999, "$1,000"}, {1234567.8, "$1,234,568"}};
  for (const auto& [amount, want] : cases) EXPECT_EQ(printers::dollars(amount), want);
  EXPECT_EQ(printers::fraction_of("cpu"_s, 1200, 1930), "1.2/1.93");
  EXPECT_EQ(printers::fraction_of("memory"_s, 1 << 29, int64_t{128} << 30), "0.5/128Gi");
}

TEST(Text, IsMeasuredInCharactersWithoutColour) {
  EXPECT_EQ(printers::width_of(printers::paint({.color = true}, printers::Color::kBad, "web ×3")), 6);
  EXPECT_EQ(printers::paint({}, printers::Color::kBad, "web"), "web");
  EXPECT_EQ(printers::shortened("gke-pool-é-abcd", 9), "gke-…abcd");
  EXPECT_EQ(printers::paragraph({.width = 12}, "- ", "one two three\nfour"), "- one two\n  three\n  four\n");
  EXPECT_EQ(printers::printable("a\x1b[2Jb"), "a?[2Jb");
}

TEST(Csv, IsSortedFilteredAndQuoted) {
  Cluster cluster;
  cluster.put(node("n"));
  add_pod(cluster, "a-name-that-is-long-2", pod_template("web"));
  add_pod(cluster, "a-name-that-is-long-1", pod_template("web"), "n");
  add_pod(cluster, "a,\"b", pod_template("web"));
  add_pod(cluster, "db", pod_template("db"));
  std::string csv;
  printers::write_csv(cluster, {.selector = selector("app=web")}, [&](std::string_view text) { csv += text; });
  EXPECT_EQ(csv,
            "namespace,pod,node,phase\n"
            "default,\"a,\"\"b\",,Pending\n"
            "default,a-name-that-is-long-1,n,Running\n"
            "default,a-name-that-is-long-2,,Pending\n");
}

TEST(Timeline, FoldsSimilarEventsButNotAcrossAChangeOfNodes) {
  using Kind = sim::HistoryEvent::Kind;
  const sim::History history{.start = kStart,
                             .timeline = {{kStart, Kind::kPodsPlaced, "db"_s, {}, 1},
                                          {kStart + 2s, Kind::kPodsPlaced, "web"_s, {}, 2},
                                          {kStart + 4s, Kind::kNodesJoined, "pool-1"_s, "a"_s, 3},
                                          {kStart + 4s, Kind::kPodsPlaced, "web"_s, {}, 1}}};
  EXPECT_EQ(printers::timeline_view(history, false, {}),
            "What happened\n"
            "  0s    3 pods placed: web ×2, db\n"
            "  4s  + 3 nodes joined pool-1\n"
            "  4s    1 pod placed: web\n\n");
}

TEST(Timeline, FoldsRescalesIntoARunOrARange) {
  const auto view_of = [](const std::vector<int>& sizes, Duration apart) {
    sim::History history{.start = kStart};
    for (int i = 1; i < std::ssize(sizes); ++i) {
      history.timeline.push_back(
          {kStart + i * apart, sim::HistoryEvent::Kind::kRescaled, "web"_s, {}, 1, sizes[i - 1], sizes[i]});
    }
    return printers::timeline_view(history, false, {});
  };
  EXPECT_EQ(view_of({10, 20, 40}, 15s), "What happened\n  15s  ↕ HPA scaled web from 10 to 40 pods in 2 steps\n\n");
  std::vector<int> week(169, 40);
  for (size_t hour = 1; hour < week.size(); hour += 2) week[hour] = 120;
  EXPECT_EQ(view_of(week, 1h), "What happened\n  1h  ↕ HPA scaled web 168 times between 40 and 120 pods, up to 7d\n\n");
}

TEST(Timeline, StaysShortHoweverLongTheRun) {
  sim::History history{.start = kStart};
  for (int hour = 0; hour < 500; ++hour)
    history.timeline.push_back({kStart + hour * 1h, sim::HistoryEvent::Kind::kStep, "x"_s});
  const std::string text = printers::timeline_view(history, false, {});
  EXPECT_LT(std::count(text.begin(), text.end(), '\n'), 42);
  EXPECT_NE(text.find("20d19h"), std::string::npos) << text;
}

}  // namespace
}  // namespace stowage::test
