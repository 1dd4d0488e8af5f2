#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "sim/simulation_input.h"

namespace stowage::planner {

// A cluster's workload without its nodes and pools: every pod waits for a node, and none ever finishes.
class WorkloadSnapshot {
 public:
  // With `at_peak`, each HPA's workload has its most replicas and each CronJob has one run.
  WorkloadSnapshot(const sim::SimulationInput& input, bool at_peak);

  // The workload on these pools, with their initial nodes. No controller has run.
  std::unique_ptr<sim::SimulationInput> build(std::vector<NodePool> pools, bool autoscale,
                                              uint64_t seed_offset = 0) const;

  // Holds the replicas where they are.
  void drop_autoscalers() { rows<HorizontalPodAutoscaler>().clear(); }
  // Lets every node reach the volumes that none of `samples` can. Returns how many there are.
  int free_volumes_beyond(const std::vector<Node>& samples);

  bool has_finite_work() const { return has_finite_work_; }
  int idle_cron_jobs() const { return idle_cron_jobs_; }
  int growing_workloads() const { return growing_workloads_; }

 private:
  static constexpr size_t kNoOwner = SIZE_MAX;
  struct OwnedWorkload {
    Workload row;
    size_t owner = kNoOwner;
  };
  struct OwnedPod {
    Pod row;
    size_t owner = kNoOwner;
    size_t shape = 0;
  };

  template <class Row>
  std::vector<Row>& rows() {
    return std::get<std::vector<Row>>(rows_);
  }
  // Returns the place of each slot's workload in the list.
  std::vector<size_t> take_workloads(const Cluster& cluster, bool at_peak);
  void take_pods(const Cluster& cluster, const std::vector<size_t>& places);
  void take_peaks(const Cluster& cluster, const std::vector<size_t>& places, bool at_peak);
  PodTemplate lasting(PodTemplate pod);

  sim::SimulationInputOptions options_;
  SchedulerProfiles profiles_;
  std::tuple<std::vector<Namespace>, std::vector<Service>, std::vector<PodDisruptionBudget>, std::vector<PriorityClass>,
             std::vector<RuntimeClass>, std::vector<LimitRange>, std::vector<ResourceQuota>,
             std::vector<PersistentVolume>, std::vector<PersistentVolumeClaim>, std::vector<StorageClass>,
             std::vector<HorizontalPodAutoscaler>, std::vector<VerticalPodAutoscaler>>
      rows_;
  std::vector<OwnedWorkload> workloads_;
  std::vector<PodTemplate> shapes_;
  std::vector<OwnedPod> pods_;
  bool has_finite_work_ = false;
  int idle_cron_jobs_ = 0;
  int growing_workloads_ = 0;
};

// Whether the plan must find a node for this pod.
bool is_workload_pod(const Cluster& cluster, const Pod& pod);

}  // namespace stowage::planner
