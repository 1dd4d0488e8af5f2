#include "clusterautoscaler/balancing.h"

#include <algorithm>
#include <array>

#include "model/well_known.h"

namespace stowage::clusterautoscaler {
namespace {

// Cluster Autoscaler's own list, and those that it adds on Google's, Amazon's and Microsoft's clouds.
constexpr std::array<std::string_view, 19> kLabelsThatSimilarGroupsDifferIn{
    "kubernetes.io/hostname",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "beta.kubernetes.io/fluentd-ds-ready",
    "kops.k8s.io/instancegroup",
    "topology.gke.io/zone",
    "alpha.eksctl.io/nodegroup-name",
    "eks.amazonaws.com/nodegroup",
    "eks.amazonaws.com/sourceLaunchTemplateId",
    "eks.amazonaws.com/sourceLaunchTemplateVersion",
    "k8s.amazonaws.com/eniConfig",
    "lifecycle",
    "topology.ebs.csi.aws.com/zone",
    "topology.k8s.aws/zone-id",
    "agentpool",
    "kubernetes.azure.com/agentpool",
    "topology.disk.csi.azure.com/zone"};

Labels labels_that_matter(const Node& node, const nodepools::AutoscalerOptions& options) {
  Labels labels = node.meta.labels;
  for (const std::string_view key : kLabelsThatSimilarGroupsDifferIn) labels.erase(Symbol(key));
  for (const Symbol key : options.balancing_ignore_labels) labels.erase(key);
  return labels;
}

template <class Tolerance>
bool are_close(const ResourceList& a, const ResourceList& b, Tolerance tolerance_for) {
  return std::ranges::equal(a, b, [&](const ResourceList::Entry& x, const ResourceList::Entry& y) {
    const auto larger = static_cast<double>(std::max(x.amount, y.amount).milli());
    const auto smaller = static_cast<double>(std::min(x.amount, y.amount).milli());
    return x.name == y.name && larger - smaller <= larger * tolerance_for(x.name);
  });
}

ResourceList free_room_of(const nodepools::NodeTemplate& shape) {
  Resources room = Resources::from(shape.node().allocatable);
  room.add(shape.initial_pod_requests(), -1);
  ResourceList list;
  for (const auto& entry : shape.node().allocatable) {
    list.set(entry.name, quantity_of(entry.name, std::max<int64_t>(room.get(entry.name), 0)));
  }
  return list;
}

}  // namespace

bool are_similar(const nodepools::NodeTemplate& a, const nodepools::NodeTemplate& b,
                 const nodepools::AutoscalerOptions& options) {
  if (!options.balancing_labels.empty()) {
    return std::ranges::all_of(options.balancing_labels, [&](Symbol key) {
      return a.node().meta.labels.has(key) && a.node().meta.labels.find(key) == b.node().meta.labels.find(key);
    });
  }
  return are_close(a.node().capacity, b.node().capacity,
                   [&](Symbol name) { return name == known::kMemory ? options.memory_difference_ratio : 0; }) &&
         are_close(a.node().allocatable, b.node().allocatable,
                   [&](Symbol) { return options.max_allocatable_difference_ratio; }) &&
         are_close(free_room_of(a), free_room_of(b), [&](Symbol) { return options.max_free_difference_ratio; }) &&
         labels_that_matter(a.node(), options) == labels_that_matter(b.node(), options);
}

std::vector<nodepools::ScaleUpInfo> share_out(const nodepools::ClusterStateRegistry& groups,
                                              std::span<const nodepools::NodeGroupState* const> among, int nodes) {
  std::vector<nodepools::ScaleUpInfo> shares;
  for (const nodepools::NodeGroupState* state : among) shares.push_back({state});
  const auto has_room = [&](const nodepools::ScaleUpInfo& share) {
    const PoolId pool = share.group->pool;
    if (share.nodes >= groups.headroom(*share.group)) return false;
    int pool_size = groups.pool_target(pool);
    for (const nodepools::ScaleUpInfo& other : shares) pool_size += other.group->pool == pool ? other.nodes : 0;
    return pool_size < groups.pool(*share.group).total_max_nodes;
  };
  const auto size_of = [&](const nodepools::ScaleUpInfo& share) { return groups.target(*share.group) + share.nodes; };
  for (; nodes > 0; --nodes) {
    nodepools::ScaleUpInfo* smallest = nullptr;
    for (nodepools::ScaleUpInfo& share : shares) {
      if ((smallest == nullptr || size_of(share) < size_of(*smallest)) && has_room(share)) smallest = &share;
    }
    if (smallest == nullptr) break;
    ++smallest->nodes;
  }
  std::erase_if(shares, [](const nodepools::ScaleUpInfo& share) { return share.nodes == 0; });
  return shares;
}

}  // namespace stowage::clusterautoscaler
