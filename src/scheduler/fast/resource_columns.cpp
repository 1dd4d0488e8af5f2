#include "scheduler/fast/resource_columns.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "model/version_changes.h"

namespace stowage::scheduler {
namespace {

// The integer quotient 100 x amount / allocatable is the floor of amount x (100 / allocatable) + kNudge: the product is
// off by less than the nudge, and below kMaxAllocatable no quotient comes closer to a whole number than both
// together.
constexpr double kNudge = 5e-14;
constexpr int64_t kMaxAllocatable = int64_t{1} << 43;

struct ResourceInputs {
  const double* allocatable;
  const double* percent_per_unit;
  const double* requested;
  const double* scoring;
  double wanted;
  double wanted_scoring;
  double weight;
};

struct ScoreKernel {
  ResourceInputs cpu;
  ResourceInputs memory;
  const int32_t* balance;
  ResourceScoring scoring;
};

struct ResourceScore {
  double free;  // negative if the pod does not fit
  double weighted_score;
  double fraction;
};

template <bool kMostAllocated>
[[gnu::always_inline]] inline ResourceScore score_resource(const ResourceInputs& inputs, size_t slot) {
  const double allocatable = inputs.allocatable[slot];
  const double requested = inputs.requested[slot] + inputs.wanted;
  const double used = std::min(inputs.scoring[slot] + inputs.wanted_scoring, allocatable);
  const double percent = (kMostAllocated ? used : allocatable - used) * inputs.percent_per_unit[slot];
  // A pod that wants none of a resource fits even where it is overdrawn.
  return {(allocatable - requested) * inputs.wanted, std::floor(percent + kNudge) * inputs.weight,
          std::min(requested / allocatable, 1.0)};
}

[[gnu::always_inline]] inline double balance_of_fractions(double cpu, double memory) {
  return std::floor((1 - std::abs((cpu - memory) / 2)) * 100);
}

// All in doubles, since mixing widths costs a vector unit more than the arithmetic does.
template <bool kMostAllocated, bool kScoresImprovement>
[[gnu::always_inline]] inline void score_slots(const ScoreKernel kernel, int32_t* __restrict scores, size_t from,
                                               size_t to) {
  const double per_weight = 1 / (kernel.cpu.weight + kernel.memory.weight);
  for (size_t slot = from; slot < to; ++slot) {
    const ResourceScore cpu = score_resource<kMostAllocated>(kernel.cpu, slot);
    const ResourceScore memory = score_resource<kMostAllocated>(kernel.memory, slot);
    const double fit = std::floor((cpu.weighted_score + memory.weighted_score + 0.5) * per_weight);
    double balance = balance_of_fractions(cpu.fraction, memory.fraction);
    if constexpr (kScoresImprovement) balance = 50 + std::floor((50 + balance - kernel.balance[slot]) / 2);
    const double total = kernel.scoring.fit_weight * fit + kernel.scoring.balance_weight * balance;
    scores[slot] =
        static_cast<int32_t>(std::min(cpu.free, memory.free) < 0 ? kNoFit : total) | (kernel.balance[slot] >> 31);
  }
}

STOWAGE_VECTOR_CODE void score_exactly(const ScoreKernel& kernel, int32_t* __restrict scores, size_t from, size_t to) {
  if (kernel.scoring.scores_improvement) {
    if (kernel.scoring.most_allocated) return score_slots<true, true>(kernel, scores, from, to);
    return score_slots<false, true>(kernel, scores, from, to);
  }
  if (kernel.scoring.most_allocated) return score_slots<true, false>(kernel, scores, from, to);
  score_slots<false, false>(kernel, scores, from, to);
}

const NodeInfo* node_info_at(const Cluster& cluster, size_t slot) {
  const NodeId node = cluster.nodes().id_at(slot);
  return node ? &cluster.node_info(node) : nullptr;
}

bool is_cpu_and_memory(const std::vector<WeightedResource>& resources) {
  return resources.size() == 2 && resources[0].name == known::kCpu && resources[1].name == known::kMemory &&
         resources[0].weight + resources[1].weight > 0;
}

}  // namespace

void ResourceColumns::refresh(const Cluster& cluster) {
  scores_improvement_ = cluster.kubernetes_version().has(changes::kBalanceScoresImprovement);
  const size_t slots = cluster.nodes().slots();
  if (balance_.size() < slots) {
    balance_.resize(slots, kNoFit);
    quick_.resize(slots);
    for (Resource* resource : {&cpu_, &memory_}) {
      resource->allocatable.resize(slots, 1);
      for (auto* column : {&resource->percent_per_unit, &resource->requested, &resource->scoring})
        column->resize(slots);
    }
  }
  cluster.node_info_log().catch_up(position_, slots, [&](uint32_t slot) { copy(slot, node_info_at(cluster, slot)); });
}

void ResourceColumns::copy(size_t slot, const NodeInfo* node_info) {
  const auto is_usual = [](int64_t allocatable) { return allocatable > 0 && allocatable < kMaxAllocatable; };
  const bool is_unusual =
      node_info != nullptr && !(is_usual(node_info->allocatable.milli_cpu) && is_usual(node_info->allocatable.memory));
  if (is_unusual) {
    unusual_slots_.insert(static_cast<uint32_t>(slot));
  } else if (!unusual_slots_.empty()) {
    unusual_slots_.erase(static_cast<uint32_t>(slot));
  }
  if (node_info == nullptr || is_unusual || std::ssize(node_info->pods) >= node_info->max_pods) {
    balance_[slot] = kNoFit;
    return quick_.close(slot);
  }
  const auto set = [&](Resource& resource, int64_t allocatable, int64_t requested, int64_t scoring) {
    resource.allocatable[slot] = static_cast<double>(allocatable);
    resource.percent_per_unit[slot] = 100 / static_cast<double>(allocatable);
    resource.requested[slot] = static_cast<double>(requested);
    resource.scoring[slot] = static_cast<double>(scoring);
  };
  set(cpu_, node_info->allocatable.milli_cpu, node_info->requested.milli_cpu, node_info->scoring.milli_cpu);
  set(memory_, node_info->allocatable.memory, node_info->requested.memory, node_info->scoring.memory);
  const auto fraction = [&](const Resource& resource) {
    return std::min(resource.requested[slot] / resource.allocatable[slot], 1.0);
  };
  balance_[slot] = static_cast<int32_t>(balance_of_fractions(fraction(cpu_), fraction(memory_)));
  quick_.set(slot, *node_info, balance_[slot]);
}

bool ResourceColumns::can_score(const SchedulerProfile& profile) {
  return profile.runs(Plugin::kNodeResourcesFit) &&
         profile.strategy.type != ScoringStrategy::Type::kRequestedToCapacityRatio &&
         is_cpu_and_memory(profile.strategy.resources) && is_cpu_and_memory(profile.balanced_resources);
}

void ResourceColumns::score(const SchedulerProfile& profile, const PodRequests& pod, int64_t balance_weight,
                            const BitSet& slots, std::span<int32_t> scores) {
  STOWAGE_CHECK(can_score(profile) && scores.size() >= balance_.size());
  const std::vector<WeightedResource>& weights = profile.strategy.resources;
  const ResourceScoring scoring{.most_allocated = profile.strategy.type == ScoringStrategy::Type::kMostAllocated,
                                .scores_improvement = scores_improvement_,
                                .cpu_weight = static_cast<int32_t>(weights[0].weight),
                                .memory_weight = static_cast<int32_t>(weights[1].weight),
                                .fit_weight = static_cast<int32_t>(profile.weight(Plugin::kNodeResourcesFit)),
                                .balance_weight = static_cast<int32_t>(balance_weight)};
  quick_.score(scoring, pod, slots, scores, unsure_blocks_);

  const auto inputs = [](const Resource& resource, int64_t wanted, int64_t wanted_scoring, int64_t weight) {
    return ResourceInputs{resource.allocatable.data(), resource.percent_per_unit.data(),
                          resource.requested.data(),   resource.scoring.data(),
                          static_cast<double>(wanted), static_cast<double>(wanted_scoring),
                          static_cast<double>(weight)};
  };
  const ScoreKernel kernel{inputs(cpu_, pod.resources.milli_cpu, pod.as_incoming.milli_cpu, scoring.cpu_weight),
                           inputs(memory_, pod.resources.memory, pod.as_incoming.memory, scoring.memory_weight),
                           balance_.data(), scoring};
  for (const size_t block : unsure_blocks_) {
    const size_t from = block * QuickScores::kBlock;
    score_exactly(kernel, scores.data(), from, std::min(from + QuickScores::kBlock, balance_.size()));
  }
}

}  // namespace stowage::scheduler
