#pragma once

#include <deque>

#include "cloudprovider/providers.h"
#include "clusterautoscaler/cluster_autoscaler.h"
#include "kubeclient/reflector.h"
#include "support/builders.h"
#include "support/fake_api_server.h"

namespace stowage::test {

// A real provider under the real autoscaler. The API server and the externalgrpc adapter are in memory.
// It scans each second, a node is unneeded for 10 seconds, and a launch may take 20.
class ProviderRig : private ClusterWriter {
 public:
  using Kind = cloudprovider::ProviderOptions::Kind;

  explicit ProviderRig(Kind kind);
  ~ProviderRig() override;

  // Makes or replaces one of the cloud's groups, of 0 to 4 machines. A letter for each machine, NAME-0, NAME-1 and so
  // on: with a Node here, Running without one, being Created, or absent (.).
  void set_group(const std::string& name, int target, std::string_view machines);
  // Cluster API: a merge patch of a MachineDeployment or a Machine.
  void patch(std::string_view kind, std::string_view name, std::string_view patch);
  // Ready, with 4 CPUs.
  void add_node(const std::string& name, const std::string& provider_id, const json::object& labels = {});
  // A pod of a ReplicaSet of its own. Without a node it is unschedulable.
  void add_app(std::string_view name, std::string_view cpu, std::string_view node, const SpecEdit& edit = {},
               WorkloadKind kind = WorkloadKind::kReplicaSet);

  // The first call makes the provider. InputError passes through.
  void run_for(Duration duration);

  int target(const std::string& group) const;
  // The machines that the cloud has been told to delete: "a-0 a-1".
  std::string deleted() const;
  std::vector<std::string> messages(std::string_view reason) const;

  FakeApiServer server;
  Cluster cluster;
  std::map<Symbol, NodePool> declared;
  cloudprovider::ProviderOptions options;
  bool dry_run = false;
  std::unique_ptr<cloudprovider::Provider> provider;
  int evictions = 0;
  std::function<bool(const Pod&)> may_evict = [](const Pod&) { return true; };

  // The adapter's side.
  std::string options_response;
  int options_status = 12;
  std::string options_request;
  std::vector<std::string> changes;  // "NodeGroupIncreaseSize"

 private:
  struct AdapterGroup {
    int target = 0;
    std::map<std::string, bool> is_running;  // by machine
  };

  void send(Action action, ActionCallback& sender) override;
  void forget(ActionCallback& /*sender*/) override { answers_.clear(); }
  void start();
  void settle();
  FakeReply answer_as_adapter(std::string_view method, std::string_view request);
  void set_deployment(const std::string& name, int target, std::string_view machines);

  SchedulerProfiles profiles_;
  kubeclient::Reflector nodes_;
  std::optional<nodepools::ClusterStateRegistry> groups_;
  std::unique_ptr<clusterautoscaler::ClusterAutoscaler> autoscaler_;
  std::deque<std::function<void()>> answers_;
  std::map<std::string, AdapterGroup> adapter_groups_;
  std::set<std::string> deleted_instances_;
};

inline constexpr ProviderRig::Kind kRealClouds[] = {ProviderRig::Kind::kClusterApi, ProviderRig::Kind::kExternalGrpc};
inline const char* cloud_name(ProviderRig::Kind kind) {
  return kind == ProviderRig::Kind::kClusterApi ? "clusterapi" : "externalgrpc";
}

}  // namespace stowage::test
