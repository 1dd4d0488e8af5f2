#include "cloudprovider/providers.h"

#include "cloudprovider/cloud_provider.h"
#include "cloudprovider/clusterapi/cluster_api.h"
#include "cloudprovider/externalgrpc/grpc_cloud.h"
#include "cloudprovider/simulated_provider.h"

namespace stowage::cloudprovider {
namespace {

ProviderMaker prepare_cluster_api(const ProviderOptions& options) {
  std::optional<kubeclient::RestConfig> management;
  if (!options.cloud_config.empty()) management = kubeclient::find_access(options.cloud_config);
  return
      [management, discovery = clusterapi::Discovery::parse(options.auto_discovery)](const ProviderContext& context) {
        return std::make_unique<CloudProvider>(
            context, std::make_unique<clusterapi::ClusterApi>(context.api, management, discovery));
      };
}

ProviderMaker prepare_external_grpc(const ProviderOptions& options) {
  return [config = externalgrpc::Config::load(options.cloud_config),
          autoscaler = options.autoscaler](const ProviderContext& context) {
    return std::make_unique<CloudProvider>(context,
                                           std::make_unique<externalgrpc::GrpcCloud>(context, config, autoscaler));
  };
}

ProviderMaker prepare_by_kind(const ProviderOptions& options) {
  using Kind = ProviderOptions::Kind;
  if (options.allow_real_nodes && options.kind != Kind::kSimulated) {
    throw InputError({.message = "--allow-real-nodes is for --provider=simulated"});
  }
  if (options.kind == Kind::kClusterApi) return prepare_cluster_api(options);
  if (!options.auto_discovery.empty()) {
    throw InputError({.message = "--node-group-auto-discovery is for --provider=clusterapi"});
  }
  if (options.kind == Kind::kExternalGrpc) return prepare_external_grpc(options);
  if (!options.cloud_config.empty()) {
    throw InputError({.message = "--cloud-config is for --provider=clusterapi and --provider=externalgrpc"});
  }
  if (options.kind == Kind::kSimulated) {
    return [allow_real_nodes = options.allow_real_nodes](const ProviderContext& context) {
      return std::make_unique<SimulatedProvider>(context, allow_real_nodes);
    };
  }
  return [](const ProviderContext& context) { return std::make_unique<ReadOnlyProvider>(context); };
}

}  // namespace

ProviderMaker prepare_provider(const ProviderOptions& options) {
  // The flag is shared, since each session has its own copy of the maker.
  return [make = prepare_by_kind(options), is_start = std::make_shared<bool>(true)](ProviderContext context) {
    context.is_start = std::exchange(*is_start, false);
    return make(context);
  };
}

}  // namespace stowage::cloudprovider
