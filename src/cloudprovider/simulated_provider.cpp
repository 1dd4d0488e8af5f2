#include "cloudprovider/simulated_provider.h"

#include <absl/strings/str_split.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/json_fields.h"
#include "cloudprovider/action_result.h"
#include "codec/decode/decode.h"
#include "codec/encode/encode.h"
#include "nodepools/drainability.h"
#include "nodepools/group_limits.h"
#include "nodepools/pools.h"

namespace stowage::cloudprovider {
namespace {

constexpr Duration kMaxWaitForNode = 30s;
const Symbol kPoolManifest{"stowage.dev/provisioned-pool"};

// The annotation is "true", or lists zones.
bool is_out_of_stock(const NodePool& pool, Symbol zone) {
  const std::vector<std::string> listed =
      absl::StrSplit(pool.meta.annotations.get(Symbol("stowage.dev/stock-out")).str(), ',', absl::SkipEmpty());
  return std::ranges::any_of(listed, [&](const std::string& word) { return word == "true" || zone == word; });
}

}  // namespace

SimulatedProvider::SimulatedProvider(const ProviderContext& context, bool allow_real_nodes)
    : ReadOnlyProvider(context),
      guard_(context, allow_real_nodes),
      random_(context.cluster.now().time_since_epoch().count(), "cloud"),
      kubelets_(context) {}

std::optional<Symbol> SimulatedProvider::pool_of(const Node& node) const {
  // A real machine is never taken for one of its own, whatever its labels say.
  return is_simulated_machine(node) ? std::nullopt : std::optional(Symbol{});
}

Requeue SimulatedProvider::requeue() const {
  Requeue next = guard_.requeue();
  if (guard_.is_refusing()) return next;
  next.include(ReadOnlyProvider::requeue());
  if (context_.dry_run) return next;
  for (const Launch& one : launches_) next.include({.work = one.due});
  next.include(kubelets_.requeue());
  return next;
}

void SimulatedProvider::reconcile() {
  Cluster& cluster = context_.cluster;
  if (guard_.requeue().soonest() <= cluster.now()) guard_.reconcile();
  if (guard_.is_refusing()) return;
  if (std::exchange(is_stale_, false)) {
    recall_provisioned_pools();
    apply_declared_pools(provisioned_);
    recount();
    fill_minimums();
    std::erase_if(deletions_, [&](const std::pair<NodeId, Done>& deletion) {
      if (cluster.get(deletion.first) == nullptr) deletion.second(ActionResult::kDone);
      return cluster.get(deletion.first) == nullptr;
    });
  }
  if (context_.dry_run) return;
  const auto is_due = [&](const Launch& one) { return one.due <= cluster.now(); };
  if (std::ranges::any_of(launches_, is_due)) {
    for (Launch& one : launches_) {
      if (is_due(one)) finish(one);
    }
    recount();
  }
  kubelets_.reconcile();
}

void SimulatedProvider::recall_provisioned_pools() {
  context_.cluster.nodes().for_each([&](NodeId, const Node& node) {
    const Symbol manifest = node.meta.annotations.get(kPoolManifest);
    if (manifest.empty() || !is_simulated_machine(node) || provisioned_.contains(node.pool_name())) return;
    json::error_code error;
    json::value body = json::parse(manifest.view(), error);
    if (!body.is_object()) return;
    codec::PodSpecs none;
    const codec::Decoded record = codec::decode(body.get_object(), {}, none);
    const auto* pool = std::get_if<NodePool>(&record);
    if (pool != nullptr && pool->meta.name == node.pool_name()) provisioned_[pool->meta.name] = *pool;
  });
}

// The rules that made a pool would not know of the taint, and would add node after node for a pod that it keeps off.
bool SimulatedProvider::may_provision(const NodePool& pool) const {
  const std::vector<Taint>& taints = pool.spec.taints;
  if (!guard_.taints_nodes() || std::ranges::find(taints, kSimulatedNodeTaint) != taints.end()) return true;
  context_.api.log().rate_limited("warning", "under --allow-real-nodes, a provisioned pool must have the taint",
                                  {{"pool", pool.meta.name.view()}, {"taint", kSimulatedNodeTaint.str()}});
  return false;
}

ActionResult SimulatedProvider::provision(const NodePool& pool) {
  if (!may_provision(pool)) return ActionResult::kRefused;
  provisioned_[pool.meta.name] = pool;
  is_stale_ = true;
  return ActionResult::kDone;
}

ActionResult SimulatedProvider::remove_empty(PoolId pool) {
  const NodePool* row = context_.cluster.get(pool);
  if (row == nullptr) return ActionResult::kGone;
  // A declared pool stays, whatever its annotations say.
  if (nodepools::total_target(*row) > 0 || provisioned_.erase(row->meta.name) == 0) return ActionResult::kRefused;
  is_stale_ = true;
  return ActionResult::kDone;
}

void SimulatedProvider::recount() {
  Cluster& cluster = context_.cluster;
  launches_.remove_if(
      [&](const Launch& one) { return cluster.find_node(one.node) || !cluster.find<NodePool>({}, one.pool.view()); });
  for (const PoolId id : cluster.all<NodePool>().ids()) {
    const std::vector<int> members = count_members(id);
    cluster.update(id, [&](NodePool& pool) {
      for (size_t index = 0; NodeGroup & group : pool.groups) {
        group.target_size = members[index++];
        group.failed = 0;
        if (guard_.taints_nodes()) group.template_node.set_taint(kSimulatedNodeTaint);
        for (const Launch& one : launches_) {
          if (one.pool != pool.meta.name || one.zone != group.zone) continue;
          ++group.target_size;
          group.failed += one.failed ? 1 : 0;
        }
        group.failure = group.failed > 0 ? "the cloud is out of stock" : "";
      }
    });
  }
}

// A pool without nodes starts with its initial ones at once. From then on it replaces what it loses of its minimum.
void SimulatedProvider::fill_minimums() {
  const Cluster& cluster = context_.cluster;
  for (const PoolId id : cluster.all<NodePool>().ids()) {
    NodePool pool = cluster[id];
    const bool is_known = std::ranges::find(started_pools_, pool.meta.name) != started_pools_.end();
    if (!is_known) started_pools_.push_back(pool.meta.name);
    const bool starts =
        !is_known && std::ranges::all_of(pool.groups, [](const NodeGroup& g) { return g.target_size == 0; });
    if (!starts && pool.spec.initial_nodes >= pool.spec.min_nodes.value_or(0)) pool.spec.initial_nodes.reset();
    const std::vector<int> missing = nodepools::missing_initial_nodes(pool);
    for (size_t group = 0; group < missing.size(); ++group) {
      const Symbol zone = pool.groups[group].zone;
      if (!is_out_of_stock(pool, zone)) launch(pool, zone, missing[group], starts ? 0s : pool.spec.provision_time);
    }
  }
  recount();
}

void SimulatedProvider::launch(const NodePool& pool, Symbol zone, int count, Duration delay) {
  launches_.insert(launches_.end(), count, Launch{pool.meta.name, zone, context_.cluster.now() + delay});
}

void SimulatedProvider::withdraw(Symbol pool, Symbol zone, int count) {
  for (const bool only_failed : {true, false}) {
    launches_.remove_if([&](const Launch& one) {
      return one.pool == pool && one.zone == zone && one.node.empty() && (one.failed || !only_failed) && count-- > 0;
    });
  }
}

void SimulatedProvider::finish(Launch& launch) {
  const Cluster& cluster = context_.cluster;
  const nodepools::GroupPlace place =
      nodepools::group_in_zone(cluster, cluster.find<NodePool>({}, launch.pool.view()), launch.zone);
  launch.due = kNever;
  launch.failed = !place.pool || is_out_of_stock(cluster[place.pool], launch.zone);
  if (launch.failed) return;

  Node node = nodepools::make_node(cluster, cluster[place.pool], cluster[place.pool].groups[place.index], random_);
  node.provider_id = std::string(kSimulatedMachine) + node.meta.name.str();
  node.meta.created = cluster.now();
  if (provisioned_.contains(launch.pool)) {
    node.meta.annotations.set(kPoolManifest, Symbol(json::serialize(codec::encode_manifest(cluster[place.pool]))));
  }
  launch.node = node.meta.name;
  json::object body = codec::encode(cluster, node);
  for (const char* key : {"uid", "creationTimestamp", "generation"}) fields::ensure(body, "metadata").erase(key);
  kubeclient::Call call = kubeclient::Call::post(kubeclient::kNodes.path(), body);
  call.urgency = kubeclient::Call::Urgency::kUnlimited;
  context_.api.call(std::move(call), [this, name = launch.node](kubeclient::Reply& reply) {
    const auto sent = std::ranges::find(launches_, name, &Launch::node);
    if (sent == launches_.end()) return;
    if (!reply.ok()) context_.api.log().rate_limited("warning", "cannot register a node", {{"error", reply.error}});
    // It is tried again unless the watch shows the node by then.
    sent->due = context_.cluster.now() + kMaxWaitForNode;
  });
}

void SimulatedProvider::resize(const action::Resize& resize, Done done) {
  const Cluster& cluster = context_.cluster;
  const nodepools::GroupPlace place = nodepools::group_in_zone(cluster, resize.pool, resize.zone);
  if (!place.pool) return done(ActionResult::kGone);
  const NodePool& pool = cluster[place.pool];
  if (resize.delta > nodepools::below_maximum(pool, place.index)) return done(ActionResult::kRefused);
  if (resize.delta > 0) {
    if (provisioned_.contains(pool.meta.name) && !may_provision(pool)) return done(ActionResult::kRefused);
    launch(pool, resize.zone, resize.delta, pool.spec.provision_time);
  } else {
    withdraw(pool.meta.name, resize.zone, -resize.delta);
  }
  // The provider is reconciled before the port passes the answer on.
  is_stale_ = true;
  done(ActionResult::kDone);
}

void SimulatedProvider::delete_node(NodeId node, Done done) {
  const Cluster& cluster = context_.cluster;
  if (cluster.get(node) == nullptr) return done(ActionResult::kGone);
  const nodepools::GroupPlace place = nodepools::group_of_node(cluster, cluster[node]);
  if (!place.pool || nodepools::above_minimum(cluster[place.pool], place.index) <= 0)
    return done(ActionResult::kRefused);
  const ObjectMeta& meta = cluster[node].meta;
  context_.api.call(kubeclient::Call::remove(kubeclient::kNodes.path({}, meta.name.view()), meta.uid),
                    [this, node, done = std::move(done)](kubeclient::Reply& reply) {
                      if (!reply.ok()) return done(result_of(reply));
                      deletions_.emplace_back(node, done);
                      is_stale_ = true;
                    });
}

}  // namespace stowage::cloudprovider
