#include "scheduler/fast/room_columns.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "scheduler/fast/vector_code.h"

namespace stowage {
namespace {

// Below this, 100 x amount is an exact double, and a truncated quotient of doubles equals the integer quotient.
constexpr int64_t kLargestExactAmount = (int64_t{1} << 53) / 100;

struct ResourceLane {
  const double* allocatable;
  const double* requested;
  const double* scoring;
  double wanted;
  double wanted_scoring;
  float weight;
};

struct RoomKernel {
  ResourceLane cpu;
  ResourceLane memory;
  const int32_t* has_pod_room;
  bool most_allocated;
  int32_t fit_weight;
  int32_t balance_weight;
};

struct LaneResult {
  bool fits;
  bool counts;
  float weight;
  float weighted_score;
  double fraction;
};

[[gnu::always_inline]] inline LaneResult score_lane(const ResourceLane& lane, double free_share, size_t slot) {
  const double allocatable = lane.allocatable[slot];
  const double divisor = allocatable > 0 ? allocatable : 1;
  const double requested = lane.requested[slot] + lane.wanted;
  const double scoring = lane.scoring[slot] + lane.wanted_scoring;
  const double used = scoring < allocatable ? scoring : allocatable;
  // `free_share` is 1 for LeastAllocated and 0 for MostAllocated, which spares the loop a branch.
  const auto score = static_cast<int32_t>(std::abs(free_share * allocatable - used) * 100 / divisor);
  const float weight = allocatable > 0 ? lane.weight : 0;
  const double fraction = requested / divisor;
  return {!((lane.wanted > 0) & (requested > allocatable)), allocatable > 0, weight, static_cast<float>(score) * weight,
          fraction < 1 ? fraction : 1};
}

STOWAGE_VECTOR_CODE void score_rooms(const RoomKernel& given, int32_t* __restrict scores, size_t slots) {
  const RoomKernel kernel = given;  // a copy that the stores cannot alias
  const double free_share = kernel.most_allocated ? 0 : 1;
  for (size_t slot = 0; slot < slots; ++slot) {
    const LaneResult cpu = score_lane(kernel.cpu, free_share, slot);
    const LaneResult memory = score_lane(kernel.memory, free_share, slot);
    const float weights = cpu.weight + memory.weight;
    const auto fit = static_cast<int32_t>((cpu.weighted_score + memory.weighted_score) / (weights > 0 ? weights : 1));
    const double gap = std::abs((cpu.fraction - memory.fraction) / 2);
    const auto balance = static_cast<int32_t>((1 - ((cpu.counts & memory.counts) ? gap : 0)) * 100);
    const bool fits = cpu.fits & memory.fits & (kernel.has_pod_room[slot] != 0);
    scores[slot] = fits ? kernel.fit_weight * fit + kernel.balance_weight * balance : kNoFit;
  }
}

bool is_cpu_and_memory(const std::vector<WeightedResource>& resources) {
  constexpr int64_t kLargestWeight = 100;  // keeps the sums exact as floats
  return resources.size() == 2 && resources[0].name == known::kCpu && resources[1].name == known::kMemory &&
         std::max(resources[0].weight, resources[1].weight) <= kLargestWeight;
}

}  // namespace

void RoomColumns::refresh(const Cluster& cluster) {
  const std::span<const uint64_t> stamps = cluster.load_stamps();
  if (stamps_.size() < stamps.size()) {
    stamps_.resize(stamps.size());
    has_pod_room_.resize(stamps.size());
    for (Resource* resource : {&cpu_, &memory_}) {
      for (auto* column : {&resource->allocatable, &resource->requested, &resource->scoring})
        column->resize(stamps.size());
    }
  }
  // Few nodes change between calls, so whole stretches are compared first.
  constexpr size_t kStretch = 32;
  for (size_t begin = 0; begin < stamps.size(); begin += kStretch) {
    const size_t end = std::min(begin + kStretch, stamps.size());
    if (std::memcmp(&stamps[begin], &stamps_[begin], (end - begin) * sizeof(uint64_t)) == 0) continue;
    for (size_t slot = begin; slot < end; ++slot) {
      if (std::exchange(stamps_[slot], stamps[slot]) == stamps[slot]) continue;
      const NodeId node = cluster.nodes().id_at(slot);
      copy(slot, node ? &cluster.load(node) : nullptr);
    }
  }
}

void RoomColumns::copy(size_t slot, const NodeLoad* load) {
  has_pod_room_[slot] = load != nullptr && std::ssize(load->pods) < load->max_pods ? 1 : 0;
  if (load == nullptr) return;
  const auto set = [&](Resource& resource, int64_t allocatable, int64_t requested, int64_t scoring) {
    exact_ = exact_ && allocatable < kLargestExactAmount;
    resource.allocatable[slot] = static_cast<double>(allocatable);
    resource.requested[slot] = static_cast<double>(requested);
    resource.scoring[slot] = static_cast<double>(scoring);
  };
  set(cpu_, load->allocatable.milli_cpu, load->requested.milli_cpu, load->scoring.milli_cpu);
  set(memory_, load->allocatable.memory, load->requested.memory, load->scoring.memory);
}

bool RoomColumns::can_score(const SchedulerProfile& profile) const {
  return exact_ && profile.runs(Plugin::kNodeResourcesFit) &&
         profile.strategy.type != ScoringStrategy::Type::kRequestedToCapacityRatio &&
         is_cpu_and_memory(profile.strategy.resources) && is_cpu_and_memory(profile.balanced_resources);
}

void RoomColumns::score(const SchedulerProfile& profile, const PodDemand& pod, int64_t balance_weight,
                        std::span<int32_t> scores) const {
  const auto lane = [](const Resource& resource, int64_t wanted, int64_t wanted_scoring, int64_t weight) {
    return ResourceLane{resource.allocatable.data(), resource.requested.data(),           resource.scoring.data(),
                        static_cast<double>(wanted), static_cast<double>(wanted_scoring), static_cast<float>(weight)};
  };
  const std::vector<WeightedResource>& weights = profile.strategy.resources;
  score_rooms({.cpu = lane(cpu_, pod.requests.milli_cpu, pod.as_incoming.milli_cpu, weights[0].weight),
               .memory = lane(memory_, pod.requests.memory, pod.as_incoming.memory, weights[1].weight),
               .has_pod_room = has_pod_room_.data(),
               .most_allocated = profile.strategy.type == ScoringStrategy::Type::kMostAllocated,
               .fit_weight = static_cast<int32_t>(profile.weight(Plugin::kNodeResourcesFit)),
               .balance_weight = static_cast<int32_t>(balance_weight)},
              scores.data(), stamps_.size());
}

}  // namespace stowage
