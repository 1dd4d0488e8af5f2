#include "live/add_ons.h"

#include <algorithm>

#include "base/json_fields.h"

namespace stowage::live {
namespace {

void keep_only(json::object* object, std::initializer_list<std::string_view> keys) {
  if (object == nullptr) return;
  for (auto* member = object->begin(); member != object->end();) {
    member = std::ranges::count(keys, std::string_view(member->key())) > 0 ? member + 1 : object->erase(member);
  }
}

void keep_fields(json::object& body, std::initializer_list<std::string_view> of_spec,
                 std::initializer_list<std::string_view> of_status = {}) {
  keep_only(&body, {"apiVersion", "kind", "metadata", "spec", "status"});
  keep_only(fields::object(body, "spec"), of_spec);
  keep_only(fields::object(body, "status"), of_status);
}

bool keep_whole(json::object& /*body*/) { return true; }

bool keep_metadata(json::object& body) {
  keep_only(&body, {"apiVersion", "kind", "metadata"});
  return true;
}

bool trim_node_class(json::object& body) {
  keep_fields(body, {"kubelet", "blockDeviceMappings", "instanceStorePolicy", "amiFamily"}, {"subnets"});
  fields::each(fields::ensure(body, "spec"), "blockDeviceMappings", [](json::object& mapping) {
    keep_only(fields::object(mapping, "ebs"), {"volumeSize", "volumeType"});
  });
  fields::each(fields::ensure(body, "status"), "subnets", [](json::object& subnet) {
    keep_only(&subnet, {"zone", "zoneID"});
  });
  return true;
}

bool trim_node_claim(json::object& body) {
  keep_fields(
      body,
      {"nodeClassRef", "requirements", "resources", "taints", "startupTaints", "expireAfter", "terminationGracePeriod"},
      {"nodeName", "providerID", "capacity", "allocatable"});
  return true;
}

bool trim_keda(json::object& body) {
  keep_fields(body, {"scaleTargetRef", "minReplicaCount", "maxReplicaCount", "idleReplicaCount", "triggers"});
  fields::each(fields::ensure(body, "spec"), "triggers", [](json::object& trigger) { keep_only(&trigger, {"type"}); });
  return true;
}

bool trim_machine_deployment(json::object& body) {
  keep_fields(body, {"clusterName", "replicas"});
  return true;
}

bool matches_new_pods(const json::object& holder, std::string_view rules) {
  const auto lists = [](const json::object& rule, std::string_view key, std::string_view wanted) {
    const json::array* items = fields::array(rule, key);
    return items != nullptr && std::ranges::any_of(*items, [&](const json::value& item) {
             return fields::text(item) == wanted || fields::text(item) == "*" || fields::text(item) == "*/*";
           });
  };
  bool found = false;
  fields::each(holder, rules, [&](const json::object& rule) {
    found = found ||
            (lists(rule, "apiGroups", "") && lists(rule, "resources", "pods") && lists(rule, "operations", "CREATE"));
  });
  return found;
}

bool trim_webhooks(json::object& body) {
  bool mutates_pods = false;
  fields::each(body, "webhooks",
               [&](const json::object& webhook) { mutates_pods |= matches_new_pods(webhook, "rules"); });
  return mutates_pods && keep_metadata(body);
}

bool trim_admission_policy(json::object& body) {
  return matches_new_pods(fields::child(body, "spec", "matchConstraints"), "resourceRules") && keep_metadata(body);
}

}  // namespace

std::span<const AddOn> add_ons() {
  static const std::vector<AddOn> all{
      {{"stowage.dev/v1alpha1"}, "NodePool", "nodepools", keep_whole},
      {{"autoscaling.k8s.io/v1"}, "VerticalPodAutoscaler", "verticalpodautoscalers", keep_whole},
      {{"karpenter.sh/v1"}, "NodePool", "nodepools", keep_whole},
      {{"karpenter.sh/v1"}, "NodeClaim", "nodeclaims", trim_node_claim},
      {{"karpenter.k8s.aws/v1"}, "EC2NodeClass", "ec2nodeclasses", trim_node_class},
      {{"karpenter.sh/v1alpha5"}, "Provisioner", "provisioners", keep_metadata},
      {{"cloud.google.com/v1"}, "ComputeClass", "computeclasses", keep_whole},
      {{"admissionregistration.k8s.io/v1"},
       "MutatingWebhookConfiguration",
       "mutatingwebhookconfigurations",
       trim_webhooks},
      {{"admissionregistration.k8s.io/v1", "admissionregistration.k8s.io/v1beta1"},
       "MutatingAdmissionPolicy",
       "mutatingadmissionpolicies",
       trim_admission_policy},
      {{"keda.sh/v1alpha1"}, "ScaledObject", "scaledobjects", trim_keda},
      {{"keda.sh/v1alpha1"}, "ScaledJob", "scaledjobs", trim_keda},
      {{"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"},
       "MachineDeployment",
       "machinedeployments",
       trim_machine_deployment},
      {{"balancer.x-k8s.io/v1alpha1"}, "Balancer", "balancers", keep_metadata},
      {{"autoscaling.x-k8s.io/v1", "autoscaling.x-k8s.io/v1beta1"},
       "ProvisioningRequest",
       "provisioningrequests",
       keep_metadata},
      {{"scheduling.x-k8s.io/v1alpha1"}, "PodGroup", "podgroups", keep_metadata},
      {{"scheduling.volcano.sh/v1beta1"}, "PodGroup", "podgroups", keep_metadata},
      {{"kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"}, "ClusterQueue", "clusterqueues", keep_metadata},
  };
  return all;
}

}  // namespace stowage::live
