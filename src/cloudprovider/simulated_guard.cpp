#include "cloudprovider/simulated_guard.h"

#include <boost/json/serialize.hpp>

#include "base/format.h"
#include "cloudprovider/simulated_kubelets.h"
#include "model/well_known.h"

namespace stowage::cloudprovider {
namespace {

constexpr Duration kTaintRetryInterval = 1s;
constexpr Duration kMaxWaitForTaints = 5s;

std::string real_node_in(const Cluster& cluster) {
  std::string found;
  cluster.nodes().for_each([&](NodeId, const Node& node) {
    if (found.empty() && !is_simulated_machine(node)) {
      found = fmt::format("node {} is real: its providerID does not start with {}", node.meta.name, kSimulatedMachine);
    }
  });
  return found;
}

// A real cluster has these before its first node, and a bare control plane has none.
std::string real_add_on_in(const Cluster& cluster) {
  std::string found;
  cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    const Symbol name = workload.meta.name;
    if (workload.meta.ns == known::kKubeSystem && (name == "coredns" || name == "kube-dns" || name == "kube-proxy")) {
      found = fmt::format("{} {} shows that the cluster expects real nodes", workload.kind_name(), workload.meta.key());
    }
  });
  return found;
}

// A merge patch would replace the list, and lose a taint that the watch has yet to show.
kubeclient::Call simulated_taint_call(const Node& node) {
  const auto operation = [](const char* op, const char* path, json::value value) {
    return json::object{{"op", op}, {"path", path}, {"value", std::move(value)}};
  };
  const json::object taint{{"key", kSimulatedNodeTaint.key.view()},
                           {"value", kSimulatedNodeTaint.value.view()},
                           {"effect", name_of(kSimulatedNodeTaint.effect)}};
  json::array patch(1, operation("test", "/spec/providerID", json::string(node.provider_id)));
  if (node.taints.empty()) {
    patch.push_back(operation("test", "/spec/taints", nullptr));
    patch.push_back(operation("add", "/spec/taints", json::array()));
  }
  patch.push_back(operation("add", "/spec/taints/-", taint));
  return {.method = "PATCH",
          .path = kubeclient::kNodes.path({}, node.meta.name.view()),
          .body = json::serialize(patch),
          .content_type = "application/json-patch+json",
          .urgency = kubeclient::Call::Urgency::kUnlimited};
}

}  // namespace

SimulatedGuard::SimulatedGuard(const ProviderContext& context, bool allow_real_nodes)
    : ClusterObserver(context.cluster), context_(context), allow_real_nodes_(allow_real_nodes) {
  look_for_real_cluster(context.is_start);
  if (refusal_ && context.is_start) throw InputError(*refusal_);
}

void SimulatedGuard::on_node(const NodeChange& change) {
  if (change.type == Change::kAdded || taints_nodes()) due_ = kInfinitePast;
}

Requeue SimulatedGuard::requeue() const { return {.work = due_}; }

void SimulatedGuard::look_for_real_cluster(bool is_start) {
  if (taints_nodes()) return;
  std::string sign = real_node_in(context_.cluster);
  if (sign.empty() && is_start) sign = real_add_on_in(context_.cluster);
  if (sign.empty()) return;
  Diagnostic diagnostic{
      .message = fmt::format("--provider=simulated is for test clusters, as nothing runs on its nodes, and {}", sign),
      .fix = fmt::format("name a test cluster with --context or --kubeconfig; or add --allow-real-nodes, and only pods "
                         "that tolerate {} will go to the simulated nodes",
                         kSimulatedNodeTaint.str())};
  if (context_.dry_run) {
    return context_.api.log().rate_limited("warning", "without --dry-run this would be refused",
                                           {{"error", diagnostic.message}, {"fix", diagnostic.fix}});
  }
  refusal_ = std::move(diagnostic);
  gives_up_at_ = context_.cluster.now() + kMaxWaitForTaints;
}

void SimulatedGuard::reconcile() {
  due_ = kNever;
  look_for_real_cluster(false);
  if (!taints_nodes() || context_.dry_run) return;
  const bool are_tainted = taint_nodes();
  if (refusal_ && (are_tainted || context_.cluster.now() >= gives_up_at_)) throw InputError(*refusal_);
  if (!are_tainted) due_ = next_patches_;
}

bool SimulatedGuard::taint_nodes() {
  const bool may_patch = context_.cluster.now() >= next_patches_;
  bool are_tainted = true;
  context_.cluster.nodes().for_each([&](NodeId, const Node& node) {
    if (!is_simulated_machine(node) || node.has_taint(kSimulatedNodeTaint.key)) return;
    are_tainted = false;
    if (!may_patch || !unanswered_.insert(node.meta.name).second) return;
    context_.api.call(simulated_taint_call(node), [this, name = node.meta.name](kubeclient::Reply& reply) {
      unanswered_.erase(name);
      if (!reply.ok())
        context_.api.log().rate_limited("warning", "cannot taint a simulated node", {{"error", reply.error}});
    });
  });
  if (!are_tainted && may_patch) next_patches_ = context_.cluster.now() + kTaintRetryInterval;
  return are_tainted;
}

}  // namespace stowage::cloudprovider
