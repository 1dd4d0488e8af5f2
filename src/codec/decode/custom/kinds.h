#pragma once

#include <vector>

#include "codec/decode/config_reader.h"
#include "model/provisioning_policy.h"
#include "model/vpa.h"

// Other projects' kinds that Stowage acts on. No schema checks them, so one reader both checks and decodes each.
namespace stowage::codec {

inline constexpr std::string_view kEksctlKind = "ClusterConfig.eksctl.io";

// Reports what is wrong with a VerticalPodAutoscaler or a ProvisioningPolicy, and passes any other kind. False after an
// error. An object with a uid has been admitted, and gets warnings only.
bool check_custom_kind(const yamljson::Document& document, Diagnostics& diagnostics);

// A NodePool document for each node group of an eksctl ClusterConfig. None after an error.
std::vector<yamljson::Document> pools_of_eksctl(const yamljson::Document& config, Diagnostics& diagnostics);

// Each fills in what its kind has beyond `meta`, which is already read.
void read_vpa(const ConfigField& body, VerticalPodAutoscaler& vpa);
void read_karpenter_pool(const ConfigField& body, ProvisioningPolicy& policy);
void read_node_class(const ConfigField& body, ProvisioningPolicy& policy);
void read_compute_class(const ConfigField& body, ProvisioningPolicy& policy);

}  // namespace stowage::codec
