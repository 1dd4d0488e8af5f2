#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "controllers/work_queue.h"

namespace stowage::controllers {

// Keeps what pods use of each ResourceQuota, and checks new pods against it.
class ResourceQuotaController : public ControllerBase {
 public:
  explicit ResourceQuotaController(Cluster& cluster);

  void on_pod(const PodChange& change) {
    if (!accounts_.empty()) follow(change);
  }
  void on_object(const ObjectChange& change);
  Requeue requeue() const { return queue_.requeue(); }
  void reconcile();

  // The reason why one more pod of this class is forbidden; empty when it is not.
  std::string refusal(const PodClass& cls) { return accounts_.empty() ? std::string() : first_refusal(cls); }

 private:
  struct Account {
    Id<ResourceQuota> quota;
    ResourceList used;
  };

  void follow(const PodChange& change);
  void charge(const PodIndexedFields& pod, int sign);
  void recount();
  const ResourceList& usage_of(const PodClass& cls, bool finished);
  std::string first_refusal(const PodClass& cls);

  Cluster& cluster_;
  absl::flat_hash_map<Symbol, std::vector<Account>> accounts_;  // by namespace, in the order of their names
  absl::node_hash_map<std::pair<const PodSpec*, bool>, ResourceList> usage_;
  WorkQueue<ResourceQuota> queue_;
  bool needs_recount_ = false;
  bool writing_status_ = false;
};

// The input's bare pods that the API server has not admitted yet and that would exceed a quota, each with the reason.
// They are created in the order of the input, after every other pod.
std::vector<std::pair<PodId, std::string>> pods_over_quota(const Cluster& cluster);

}  // namespace stowage::controllers
