#include "cloud/providers.h"

#include "cloud/simulated_provider.h"

namespace stowage {

ProviderMaker prepare_provider(const ProviderOptions& options) {
  if (options.kind == ProviderOptions::Kind::kSimulated) {
    return [](const ProviderContext& context) { return std::make_unique<SimulatedProvider>(context); };
  }
  return [](const ProviderContext& context) { return std::make_unique<LabelledPools>(context); };
}

}  // namespace stowage
