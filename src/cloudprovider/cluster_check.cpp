#include "cloudprovider/cluster_check.h"

#include <algorithm>

#include "base/format.h"

namespace stowage::cloudprovider {

ClusterCheck::Verdict ClusterCheck::judge(const CloudGroups& groups) {
  Verdict verdict;
  bool has_any_node = false;
  for (const auto& [pool, group] : groups) {
    if (std::ranges::any_of(group.machines, [](const CloudMachine& one) { return static_cast<bool>(one.node); })) {
      has_any_node = true;
      has_had_nodes_.insert(group.id);
      asked_for_.erase(group.id);
      continue;
    }
    const CloudMachine* machine = unexplained_machine(group);
    if (machine == nullptr) continue;
    const Diagnostic diagnostic{
        .message = fmt::format("node group {} has running machines, such as {}, and none is a node of this cluster",
                               group.id, machine->label()),
        .fix =
            "name the cluster of these machines with --context or --kubeconfig, or this cluster's groups with "
            "--cloud-config or --node-group-auto-discovery. If both are right, wait until a machine has registered "
            "with its id as the Node's spec.providerID, or delete the machines that never will"};
    if (!verdict.wrong_cluster) verdict.wrong_cluster = diagnostic;
    if (!has_had_nodes_.contains(group.id)) verdict.foreign.emplace(pool, diagnostic);
  }
  if (has_any_node) verdict.wrong_cluster.reset();
  return verdict;
}

const CloudMachine* ClusterCheck::unexplained_machine(const CloudGroup& group) {
  int explained = asked_for_[group.id];
  for (const CloudMachine& machine : group.machines) {
    if (!machine.is_running || machine.state != CloudMachine::State::kWanted) continue;
    // One that the cloud has seen register is a node of some other cluster, whoever asked for it.
    if (!machine.node_name.empty() || --explained < 0) return &machine;
  }
  return nullptr;
}

void ClusterCheck::note_resize(const std::string& group_id, int delta) {
  int& asked = asked_for_[group_id];
  asked = std::max(asked + delta, 0);
}

}  // namespace stowage::cloudprovider
