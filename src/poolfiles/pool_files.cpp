#include "poolfiles/pool_files.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/json_fields.h"
#include "codec/encode/encode.h"
#include "model/machine_rules.h"
#include "model/well_known.h"
#include "poolfiles/aks.h"
#include "poolfiles/auto_mode.h"
#include "poolfiles/eks.h"
#include "poolfiles/eksctl.h"
#include "poolfiles/gke.h"
#include "poolfiles/terraform.h"

namespace stowage::poolfiles {
namespace {

Diagnostic about_pool(const ReadPool& pool, std::string message, std::string fix) {
  Diagnostic diagnostic = pool.place;
  diagnostic.message = std::move(message);
  diagnostic.fix = std::move(fix);
  return diagnostic;
}

ReadFile read_any_tool(const yamljson::Document& document, Diagnostics& diagnostics) {
  if (is_eksctl_config(document.body)) return read_eksctl_config({document, diagnostics});
  if (is_terraform_output(document.body)) return read_terraform_output(document, diagnostics);
  // Diagnostics name an object by its kind, and these have none that would help.
  yamljson::Document named = document;
  named.body["kind"] = pool_name_from(fields::text(document.body, "name")).view();
  const ConfigField body(named, diagnostics);
  if (is_gcloud_output(named.body)) return read_gcloud_output(body);
  return is_az_output(named.body) ? read_az_output(body) : read_aws_output(body);
}

// No pools after an error.
ReadFile read_checked(const yamljson::Document& document, Diagnostics& diagnostics) {
  const int errors_before = diagnostics.error_count();
  ReadFile file = read_any_tool(document, diagnostics);
  std::set<std::pair<Symbol, Symbol>> names;
  for (ReadPool& pool : file.pools) {
    const Symbol name = pool.name;
    // Terraform makes the names that it does not know yet unique.
    for (int n = 2; file.tool == "terraform" && names.contains({pool.cluster, pool.name}); ++n) {
      pool.name = Symbol(fmt::format("{}-{}", name.view().substr(0, 55), n));
    }
    if (names.emplace(pool.cluster, pool.name).second) continue;
    diagnostics.error(about_pool(pool, fmt::format("another pool is named {} too", name), "rename one of them"));
  }
  if (diagnostics.error_count() > errors_before) return {};
  if (file.is_autopilot) {
    diagnostics.note({.file = document.file, .message = "read as an Autopilot cluster, whose pools are Google's"});
  } else if (file.pools.empty() && file.auto_mode_pools.empty()) {
    diagnostics.warn({.file = document.file, .message = "there is no node pool in it"});
  }
  return file;
}

yamljson::Document manifest_of(const ReadPool& read, std::string_view tool) {
  NodePool pool{.meta = {.name = read.name, .annotations = {{known::kReadFrom.view(), tool}}}, .spec = read.spec};
  if (!read.autoscaler_args.empty()) {
    pool.meta.annotations.set(known::kAutoscalerFlags, Symbol(fmt::format("{}", fmt::join(read.autoscaler_args, " "))));
  }
  const auto line_of = [line = read.place.line, type_line = read.machine_type_line](std::string_view field) {
    return field == "spec.machineType" ? type_line : line;
  };
  return {codec::encode_manifest(pool), read.place.file, std::make_shared<MappedLines>(line_of)};
}

// The zones of the pool's nodes, and then of the other nodes, of the file and of the region, until there are enough.
std::vector<Symbol> assume_zones(const ReadPool& pool, const Cluster& cluster, Diagnostics& diagnostics) {
  std::set<Symbol> of_members;
  std::set<Symbol> of_others;
  cluster.nodes().for_each([&](NodeId, const Node& node) {
    if (!node.zone().empty()) (node.pool_name() == pool.name ? of_members : of_others).insert(node.zone());
  });
  std::vector<Symbol> zones(of_members.begin(), of_members.end());
  if (zones.size() >= pool.zone_count) return zones;

  Symbol region = pool.region;
  if (region.empty() && !zones.empty()) region = region_of_zone(zones.front());
  if (region.empty() && !of_others.empty()) region = region_of_zone(*of_others.begin());
  if (pool.region.empty() && cloud_of_region(region.view()) != pool.cloud)
    region = cluster.catalogue().region(pool.cloud);
  std::vector<Symbol> candidates = pool.likely_zones;
  candidates.insert(candidates.end(), of_others.begin(), of_others.end());
  for (const Symbol zone : usual_zones(pool.cloud, region)) candidates.push_back(zone);
  for (const Symbol zone : candidates) {
    if (zones.size() < pool.zone_count && region_of_zone(zone) == region && std::ranges::count(zones, zone) == 0) {
      zones.push_back(zone);
    }
  }
  std::sort(zones.begin(), zones.end());
  diagnostics.note(
      {.file = pool.place.file,
       .message = fmt::format("assuming {} for a pool whose zones it does not say", fmt::join(zones, ", ")),
       .fix = "list them there, or after this file in a NodePool of the pool's name"});
  return zones;
}

void reconcile_size(const ReadPool& pool, PoolSpec& spec, int nodes, Diagnostics& diagnostics) {
  if (!pool.has_initial_size_only || spec.min_nodes != pool.spec.min_nodes || spec.max_nodes != pool.spec.max_nodes)
    return;
  const std::string size = nodes > 0 ? fmt::format("the {} of the input", counted(nodes, "node"))
                                     : fmt::format("its initial count of {} in each zone", spec.max_nodes.value_or(0));
  diagnostics.note(about_pool(pool, fmt::format("{} is not autoscaled, and keeps {}", pool.name, size), ""));
  if (nodes == 0) return;
  spec.min_nodes = spec.max_nodes = std::nullopt;
  set_fixed_total_size(spec, nodes);
}

// False if the pool must be left out.
bool assume_missing(const ReadPool& pool, PoolSpec& spec, const Cluster& cluster, Diagnostics& diagnostics) {
  int nodes = 0;
  cluster.nodes().for_each([&](NodeId, const Node& node) { nodes += node.pool_name() == pool.name ? 1 : 0; });
  if (spec.machine_type.empty() && spec.allocatable.get(known::kCpu).is_zero() && nodes == 0) {
    diagnostics.warn(about_pool(
        pool, fmt::format("pool {} is left out: its machine type is not in this file, and no node shows it", pool.name),
        fmt::format("after this file, add a NodePool named {} with only its machineType", pool.name)));
    return false;
  }
  if (spec.zones.empty() && pool.zone_count > 0) spec.zones = assume_zones(pool, cluster, diagnostics);
  reconcile_size(pool, spec, nodes, diagnostics);
  return true;
}

void label_nodes_of_instances(const ReadPool& pool, Cluster& cluster) {
  if (pool.instance_ids.empty()) return;
  const std::set<Symbol> instances(pool.instance_ids.begin(), pool.instance_ids.end());
  for (const NodeId id : cluster.nodes().ids()) {
    const std::string_view provider_id = cluster[id].provider_id;
    if (provider_id.empty() || !cluster[id].pool_name().empty()) continue;
    if (!instances.contains(Symbol(provider_id.substr(provider_id.rfind('/') + 1)))) continue;
    cluster.update(id, [&](Node& node) { node.meta.labels.set(known::kPool, pool.name); });
  }
}

// The later description of a pool stands, with the machine type and the zones of the other if it lacks them.
ReadPool combined(ReadPool earlier, ReadPool later) {
  if (later.is_scaling_group && !earlier.is_scaling_group) std::swap(earlier, later);
  if (later.spec.machine_type.empty()) later.spec.machine_type = earlier.spec.machine_type;
  if (later.spec.zones.empty() && later.zone_count > 0) later.spec.zones = std::move(earlier.spec.zones);
  if (later.instance_ids.empty()) later.instance_ids = std::move(earlier.instance_ids);
  if (later.autoscaler_args.empty()) later.autoscaler_args = std::move(earlier.autoscaler_args);
  return later;
}

void add_missing_fields(json::object& to, const json::object& from) {
  for (const json::key_value_pair& member : from) to.emplace(member.key(), member.value());
}

void fill_in_spec(json::object& spec, json::object earlier) {
  // A size that is stated in either form replaces both forms, and the size at the start may no longer fit.
  for (const auto& [in_a_zone, total] : {std::pair{"minNodes", "totalMinNodes"}, std::pair{"maxNodes", "totalMaxNodes"},
                                         std::pair{"initialNodes", "totalInitialNodes"}}) {
    if (!fields::has(spec, in_a_zone) && !fields::has(spec, total)) continue;
    for (const char* key : {in_a_zone, total, "totalInitialNodes"}) earlier.erase(key);
  }
  if (json::object* labels = fields::object(spec, "labels"))
    add_missing_fields(*labels, fields::child(earlier, "labels"));
  add_missing_fields(spec, earlier);
}

}  // namespace

bool is_pool_file(const json::object& body) {
  if (fields::has(body, "apiVersion")) return is_eksctl_config(body);
  return is_terraform_output(body) || is_gcloud_output(body) || is_az_output(body) || is_aws_output(body);
}

std::vector<yamljson::Document> PoolFiles::read(const yamljson::Document& file) {
  ReadFile found = read_checked(file, diagnostics_);
  if (found.is_autopilot) cluster_.set_autopilot(true);
  if (found.pools.empty() && !found.region.empty()) cluster_.catalogue().set_input_region(found.region);
  std::vector<yamljson::Document> manifests;
  for (const std::string_view name : found.auto_mode_pools) manifests.push_back({auto_mode_pool(name), file.file});
  for (ReadPool& pool : found.pools) {
    if (first_cluster_.empty()) first_cluster_ = pool.cluster;
    if (!pool.cluster.empty() && pool.cluster != first_cluster_) {
      diagnostics_.warn({.file = file.file,
                         .message = fmt::format("the pools of the clusters {} and {} are read as those of one cluster",
                                                first_cluster_, pool.cluster),
                         .fix = "print one cluster at a time"});
      const auto other = pools_.find(pool.name);
      if (other != pools_.end() && other->second.cluster != pool.cluster) {
        pool.name = pool_name_from(fmt::format("{}-{}", pool.name, pool.cluster));
      }
    }
    const auto [kept, is_first] = pools_.try_emplace(pool.name, pool);
    if (!is_first) kept->second = combined(std::move(kept->second), pool);
    manifests.push_back(manifest_of(kept->second, found.tool));
    manifests_[pool.name] = manifests.back().body;
  }
  return manifests;
}

void PoolFiles::fill_in(yamljson::Document& manifest) {
  const auto found = manifests_.find(Symbol(fields::metadata_text(manifest.body, "name")));
  if (found == manifests_.end()) return;
  // One that says where it was read from is whole: it was made here, or exported.
  if (fields::has(fields::child(manifest.body, "metadata", "annotations"), known::kReadFrom.view())) return;
  const json::object& earlier = fields::child(found->second, "spec");
  json::object& spec = fields::ensure(manifest.body, "spec");
  if (fields::has(earlier, "machineType") && (fields::has(spec, "machineType") || fields::has(spec, "allocatable"))) {
    diagnostics_.note(manifest.diagnostic("spec", fmt::format("it names a machine, so it replaces the whole pool of {}",
                                                              pools_.at(found->first).place.file)));
    pools_.erase(found->first);
    manifests_.erase(found);
    return;
  }
  fill_in_spec(spec, earlier);
  add_missing_fields(fields::ensure(fields::ensure(manifest.body, "metadata"), "annotations"),
                     fields::child(found->second, "metadata", "annotations"));
  found->second = manifest.body;
}

void PoolFiles::complete() {
  for (const auto& [name, pool] : pools_) label_nodes_of_instances(pool, cluster_);
  for (const auto& [name, pool] : pools_) {
    const PoolId id = cluster_.find<NodePool>({}, name);
    if (!id) continue;
    PoolSpec spec = cluster_[id].spec;
    if (assume_missing(pool, spec, cluster_, diagnostics_)) {
      cluster_.update(id, [&](NodePool& row) { row.spec = spec; });
    } else {
      cluster_.remove(id);
    }
  }
}

std::vector<yamljson::Document> read_complete_pools(const yamljson::Document& file, Diagnostics& diagnostics) {
  ReadFile found = read_checked(file, diagnostics);
  const Cluster empty;
  std::vector<yamljson::Document> manifests;
  for (ReadPool& pool : found.pools) {
    if (assume_missing(pool, pool.spec, empty, diagnostics)) manifests.push_back(manifest_of(pool, found.tool));
  }
  return manifests;
}

}  // namespace stowage::poolfiles
