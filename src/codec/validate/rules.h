#pragma once

#include <span>

#include "codec/validate/subject.h"

// The rules that more than one file of this folder needs. A parameter named `body` is a whole document.
namespace stowage::rules {

// labels.cpp
void check_label_map(const Subject& parent, std::string_view key);
void check_labels_and_annotations(const Subject& metadata);
void check_selector_operator(const Subject& expression, Words allowed);
void check_expression_values(const Subject& expression);
void check_label_selector(const Subject& selector);
bool selector_is_empty(const Subject& selector);
bool selector_matches(const Subject& selector, const json::object& labels);

// resources.cpp
void check_amounts(const Subject& parent, std::string_view key);
void check_node_resource_names(const Subject& parent, std::string_view key);
void check_container_resources(const Subject& resources);
void check_pod_level_resources(const Subject& spec);
void check_limit_range(const Subject& body);

// placement.cpp
void check_pod_placement(const Subject& spec);
void check_required_node_selector(const Subject& selector);
void check_tolerations(const Subject& parent);
void check_taints(const Subject& parent);

// pod.cpp
enum class PodRole : uint8_t { kPod, kTemplate };
// `pod` has the metadata and the spec. Mounts may also name the claim templates in `claims`.
void check_pod(const Subject& pod, PodRole role, const json::array* claims = nullptr);
void check_port_reference(const Subject& parent, std::string_view key);

// containers.cpp
void check_containers(const Subject& spec, PodRole role, std::span<const std::string_view> volumes);

// storage.cpp
void check_pod_volume(const Subject& volume);
void check_claim_spec(const Subject& spec);
void check_persistent_volume(const Subject& body);
void check_storage_class(const Subject& body);
void check_csi_node(const Subject& body);
// The strings that the schema requires, in this object and below it.
void check_required_text(const Subject& subject, std::string_view type_name);

// workloads.cpp
// A count, or a percentage such as "25%". Returns the number.
std::optional<int64_t> check_count_or_percent(const Subject& parent, std::string_view key, bool at_most_all = true);
void check_deployment(const Subject& body);
void check_replica_set(const Subject& body);
void check_replication_controller(const Subject& body);
void check_stateful_set(const Subject& body);
void check_daemon_set(const Subject& body);
void check_job(const Subject& body);
void check_cron_job(const Subject& body);

// policy.cpp
void check_budget(const Subject& body);
void check_priority_class(const Subject& body);
void check_runtime_class(const Subject& body);
void check_autoscaler(const Subject& body);

// network.cpp
void check_service(const Subject& body);
void check_ingress(const Subject& body);

// stored.cpp
void check_config_map(const Subject& body);
void check_secret(const Subject& body);
void check_role(const Subject& body);
void check_role_binding(const Subject& body);
void check_definition(const Subject& body);

// validate.cpp
// The metadata of any kind, and the rules of a built-in one. `kind` is empty for a custom resource.
void check_object(const Subject& body, std::string_view kind, bool namespaced);

// stowage.cpp
void check_node_pool(const Subject& body);
void check_pod_annotations(const Subject& metadata);
void check_weights_have_terms(const Subject& pod);
void check_no_pod_annotations(const Subject& metadata);

}  // namespace stowage::rules
