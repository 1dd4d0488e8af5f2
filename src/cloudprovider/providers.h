#pragma once

#include <memory>
#include <string>

#include "cloudprovider/provider.h"
#include "nodepools/options.h"

namespace stowage::cloudprovider {

struct ProviderOptions {
  enum class Kind : uint8_t { kNone, kSimulated, kClusterApi, kExternalGrpc };

  Kind kind = Kind::kNone;
  std::string cloud_config;    // a file: externalgrpc's settings, or the kubeconfig of Cluster API's management cluster
  std::string auto_discovery;  // Cluster API: which MachineDeployments are this cluster's
  bool allow_real_nodes = false;            // simulated: it runs beside real nodes, and taints its own
  nodepools::AutoscalerOptions autoscaler;  // externalgrpc: the scan interval, and the groups' default options
};

// Reads what the options name, and throws InputError if that is wrong. The provider itself is made later.
using ProviderMaker = std::function<std::unique_ptr<Provider>(const ProviderContext&)>;
ProviderMaker prepare_provider(const ProviderOptions& options);

}  // namespace stowage::cloudprovider
