#pragma once

#include <string>
#include <utility>
#include <vector>

#include "state/cluster.h"

// How a ResourceQuota looks at one pod.
namespace stowage::controllers {

bool is_in_scope(const ResourceQuota& quota, const PodSpec& spec);
// Whether pods count toward an entry of `hard`.
bool is_pod_quota_resource(Symbol name);
// Under every name that a quota may use. A finished pod counts as an object and no more.
ResourceList quota_usage(const PodSpec& spec, bool finished);

// The API server's reason to refuse one more such pod; empty when there is none.
std::string quota_refusal(const ResourceQuota& quota, const ResourceList& used, const PodSpec& spec,
                          const ResourceList& usage);

// The input's bare pods that the API server has not admitted yet and that a quota leaves no room for, each with the
// reason. They are created in the order of the input, after every other pod.
std::vector<std::pair<PodId, std::string>> pods_over_quota(const Cluster& cluster);

}  // namespace stowage::controllers
