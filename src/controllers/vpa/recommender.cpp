#include "controllers/vpa/recommender.h"

#include <algorithm>
#include <cmath>

#include "model/well_known.h"

namespace stowage::controllers {
namespace {

constexpr double kBucketGrowth = 1.05;
constexpr size_t kLastBucket = 175;  // past 1,000 cores, or a terabyte
constexpr double kSafetyMargin = 0.15;
constexpr double kMaxRecommendation = 1e14;

// A resource, in thousandths of a core or in bytes.
struct HistogramScale {
  double first_bucket;
  double least_for_pod;

  size_t bucket_of(int64_t amount) const {
    const double index =
        std::log(static_cast<double>(amount) * (kBucketGrowth - 1) / first_bucket + 1) / std::log(kBucketGrowth);
    return std::min(static_cast<size_t>(index), kLastBucket);
  }
  double end_of(size_t bucket) const {
    // The addend keeps an end that is a whole number from being rounded down.
    return std::floor(first_bucket * (std::pow(kBucketGrowth, bucket + 1) - 1) / (kBucketGrowth - 1) + 1e-6);
  }
};
constexpr HistogramScale kCpuScale{10, 25};
constexpr HistogramScale kMemoryScale{1e7, 250.0 * 1024 * 1024};

// The days of history: the shorter of its span and of what its samples come to at one a minute.
double days_of_history(const ContainerHistory& history) {
  const double span = std::chrono::duration<double>(history.last_sample - history.first_sample) / 24h;
  return std::min(span, static_cast<double>(history.samples) / (24 * 60));
}

void recommend_resource(const VerticalPodAutoscaler::ContainerPolicy& policy, const ContainerHistory& history,
                        Symbol resource, size_t containers, ContainerRecommendation& out) {
  const bool is_cpu = resource == known::kCpu;
  const DecayingHistogram& histogram = is_cpu ? history.cpu : history.memory;
  if (!policy.controls(resource) || histogram.weights.empty()) return;
  const HistogramScale& scale = is_cpu ? kCpuScale : kMemoryScale;
  const auto estimate = [&](double percentile, double factor) {
    const double use = scale.end_of(histogram.percentile(percentile));
    const double amount = std::clamp((use + std::floor(use * kSafetyMargin)) * factor,
                                     scale.least_for_pod / static_cast<double>(containers), kMaxRecommendation);
    return is_cpu ? Quantity::from_milli(static_cast<int64_t>(amount))
                  : Quantity::from_count(static_cast<int64_t>(amount));
  };
  // The bounds start far apart, so that a short history evicts no pod lightly.
  const double days = days_of_history(history);
  const double below = days > 0 ? std::pow(1 + 0.001 / days, -2) : 0;
  const double above = days > 0 ? 1 + 1 / days : kMaxRecommendation;
  out.uncapped_target.set(resource, estimate(0.9, 1));
  out.target.set(resource, policy.capped(resource, estimate(0.9, 1)));
  out.lower_bound.set(resource, policy.capped(resource, estimate(0.5, below)));
  out.upper_bound.set(resource, policy.capped(resource, estimate(0.95, above)));
}

// Each container's part of a pod's use. It goes by the template, since the requests that the VPA sets follow from it.
struct ContainerPart {
  ContainerHistory* history;
  double cpu;
  double memory;
};

std::vector<ContainerPart> container_parts(PodSpec spec, std::vector<ContainerHistory>& history) {
  for (Container& container : spec.containers) {
    container.requests.fill_from(container.limits);
    if (std::ranges::find(history, container.name, &ContainerHistory::container) == history.end()) {
      history.push_back({container.name});
    }
  }
  std::vector<ContainerPart> parts;
  for (const Container& container : spec.containers) {
    parts.push_back({&*std::ranges::find(history, container.name, &ContainerHistory::container),
                     container_share(spec, container.name, known::kCpu).value_or(0),
                     container_share(spec, container.name, known::kMemory).value_or(0)});
  }
  return parts;
}

}  // namespace

std::vector<PodId> pods_under(const Cluster& cluster, WorkloadId workload) {
  // Owner references in the input can form a ring.
  std::vector<WorkloadId> owners{workload};
  std::vector<PodId> pods;
  for (size_t next = 0; next < owners.size(); ++next) {
    for (const WorkloadId child : cluster.workloads_of(owners[next])) {
      if (child != workload) owners.push_back(child);
    }
    for (const PodId id : cluster.pods_of(owners[next])) {
      if (cluster[id].is_active()) pods.push_back(id);
    }
  }
  std::ranges::sort(pods, {}, [&](PodId id) { return cluster[id].serial; });
  return pods;
}

void VpaSampler::sample(const Cluster& cluster, const Workload& target, std::span<const PodId> pods,
                        std::vector<ContainerHistory>& history) {
  const Instant now = cluster.now();
  const std::vector<ContainerPart> parts = container_parts(*target.pod.spec, history);
  UsageMeter meter(cluster);
  for (const PodId id : pods) {
    if (!cluster[id].is_ready()) continue;
    const std::optional<int64_t> cpu = meter.use_of(cluster[id], known::kCpu);
    const std::optional<int64_t> memory = meter.use_of(cluster[id], known::kMemory);
    if (!cpu && !memory) continue;
    for (const ContainerPart& part : parts) {
      ContainerHistory& own = *part.history;
      own.first_sample = std::min(own.first_sample, now);
      own.last_sample = now;
      ++own.samples;
      if (cpu) own.cpu.add(kCpuScale.bucket_of(std::llround(static_cast<double>(*cpu) * part.cpu)), 1, now);
      if (!memory) continue;
      const int64_t bytes = std::llround(static_cast<double>(*memory) * part.memory);
      Peak& peak = peaks_[{id, own.container}];
      if (now < peak.day_end && bytes <= peak.bytes) continue;
      if (now < peak.day_end) own.memory.add(kMemoryScale.bucket_of(peak.bytes), -1, peak.day_end);
      peak = {now < peak.day_end ? peak.day_end : now + 24h, bytes};
      own.memory.add(kMemoryScale.bucket_of(bytes), 1, peak.day_end);
    }
  }
  absl::erase_if(peaks_, [&](const auto& entry) { return cluster.get(entry.first.first) == nullptr; });
}

std::vector<ContainerRecommendation> recommend(const VerticalPodAutoscaler& vpa, const PodSpec& pod) {
  std::vector<const ContainerHistory*> scaled;
  for (const ContainerHistory& history : vpa.history) {
    const bool is_present =
        std::ranges::find(pod.containers, history.container, &Container::name) != pod.containers.end();
    if (is_present && history.samples > 0 && !vpa.policy_for(history.container).is_off) scaled.push_back(&history);
  }
  std::ranges::sort(scaled, {}, [](const ContainerHistory* history) { return history->container.view(); });
  std::vector<ContainerRecommendation> all;
  for (const ContainerHistory* history : scaled) {
    ContainerRecommendation one{history->container};
    for (const Symbol resource : {known::kCpu, known::kMemory}) {
      recommend_resource(vpa.policy_for(one.container), *history, resource, scaled.size(), one);
    }
    if (!one.target.empty()) all.push_back(std::move(one));
  }
  return all;
}

}  // namespace stowage::controllers
