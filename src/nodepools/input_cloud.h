#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "nodepools/options.h"
#include "state/cluster.h"

// What the input tells of its cloud and its zones, so that nothing is assumed against it.
namespace stowage::nodepools {

// Beside the catalogue's clouds, those that can be recognised.
enum class Platform : uint8_t { kGke, kEks, kAks, kOther };
std::string_view name_of(Platform platform);
Platform platform_of(CloudKind cloud);
// Nothing where the catalogue has no machines.
std::optional<CloudKind> catalogue_cloud(Platform platform);
// By the form of a zone's or a region's name. Nothing for a name such as "zone-a".
std::optional<Platform> platform_of_place(Symbol place);

struct CloudSign {
  // The strongest first. A hint binds nothing: it is a class that no claim uses, or just a name.
  enum class Source : uint8_t { kNodes, kPods, kStorage, kHint };

  Source source = Source::kNodes;
  Platform platform = Platform::kGke;
  std::string cause;  // "Deployment default/web selects eks.amazonaws.com/nodegroup=web"
};

// The first sign of each platform from each source, the strongest first. Pools and their sources count as nodes.
std::vector<CloudSign> cloud_signs(const Cluster& cluster);
// Why no machine of the catalogue suits all of these signs: its cloud is another, or they disagree. It has no fix yet.
std::optional<Diagnostic> obstacle_to_choosing_cloud(const std::vector<CloudSign>& signs);

// With the input's cloud for node auto-provisioning, if no flag names one. Throws InputError for such an obstacle.
AutoscalerOptions with_cloud_of(const Cluster& cluster, AutoscalerOptions options);

// The zones of one region that pods and volumes need, or the usual ones of a region that they name. Often empty.
// If pods need different regions, `conflict` says which.
struct NeededZones {
  std::vector<Symbol> zones;
  std::string conflict;
};
NeededZones zones_needed_by(const Cluster& cluster, CloudKind cloud);

// For a pool that names no zone and has no node: one where the cluster is, else one that it needs, else the default.
Symbol likely_zone(const Cluster& cluster, CloudKind cloud);

}  // namespace stowage::nodepools
