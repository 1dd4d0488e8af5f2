#include "nodepools/fit_index.h"

#include <gtest/gtest.h>

#include "base/format.h"
#include "support/random_cluster.h"
#include "support/seeds.h"

namespace stowage::test {
namespace {

using nodepools::FitIndex;

// Changes a cluster at random, in and out of what-ifs, and asks both kinds of index where each new pod fits.
class FitIndexTrial {
 public:
  explicit FitIndexTrial(uint64_t seed) : random_(seed, "fit index") {
    for (Node& shape : shapes_) {
      shape = random_node(random_, "shape");
      shape.meta.labels.erase("serial"_s);
    }
    for (int i = 0; i < 150; ++i) add_node();
  }

  void run(int steps, int depth) {
    for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
      if (depth < 2 && random_.chance(0.05)) {
        const WhatIf what_if(cluster_);
        run(8, depth + 1);
      }
      if (random_.chance(0.3)) change_a_node();
      place_replicas();
    }
  }

  int found = 0;
  int not_found = 0;

 private:
  void add_node() {
    Node made = shapes_[random_.below(shapes_.size())];
    made.meta.name = Symbol(fmt::format("n{}", names_++));
    made.meta.labels.set(known::kHostname, made.meta.name);
    const NodeId id = cluster_.put(std::move(made));
    if (!cluster_.is_in_what_if()) as_added_.add(id);
  }

  void change_a_node() {
    const std::vector<NodeId> nodes = cluster_.nodes().ids();
    const NodeId id = random_.pick(nodes);
    if (random_.chance(0.3)) {
      add_node();
    } else if (random_.chance(0.3)) {
      cluster_.remove(id);
    } else if (random_.chance(0.5)) {
      for (const PodId pod : std::vector(cluster_.node_info(id).pods)) cluster_.remove(pod);
    } else {
      const Node& like = shapes_[random_.below(shapes_.size())];
      cluster_.update(id, [&](Node& node) {
        node.taints = like.taints;
        node.unschedulable = like.unschedulable;
        node.meta.labels.set(known::kZone, like.zone());
      });
    }
  }

  PodTemplate random_pod() {
    PodTemplate made = random_template(random_);
    if (!random_.chance(0.1)) return made;
    PodSpec spec = *made.spec;
    spec.node_selector.set(known::kHostname, Symbol(fmt::format("n{}", random_.below(150))));
    made.spec = std::make_shared<PodSpec>(std::move(spec));
    return made;
  }

  void place_replicas() {
    const PodTemplate pod_template = random_pod();
    for (int replicas = random_.between(1, 8); replicas > 0; --replicas) {
      const PodId id = add_pod(cluster_, fmt::format("p{}", names_++), pod_template);
      const SchedulerProfile& profile = profiles_.of(cluster_[id].spec().scheduler_name);
      const scheduler::FilterPlugins filters(cluster_, profile, cluster_[id]);
      FitIndex& index = random_.chance(0.5) ? by_slot_ : as_added_;
      const size_t from = random_.below(index.size());
      const size_t to = random_.chance(0.5) ? index.size() : random_.below(index.size());
      std::optional<size_t> expected;
      for (size_t position = from; position < to && !expected; ++position) {
        if (cluster_.nodes().contains(index.at(position)) && filters.fits(index.at(position))) expected = position;
      }
      ASSERT_EQ(index.first_fit({cluster_[id], profile, filters}, from, to), expected.value_or(to));
      ++(expected ? found : not_found);
      if (expected) cluster_.place(id, index.at(*expected));
    }
  }

  Random random_;
  const SchedulerProfiles profiles_ = varied_profiles();
  std::array<Node, 7> shapes_;
  Cluster cluster_;
  FitIndex by_slot_{cluster_, FitIndex::Order::kBySlot};
  FitIndex as_added_{cluster_, FitIndex::Order::kAsAdded};
  int names_ = 0;
};

TEST(FitIndex, FindsTheNodeThatAPlainSearchFinds) {
  int found = 0;
  int not_found = 0;
  for (uint64_t seed = 1; seed <= seeds_to_try(20) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    FitIndexTrial trial(seed);
    trial.run(200, 0);
    found += trial.found;
    not_found += trial.not_found;
  }
  EXPECT_GT(found, 100);
  EXPECT_GT(not_found, 100);
}

}  // namespace
}  // namespace stowage::test
