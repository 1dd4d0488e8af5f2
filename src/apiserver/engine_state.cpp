#include "apiserver/engine_state.h"

#include "apiserver/status.h"
#include "apiserver/usage_profile_json.h"
#include "base/format.h"
#include "codec/decode/field_readers.h"
#include "codec/encode/encode.h"
#include "model/uid.h"

namespace stowage::apiserver {
namespace {

int64_t milliseconds_of(Instant time) { return time.time_since_epoch().count(); }
Instant instant_from(const json::value& milliseconds) { return Instant(Duration(milliseconds.as_int64())); }

json::object place_json(const sim::Cloud::GroupKey& place) {
  return {{"pool", place.first.view()}, {"zone", place.second.view()}};
}
sim::Cloud::GroupKey place_from(const json::object& item) {
  return {codec::read::symbol(item, "pool"), codec::read::symbol(item, "zone")};
}

json::array places_json(const std::set<sim::Cloud::GroupKey>& places) {
  json::array items;
  for (const sim::Cloud::GroupKey& place : places) items.push_back(place_json(place));
  return items;
}

json::object histogram_json(const DecayingHistogram& histogram) {
  return {{"reference", milliseconds_of(histogram.reference)},
          {"weights", json::array(histogram.weights.begin(), histogram.weights.end())}};
}

DecayingHistogram histogram_from(const json::value& item) {
  DecayingHistogram histogram{.reference = instant_from(item.at("reference"))};
  for (const json::value& weight : item.at("weights").as_array())
    histogram.weights.push_back(weight.to_number<double>());
  return histogram;
}

json::array groups_json(const Cluster& cluster) {
  json::array items;
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    for (const NodeGroup& group : pool.groups) {
      if (group.failed == 0 && pool.origin == NodePool::Origin::kDeclared) continue;
      json::object item = place_json({pool.meta.name, group.zone});
      item["origin"] = static_cast<int>(pool.origin);
      item["name"] = group.name;
      item["minNodes"] = group.min_nodes;
      item["maxNodes"] = group.max_nodes;
      item["failed"] = group.failed;
      item["failure"] = group.failure;
      items.push_back(std::move(item));
    }
  });
  return items;
}

void resume_group(const json::object& item, Cluster& cluster) {
  const sim::Cloud::GroupKey place = place_from(item);
  const PoolId id = cluster.find<NodePool>({}, place.first);
  if (!id) return;
  cluster.update(id, [&](NodePool& pool) {
    pool.origin = static_cast<NodePool::Origin>(item.at("origin").as_int64());
    for (NodeGroup& group : pool.groups) {
      if (group.zone != place.second) continue;
      group.name = fields::text(item, "name");
      group.min_nodes = item.at("minNodes").to_number<int>();
      group.max_nodes = item.at("maxNodes").to_number<int>();
      group.failed = item.at("failed").to_number<int>();
      group.failure = fields::text(item, "failure");
    }
  });
}

json::object upgrade_json(const sim::UpgradeProgress& upgrade) {
  json::object item{{"pool", upgrade.pool.view()},
                    {"began", milliseconds_of(upgrade.began)},
                    {"lastReplaced", milliseconds_of(upgrade.last_replaced)},
                    {"failed", upgrade.has_failed},
                    {"nodes", upgrade.nodes},
                    {"replaced", upgrade.replaced}};
  json::array& waiting = item["waiting"].emplace_array();
  for (const Symbol name : upgrade.waiting) waiting.emplace_back(name.view());
  json::array& under_way = item["underWay"].emplace_array();
  for (const sim::UpgradeProgress::Replacement& one : upgrade.under_way) {
    under_way.push_back(json::object{{"node", one.node.view()},
                                     {"zone", one.zone.view()},
                                     {"surged", one.is_surged},
                                     {"stage", static_cast<int>(one.stage)},
                                     {"deadline", milliseconds_of(one.deadline)}});
  }
  if (const std::optional<sim::UpgradePlan>& plan = upgrade.plan) {
    item["plan"] = json::object{{"cloud", static_cast<int>(plan->cloud)},
                                {"surge", plan->surge},
                                {"unavailable", plan->unavailable},
                                {"parallelDrains", plan->parallel_drains},
                                {"drainTimeout", plan->drain_timeout.count()},
                                {"soak", plan->soak.count()},
                                {"onDrainTimeout", static_cast<int>(plan->on_drain_timeout)}};
  }
  return item;
}

sim::UpgradeProgress upgrade_from(const json::object& item) {
  using Progress = sim::UpgradeProgress;
  Progress upgrade{.pool = codec::read::symbol(item, "pool"),
                   .began = instant_from(item.at("began")),
                   .last_replaced = instant_from(item.at("lastReplaced")),
                   .has_failed = fields::is_true(item, "failed"),
                   .nodes = item.at("nodes").to_number<int>(),
                   .replaced = item.at("replaced").to_number<int>()};
  for (const Symbol name : codec::read::symbols(item, "waiting")) upgrade.waiting.push_back(name);
  upgrade.under_way = codec::read::list(item, "underWay", [](const json::object& one) {
    return Progress::Replacement{
        codec::read::symbol(one, "node"), codec::read::symbol(one, "zone"), fields::is_true(one, "surged"),
        static_cast<Progress::Stage>(one.at("stage").as_int64()), instant_from(one.at("deadline"))};
  });
  if (const json::object* plan = fields::object(item, "plan")) {
    upgrade.plan = sim::UpgradePlan{static_cast<CloudKind>(plan->at("cloud").as_int64()),
                                    plan->at("surge").to_number<int>(),
                                    plan->at("unavailable").to_number<int>(),
                                    plan->at("parallelDrains").to_number<int>(),
                                    Duration(plan->at("drainTimeout").as_int64()),
                                    Duration(plan->at("soak").as_int64()),
                                    static_cast<OnDrainTimeout>(plan->at("onDrainTimeout").as_int64())};
  }
  return upgrade;
}

}  // namespace

json::object machines_state(sim::Simulation& simulation) {
  const Cluster& cluster = simulation.cluster();
  const sim::Cloud::State& cloud = simulation.cloud().state();
  json::array launches;
  for (const auto& [place, times] : cloud.launches) {
    json::array& due = launches.emplace_back(place_json(place)).get_object()["due"].emplace_array();
    for (const Instant time : times) due.push_back(milliseconds_of(time));
  }
  json::object stopped;
  for (const auto& [node, since] : simulation.controller_manager().stopped_nodes()) {
    if (cluster.get(node) != nullptr) stopped[cluster[node].meta.name.view()] = milliseconds_of(since);
  }
  json::array stopped_zones;
  for (const Symbol zone : cloud.stopped_zones) stopped_zones.push_back(json::object{{"zone", zone.view()}});
  json::array draining;
  for (const NodeId node : simulation.controller_manager().draining_nodes())
    draining.emplace_back(cluster[node].meta.name.view());
  json::array upgrades;
  for (const sim::UpgradeProgress& upgrade : simulation.upgrades().all()) {
    if (upgrade.ended == kNever) upgrades.push_back(upgrade_json(upgrade));
  }
  return {{"launches", std::move(launches)},          {"stockOuts", places_json(cloud.stock_outs)},
          {"stoppedZones", std::move(stopped_zones)}, {"shortOfMinimum", places_json(cloud.short_of_minimum)},
          {"groups", groups_json(cluster)},           {"stopped", std::move(stopped)},
          {"draining", std::move(draining)},          {"upgrades", std::move(upgrades)}};
}

void resume_machines(const json::object& state, sim::Simulation& simulation) {
  Cluster& cluster = simulation.cluster();
  sim::Cloud::State cloud;
  fields::each(state, "launches", [&](const json::object& item) {
    for (const json::value& due : item.at("due").as_array()) cloud.launches[place_from(item)].insert(instant_from(due));
  });
  fields::each(state, "stockOuts", [&](const json::object& item) { cloud.stock_outs.insert(place_from(item)); });
  fields::each(state, "stoppedZones",
               [&](const json::object& item) { cloud.stopped_zones.insert(codec::read::symbol(item, "zone")); });
  fields::each(state, "shortOfMinimum",
               [&](const json::object& item) { cloud.short_of_minimum.insert(place_from(item)); });
  fields::each(state, "groups", [&](const json::object& item) { resume_group(item, cluster); });
  simulation.cloud().resume(std::move(cloud));
  for (const json::key_value_pair& stopped : state.at("stopped").as_object()) {
    const NodeId node = cluster.find_node(Symbol(stopped.key()));
    if (node) simulation.controller_manager().stop_node_since(node, instant_from(stopped.value()));
  }
  for (const json::value& name : state.at("draining").as_array()) {
    if (const NodeId node = cluster.find_node(Symbol(fields::text(name)))) simulation.controller_manager().drain(node);
  }
  fields::each(state, "upgrades", [&](const json::object& item) { simulation.upgrades().resume(upgrade_from(item)); });
}

json::object loads_state(const Cluster& cluster) {
  json::object loads;
  cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    if (!workload.usage) return;
    json::object load = usage_profile_json(*workload.usage);
    load["since"] = milliseconds_of(workload.usage_since);
    loads[uid_of(workload.kind_name(), workload.meta)] = std::move(load);
  });
  return loads;
}

void resume_loads(const json::object& state, Cluster& cluster) {
  for (const WorkloadId id : cluster.all<Workload>().ids()) {
    const json::value* load = state.if_contains(cluster[id].meta.uid);
    if (load == nullptr) continue;
    cluster.update(id, [&](Workload& workload) {
      workload.usage = usage_profile_from(*load);
      workload.usage_since = instant_from(load->at("since"));
    });
  }
}

json::object usage_state(const Cluster& cluster) {
  json::object usage;
  cluster.all<VerticalPodAutoscaler>().for_each([&](VpaId, const VerticalPodAutoscaler& vpa) {
    json::array& containers = usage[vpa.meta.key()].emplace_array();
    for (const ContainerHistory& history : vpa.history) {
      containers.push_back(json::object{{"container", history.container.view()},
                                        {"cpu", histogram_json(history.cpu)},
                                        {"memory", histogram_json(history.memory)},
                                        {"first", milliseconds_of(history.first_sample)},
                                        {"last", milliseconds_of(history.last_sample)},
                                        {"samples", history.samples}});
    }
  });
  return usage;
}

void resume_usage(const json::object& state, Cluster& cluster) {
  for (const VpaId id : cluster.all<VerticalPodAutoscaler>().ids()) {
    cluster.update(id, [&](VerticalPodAutoscaler& vpa) {
      vpa.history = codec::read::list(state, vpa.meta.key(), [](const json::object& item) {
        return ContainerHistory{codec::read::symbol(item, "container"), histogram_from(item.at("cpu")),
                                histogram_from(item.at("memory")),      instant_from(item.at("first")),
                                instant_from(item.at("last")),          item.at("samples").as_int64()};
      });
    });
  }
}

json::array sample_nodes(const Cluster& cluster) {
  std::set<sim::Cloud::GroupKey> inhabited;
  cluster.nodes().for_each([&](NodeId, const Node& node) { inhabited.emplace(node.pool_name(), node.zone()); });
  json::array samples;
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    for (const NodeGroup& group : pool.groups) {
      // A sample that was not copied from a node has no name.
      if (group.template_node.meta.name.empty() || inhabited.contains({pool.meta.name, group.zone})) continue;
      Node sample = group.template_node;
      sample.meta.name = Symbol(fmt::format("{}sample{}", sample.meta.name, samples.size()));
      sample.meta.created = pool.meta.created;
      samples.push_back(codec::encode(cluster, sample));
    }
  });
  return samples;
}

void remove_sample_nodes(const json::array& samples, Cluster& cluster) {
  for (const json::value& sample : samples) {
    const Symbol name(fields::metadata_text(sample.as_object(), "name"));
    for (const PodId pod : cluster.pods_bound_to(name)) cluster.remove(pod);
    if (const NodeId node = cluster.find_node(name)) cluster.remove(node);
  }
}

}  // namespace stowage::apiserver
