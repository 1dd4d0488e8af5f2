#include "cloudprovider/simulated_provider.h"

#include <absl/strings/str_split.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/json_fields.h"
#include "codec/decode/decode.h"
#include "codec/encode/encode.h"
#include "nodepools/drainability.h"
#include "nodepools/pools.h"

namespace stowage::cloudprovider {
namespace {

constexpr Duration kMaxWaitForNode = 30s;
const Symbol kPoolManifest{"stowage.dev/provisioned-pool"};
const Symbol kStockOutAnnotation{"stowage.dev/stock-out"};

}  // namespace

SimulatedProvider::SimulatedProvider(const ProviderContext& context, bool allow_real_nodes)
    : ReadOnlyProvider(context),
      SimulatedCloud(context.cluster, WithdrawFirst::kOldest),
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
  next.include({.work = next_launch_due()});
  for (const auto& [node, registration] : registrations_) next.include({.work = registration.retry_at});
  next.include(kubelets_.requeue());
  return next;
}

void SimulatedProvider::reconcile() {
  if (guard_.requeue().soonest() <= cluster_.now()) guard_.reconcile();
  if (guard_.is_refusing()) return;
  if (std::exchange(is_stale_, false)) {
    for (const auto& [resize, done] : std::exchange(resizes_, {})) done(SimulatedCloud::resize(resize));
    refresh_pools();
    fill_minimums();
    std::erase_if(deletions_, [&](const std::pair<NodeId, Done>& deletion) {
      if (cluster_.get(deletion.first) == nullptr) deletion.second(ActionResult::kDone);
      return cluster_.get(deletion.first) == nullptr;
    });
  }
  if (context_.dry_run) return;
  retry_registrations();
  finish_due_launches();
  kubelets_.reconcile();
}

void SimulatedProvider::recall_provisioned_pools() {
  cluster_.nodes().for_each([&](NodeId, const Node& node) {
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
  const NodePool* row = cluster_.get(pool);
  if (row == nullptr) return ActionResult::kGone;
  // A declared pool stays, whatever its annotations say.
  if (nodepools::total_target(*row) > 0 || provisioned_.erase(row->meta.name) == 0) return ActionResult::kRefused;
  is_stale_ = true;
  return ActionResult::kDone;
}

void SimulatedProvider::refresh_pools() {
  recall_provisioned_pools();
  apply_declared_pools(provisioned_);
  for (const PoolId id : guard_.taints_nodes() ? cluster_.all<NodePool>().ids() : std::vector<PoolId>()) {
    cluster_.update(id, [](NodePool& pool) {
      for (NodeGroup& group : pool.groups) group.template_node.set_taint(kSimulatedNodeTaint);
    });
  }
  drop_launches_of_removed_pools();
  std::erase_if(registrations_, [&](const auto& entry) {
    return cluster_.find_node(entry.first) || !cluster_.find<NodePool>({}, entry.second.group.first);
  });
  std::map<GroupKey, int> unseen;
  for (const auto& [node, registration] : registrations_) ++unseen[registration.group];
  recount(std::move(unseen));
}

// A pool without nodes starts with its initial ones at once. From then on it replaces what it loses of its minimum.
void SimulatedProvider::fill_minimums() {
  for (const PoolId id : cluster_.all<NodePool>().ids()) {
    NodePool pool = cluster_[id];
    const bool starts = started_pools_.insert(pool.meta.name).second && nodepools::total_target(pool) == 0;
    if (!starts && pool.spec.initial_nodes >= pool.spec.min_nodes.value_or(0)) pool.spec.initial_nodes.reset();
    const std::vector<int> missing = nodepools::missing_initial_nodes(pool);
    for (size_t group = 0; group < missing.size(); ++group) {
      if (is_out_of_stock({pool.meta.name, pool.groups[group].zone})) continue;
      launch({id, group}, missing[group], starts ? 0s : pool.spec.provision_time);
    }
  }
}

// The pool's annotation is "true", or lists zones.
bool SimulatedProvider::is_out_of_stock(const GroupKey& key) const {
  const Symbol annotation = cluster_.get<NodePool>({}, key.first)->meta.annotations.get(kStockOutAnnotation);
  const std::vector<std::string> listed = absl::StrSplit(annotation.str(), ',', absl::SkipEmpty());
  return std::ranges::any_of(listed, [&](const std::string& word) { return word == "true" || key.second == word; });
}

void SimulatedProvider::retry_registrations() {
  std::vector<GroupKey> overdue;
  std::erase_if(registrations_, [&](const auto& entry) {
    if (entry.second.retry_at > cluster_.now()) return false;
    overdue.push_back(entry.second.group);
    return true;
  });
  for (const GroupKey& group : overdue) finish_launch(group);
}

void SimulatedProvider::register_node(const NodePool& pool, const NodeGroup& group) {
  Node node = nodepools::make_node(cluster_, pool, group, random_);
  node.provider_id = std::string(kSimulatedMachine) + node.meta.name.str();
  node.meta.created = cluster_.now();
  if (provisioned_.contains(pool.meta.name))
    node.meta.annotations.set(kPoolManifest, Symbol(json::serialize(codec::encode_manifest(pool))));
  registrations_[node.meta.name] = {{pool.meta.name, group.zone}};
  json::object body = codec::encode(cluster_, node);
  for (const char* key : {"uid", "creationTimestamp", "generation"}) fields::ensure(body, "metadata").erase(key);
  kubeclient::Call call = kubeclient::Call::post(kubeclient::kNodes.path(), body);
  call.urgency = kubeclient::Call::Urgency::kUnlimited;
  context_.api.call(std::move(call), [this, name = node.meta.name](kubeclient::Reply& reply) {
    const auto sent = registrations_.find(name);
    if (sent == registrations_.end()) return;
    if (!reply.ok()) context_.api.log().rate_limited("warning", "cannot register a node", {{"error", reply.error}});
    // It is tried again unless the watch shows the node by then.
    sent->second.retry_at = cluster_.now() + kMaxWaitForNode;
  });
}

void SimulatedProvider::resize(const action::Resize& resize, Done done) {
  const NodePool* pool = cluster_.get(resize.pool);
  if (pool != nullptr && resize.delta > 0 && provisioned_.contains(pool->meta.name) && !may_provision(*pool))
    return done(ActionResult::kRefused);
  resizes_.emplace_back(resize, std::move(done));
  is_stale_ = true;
}

void SimulatedProvider::delete_node(NodeId node, Done done) {
  if (const ActionResult result = check_deletion(node); result != ActionResult::kDone) return done(result);
  const ObjectMeta& meta = cluster_[node].meta;
  context_.api.call(kubeclient::Call::remove(kubeclient::kNodes.path({}, meta.name.view()), meta.uid),
                    [this, node, done = std::move(done)](kubeclient::Reply& reply) {
                      if (!reply.ok()) return done(result_of(reply));
                      deletions_.emplace_back(node, done);
                      is_stale_ = true;
                    });
}

}  // namespace stowage::cloudprovider
