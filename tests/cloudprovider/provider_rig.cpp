#include "cloudprovider/provider_rig.h"

#include <absl/strings/str_join.h>

#include "apimachinery/protobuf_items.h"
#include "base/format.h"
#include "cloudprovider/cloud_provider.h"
#include "cloudprovider/clusterapi/objects.h"
#include "cloudprovider/externalgrpc/grpc_cloud.h"
#include "cloudprovider/wire_format.h"
#include "codec/decode/decode.h"

namespace stowage::test {
namespace {

constexpr kubeclient::Resource kMachineDeployments{"cluster.x-k8s.io/v1beta2", "MachineDeployment",
                                                   "machinedeployments"};
constexpr kubeclient::Resource kMachines{"cluster.x-k8s.io/v1beta2", "Machine", "machines"};
constexpr std::string_view kMockScheme = "mock://";
constexpr int kMaxGroupSize = 4;
constexpr Duration kRigStep = 250ms;

json::object object_of(const kubeclient::Resource& resource, const json::object& metadata, const json::object& spec,
                       const json::object& status = {}) {
  return {{"apiVersion", resource.api_version},
          {"kind", resource.kind},
          {"metadata", metadata},
          {"spec", spec},
          {"status", status}};
}

}  // namespace

ProviderRig::ProviderRig(Kind kind)
    : options{.kind = kind},
      nodes_(server.api, kubeclient::kNodes,
             {[this](json::object& body) {
                codec::PodSpecs none;
                Node row = std::get<Node>(codec::decode(body, {}, none));
                row.meta.created = cluster.now();
                if (provider) row.provided_pool = provider->pool_of(row);
                cluster.put(std::move(row));
              },
              [this](std::string_view, std::string_view name) { cluster.remove(cluster.find<Node>({}, name)); }}) {
  cluster.set_now(kStart);
  nodepools::AutoscalerOptions& flags = options.autoscaler;
  flags.scan_interval = flags.node_delete_delay_after_taint = 1s;
  flags.unneeded_time = 10s;
  flags.max_node_provision_time = 20s;
  flags.resizes_pools = kind != Kind::kNone;
  server.on("", "", [this](const FakeRequest& request) -> std::optional<FakeReply> {
    if (request.path == "/apis/cluster.x-k8s.io") {
      return FakeReply{.body = R"({"preferredVersion": {"groupVersion": "cluster.x-k8s.io/v1beta2"}})"};
    }
    if (request.path.find("externalgrpc") == std::string::npos) return std::nullopt;
    return answer_as_adapter(request.path.substr(request.path.rfind('/') + 1), request.raw.body.substr(5));
  });
}

ProviderRig::~ProviderRig() { autoscaler_.reset(); }

void ProviderRig::add_node(const std::string& name, const std::string& provider_id, const json::object& labels) {
  const json::object room{{"cpu", "4"}, {"memory", "16Gi"}, {"pods", "110"}};
  const json::array conditions(1, json::object{{"type", "Ready"}, {"status", "True"}});
  server.put(object_of(kubeclient::kNodes, {{"name", name}, {"labels", labels}}, {{"providerID", provider_id}},
                       {{"capacity", room}, {"allocatable", room}, {"conditions", conditions}}));
  server.settle();
}

void ProviderRig::add_app(std::string_view name, std::string_view cpu, std::string_view node, const SpecEdit& edit,
                          WorkloadKind kind) {
  const PodTemplate pod = pod_template(name, cpu, "", edit);
  const PodId id = add_pod(cluster, std::string(name), pod, node, cluster.put(workload(kind, pod)));
  cluster.update(id, [&](Pod& row) {
    row.origin = std::make_shared<const PodOrigin>(PodOrigin{row.name, {}});
    if (node.empty()) row.status_reason = std::make_shared<const StatusReason>(StatusReason{"Unschedulable"_s, "full"});
  });
}

void ProviderRig::set_group(const std::string& name, int target, std::string_view machines) {
  AdapterGroup group{target};
  for (int index = 0; const char letter : machines) {
    const std::string machine = fmt::format("{}-{}", name, index++);
    const bool has_node = server.find(kubeclient::kNodes, {}, machine) != nullptr;
    if (letter == 'N' && !has_node) add_node(machine, std::string(kMockScheme) + machine);
    if (letter != 'N' && has_node) server.erase(kubeclient::kNodes, {}, machine);
    if (letter != '.') group.is_running[machine] = letter != 'C';
  }
  adapter_groups_[name] = group;
  if (options.kind == Kind::kClusterApi) set_deployment(name, target, machines);
  server.settle();
}

void ProviderRig::set_deployment(const std::string& name, int target, std::string_view machines) {
  const json::object annotations{
      {"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size", std::to_string(kMaxGroupSize)}};
  server.put(object_of(kMachineDeployments, {{"namespace", "n"}, {"name", name}, {"annotations", annotations}},
                       {{"clusterName", "ours"}, {"replicas", target}}));
  for (int index = 0; const char letter : machines) {
    const std::string machine = fmt::format("{}-{}", name, index++);
    if (letter == '.') {
      if (server.find(kMachines, "n", machine) != nullptr) server.erase(kMachines, "n", machine);
      continue;
    }
    json::object metadata{{"namespace", "n"}, {"name", machine}};
    fields::ensure(metadata, "labels")[cloudprovider::clusterapi::kDeploymentLabel] = name;
    metadata["ownerReferences"] = json::array(1, json::object{{"kind", "MachineSet"}, {"name", name}});
    json::object status;
    if (letter != 'C') fields::ensure(status, "nodeRef")["name"] = machine;
    server.put(object_of(kMachines, metadata, {{"providerID", std::string(kMockScheme) + machine}}, status));
  }
}

void ProviderRig::patch(std::string_view kind, std::string_view name, std::string_view patch) {
  json::object object = *server.find(kind == "Machine" ? kMachines : kMachineDeployments, "n", name);
  apimachinery::patch::apply_merge_patch(object, json::parse(patch));
  server.put(std::move(object));
}

FakeReply ProviderRig::answer_as_adapter(std::string_view method, std::string_view request) {
  const auto group = [&](uint64_t field) -> AdapterGroup& {
    return adapter_groups_.at(std::string(apimachinery::item_numbered(request, field).bytes()));
  };
  std::string message;
  int status = 0;
  if (method == "NodeGroups") {
    for (const auto& entry : adapter_groups_) {
      message += bytes_field(1, bytes_field(1, entry.first) + integer_field(3, kMaxGroupSize));
    }
  } else if (method == "NodeGroupTargetSize") {
    message = integer_field(1, group(1).target);
  } else if (method == "NodeGroupNodes") {
    for (const auto& [machine, is_running] : group(1).is_running) {
      message += bytes_field(
          1, bytes_field(1, std::string(kMockScheme) + machine) + bytes_field(2, integer_field(1, is_running ? 1 : 2)));
    }
  } else if (method == "NodeGroupGetOptions") {
    options_request = request;
    message = options_response;
    status = options_status;
  } else if (method == "NodeGroupIncreaseSize" || method == "NodeGroupDecreaseTargetSize") {
    changes.emplace_back(method);
    group(2).target += static_cast<int>(apimachinery::integer_numbered(request, 1));
  } else if (method == "NodeGroupDeleteNodes") {
    changes.emplace_back(method);
    for (const std::string_view doomed : all_numbered(request, 1)) {
      const std::string machine(apimachinery::item_numbered(doomed, 1).bytes().substr(kMockScheme.size()));
      group(2).target -= static_cast<int>(group(2).is_running.erase(machine));
      deleted_instances_.insert(machine);
      if (server.find(kubeclient::kNodes, {}, machine) != nullptr) server.erase(kubeclient::kNodes, {}, machine);
    }
  }
  std::string frame(1, '\0');
  for (int shift = 24; shift >= 0; shift -= 8) frame += static_cast<char>(message.size() >> shift);
  return {.body = frame + message, .headers = {{"grpc-status", std::to_string(status)}}};
}

void ProviderRig::start() {
  const cloudprovider::ProviderContext context{cluster, server.api, declared, dry_run};
  const cloudprovider::externalgrpc::Config config{.address = "127.0.0.1:1", .timeout = 1s};
  provider =
      options.kind != Kind::kExternalGrpc
          ? cloudprovider::prepare_provider(options)(context)
          : std::make_unique<cloudprovider::CloudProvider>(
                context, std::make_unique<cloudprovider::externalgrpc::GrpcCloud>(context, config, options.autoscaler));
  for (const NodeId id : cluster.nodes().ids()) {
    cluster.update(id, [&](Node& row) { row.provided_pool = provider->pool_of(row); });
  }
  autoscaler_ = std::make_unique<clusterautoscaler::ClusterAutoscaler>(
      nodepools::ScalingContext{cluster, profiles_, options.autoscaler}, static_cast<ClusterWriter&>(*this),
      groups_.emplace(cluster, options.autoscaler), 1);
}

void ProviderRig::run_for(Duration duration) {
  if (!provider) start();
  for (const Instant end = cluster.now() + duration; cluster.now() < end;) {
    server.run_for(kRigStep);
    cluster.set_now(cluster.now() + kRigStep);
    settle();
  }
}

// In the engine's order.
void ProviderRig::settle() {
  while (true) {
    if (provider->requeue().soonest() <= cluster.now()) {
      provider->reconcile();
    } else if (!answers_.empty()) {
      const std::function<void()> answer = answers_.front();
      answers_.pop_front();
      answer();
    } else if (provider->is_ready() && autoscaler_->requeue().soonest() <= cluster.now()) {
      autoscaler_->reconcile();
    } else {
      return;
    }
  }
}

void ProviderRig::send(Action action, ActionCallback& sender) {
  const auto done = [this, action, &sender](ActionResult outcome) {
    answers_.emplace_back([action, &sender, outcome] { sender.on_result(action, outcome); });
  };
  answers_.emplace_back([this, action, done] {
    if (const auto* resize = std::get_if<action::Resize>(&action)) return provider->resize(*resize, done);
    if (const auto* deletion = std::get_if<action::DeleteNode>(&action)) {
      return provider->delete_node(deletion->node, done);
    }
    if (const auto* eviction = std::get_if<action::Evict>(&action)) {
      if (!may_evict(cluster[eviction->pod])) return done(ActionResult::kRefused);
      ++evictions;
      cluster.remove(eviction->pod);
      return done(ActionResult::kDone);
    }
    const auto& change = std::get<action::ChangeNode>(action);
    if (cluster.get(change.node) == nullptr) return done(ActionResult::kGone);
    cluster.update(change.node, [&](Node& row) {
      for (const Symbol key : change.remove)
        std::erase_if(row.taints, [&](const Taint& one) { return one.key == key; });
      for (const Taint& taint : change.add) row.set_taint(taint);
    });
    done(ActionResult::kDone);
  });
}

int ProviderRig::target(const std::string& group) const {
  if (options.kind == Kind::kExternalGrpc) return adapter_groups_.at(group).target;
  return server.find(kMachineDeployments, "n", group)->at("spec").at("replicas").to_number<int>();
}

std::string ProviderRig::deleted() const {
  std::set<std::string> names = deleted_instances_;
  for (const json::object& body : server.all(kMachines)) {
    if (const auto machine = cloudprovider::clusterapi::Machine::from(body);
        machine.mark == cloudprovider::clusterapi::Machine::Mark::kOurs) {
      names.insert(machine.cloud.id);
    }
  }
  return absl::StrJoin(names, " ");
}

std::vector<std::string> ProviderRig::messages(std::string_view reason) const {
  std::vector<std::string> found;
  for (const Event& event : cluster.events().all()) {
    if (event.reason == reason) found.push_back(event.message);
  }
  return found;
}

}  // namespace stowage::test
