#include "cloudprovider/cloud_provider.h"

#include <algorithm>

#include "base/format.h"
#include "model/well_known.h"
#include "nodepools/events.h"
#include "nodepools/pools.h"

namespace stowage::cloudprovider {
namespace {

// A request that has changed nothing yet is tried again for this long.
constexpr Duration kRequestTimeout = 1min;
constexpr Duration kPauseBetweenTries = 500ms;
// The engine stands still while its watches are broken, and a reading can grow old meanwhile.
constexpr Duration kOldestReading = 5s;

}  // namespace

CloudProvider::CloudProvider(const ProviderContext& context, std::unique_ptr<CloudClient> cloud)
    : ClusterObserver(context.cluster),
      context_(context),
      cloud_(std::move(cloud)),
      pools_(context.cluster, context.declared, context.api.log()) {}

void CloudProvider::on_node(const NodeChange& change) {
  const auto facts = [](const Node& node) {
    return std::tie(node.provider_id, node.meta.labels, node.taints, node.allocatable, node.readiness,
                    node.unschedulable);
  };
  if (change.before == nullptr || facts(*change.before) != facts(change.node)) is_stale_ = true;
  if (change.type == Change::kRemoved) deletions_sent_.erase(change.id);
  if (change.type == Change::kRemoved || !change.node.has_taint(known::kTaintToBeDeleted)) drained_.erase(change.id);
}

// A new node gets its pool in the next reconcile, which comes before any decision.
std::optional<Symbol> CloudProvider::pool_of(const Node& node) const {
  const Node* known = context_.cluster.get<Node>({}, node.meta.name);
  return known != nullptr ? known->provided_pool.value_or(Symbol{}) : Symbol{};
}

Requeue CloudProvider::requeue() const {
  const bool must_show = cloud_->is_current() && (is_stale_ || cloud_->has_news);
  Requeue next{.work = must_show ? kInfinitePast : kNever};
  for (const auto& [pool, queue] : requests_) {
    if (!queue.empty()) next.include({.work = queue.front().due});
  }
  return next;
}

void CloudProvider::reconcile() {
  if (cloud_->is_current() && (is_stale_ || cloud_->has_news)) show_groups();
  for (auto& [pool, queue] : requests_) {
    if (!queue.empty() && queue.front().due <= context_.cluster.now()) advance(pool, queue.front());
  }
}

void CloudProvider::show_groups() {
  CloudGroups groups = cloud_->groups();
  const NodeFinder finder(context_.cluster);
  for (auto& [pool, group] : groups) finder.link(group);
  const ClusterCheck::Mismatches mismatches = cluster_check_.check(groups);
  if (mismatches.wrong_cluster && context_.is_start && !has_shown_) throw InputError(*mismatches.wrong_cluster);

  kubeclient::Log& log = context_.api.log();
  if (mismatches.wrong_cluster) {
    log.rate_limited("error", "autoscaling is stopped, as the provider's machines seem to be another cluster's",
                     {{"error", mismatches.wrong_cluster->message}, {"fix", mismatches.wrong_cluster->fix}});
  } else if (is_wrong_cluster_) {
    log.info("autoscaling goes on");
  }
  is_wrong_cluster_ = mismatches.wrong_cluster.has_value();
  for (const auto& [pool, diagnostic] : mismatches.foreign) {
    groups.erase(pool);
    if (is_wrong_cluster_) continue;
    log.rate_limited("warning", "a node group is left alone", {{"error", diagnostic.message}, {"fix", diagnostic.fix}});
  }
  pools_.show(groups);
  is_stale_ = cloud_->has_news = false;
  has_shown_ = true;
}

void CloudProvider::resize(const action::Resize& resize, Done done) {
  const NodePool* pool = context_.cluster.get(resize.pool);
  if (pool == nullptr) return done(ActionResult::kGone);
  int wanted = pool->groups.front().target_size + resize.delta;
  for (const Request& earlier : requests_[pool->meta.name]) {
    if ((earlier.delta > 0) == (resize.delta > 0)) wanted += earlier.delta;
  }
  enqueue(
      pool->meta.name,
      {.delta = resize.delta, .wanted = wanted, .overdue_machines = resize.overdue_machines, .done = std::move(done)});
}

void CloudProvider::delete_node(NodeId node, Done done) {
  if (context_.cluster.get(node) == nullptr) return done(ActionResult::kGone);
  // After a deletion that got no answer, the node may have left its pool.
  const auto sent = deletions_sent_.find(node);
  const Symbol pool = sent != deletions_sent_.end() ? sent->second : context_.cluster[node].pool_name();
  drained_.insert(node);
  const bool is_zero_or_max =
      nodepools::group_options_of(context_.cluster, context_.cluster[node]).zero_or_max_node_scaling;
  if (is_zero_or_max && !is_whole_group_drained(pool)) return done(ActionResult::kConflict);
  enqueue(pool, {.delta = -1, .node = node, .done = std::move(done)});
}

bool CloudProvider::is_whole_group_drained(Symbol pool) const {
  return std::ranges::all_of(context_.cluster.nodes().ids(), [&](NodeId id) {
    return context_.cluster[id].pool_name() != pool || drained_.contains(id);
  });
}

void CloudProvider::enqueue(Symbol pool, Request request) {
  request.deadline = context_.cluster.now() + kRequestTimeout;
  requests_[pool].push_back(std::move(request));
}

void CloudProvider::advance(Symbol pool, Request& request) {
  const Cluster& cluster = context_.cluster;
  const NodePool* shown = cluster.get<NodePool>({}, pool);
  if (shown == nullptr || context_.dry_run || is_wrong_cluster_) return finish_request(pool, ActionResult::kRefused);
  if (request.delta < 0 && context_.api.is_paused()) return finish_request(pool, ActionResult::kRefused);
  const Instant due = std::exchange(request.due, kNever);
  std::optional<CloudGroup> group = std::exchange(request.reading, std::nullopt);
  if (!group || due + kOldestReading < cluster.now()) {
    return cloud_->read(pool, [this, pool, &request](std::optional<CloudGroup> reading) {
      if (!reading) return finish_request(pool, ActionResult::kConflict);
      request.reading = std::move(reading);
      // The cluster's clock is set only after the loop's callbacks.
      request.due = context_.cluster.now();
    });
  }
  NodeFinder(cluster).link(*group);
  const StepOrResult next = plan(*shown, request, *group);
  if (const auto* result = std::get_if<ActionResult>(&next)) return finish_request(pool, *result);
  take_step(pool, request, *group, std::get<CloudStep>(next));
}

void CloudProvider::take_step(Symbol pool, const Request& request, const CloudGroup& group, const CloudStep& step) {
  for (const CloudMachine& machine : step.machines) {
    if (machine.node) deletions_sent_[machine.node] = pool;
  }
  // The cloud may show a new machine before it answers.
  if (request.delta > 0) cluster_check_.record_resize(group.id, step.delta);
  cloud_->write(pool, group, step, [this, pool, id = group.id, step](ActionResult result) {
    const bool may_be_done = result == ActionResult::kDone || result == ActionResult::kUnknown;
    if (may_be_done) record_deletions(id, step, result);
    if (step.delta > 0 && !may_be_done) cluster_check_.record_resize(id, -step.delta);
    if (step.delta < 0 && result == ActionResult::kDone) cluster_check_.record_resize(id, step.delta);
    if (result == ActionResult::kRefused) {
      for (const CloudMachine& machine : step.machines) deletions_sent_.erase(machine.node);
    }
    finish_request(pool, result);
  });
}

// The writer of the events logs them too.
void CloudProvider::record_deletions(const std::string& group_id, const CloudStep& step, ActionResult result) {
  for (const CloudMachine& machine : step.machines) {
    const Node* node = context_.cluster.get(machine.node);
    const std::string why = machine.node                ? "its node has been drained"
                            : is_failed_launch(machine) ? "its launch failed: " + machine.failure
                                                        : "it has not registered";
    context_.cluster.record(
        nodepools::scaling_event(node != nullptr ? ref_to(*node) : nodepools::autoscaler_status_ref(),
                                 machine.node ? "DeleteInstance" : "DeleteUnregistered",
                                 fmt::format("{} instance {} of group {}: {}",
                                             result == ActionResult::kDone ? "Deleting" : "No answer on deleting",
                                             machine.label(), group_id, why)));
  }
}

StepOrResult CloudProvider::plan(const NodePool& pool, const Request& request, const CloudGroup& group) const {
  if (request.delta > 0) return plan_growth(group, request.delta, request.wanted);
  if (!request.node) return plan_withdrawal(group, -request.delta, request.wanted, request.overdue_machines);
  const Node* node = context_.cluster.get(request.node);
  if (node == nullptr) return ActionResult::kGone;
  // Without the taint its drain has been called off, and it may have pods again.
  if (!node->has_taint(known::kTaintToBeDeleted)) return ActionResult::kRefused;
  StepOrResult next = plan_deletion(group, request.node, pool.total_min_nodes);
  const auto may_have_pods = [&](const CloudMachine& machine) {
    return machine.node ? !drained_.contains(machine.node) : !machine.node_name.empty();
  };
  const auto* step = std::get_if<CloudStep>(&next);
  if (step != nullptr && std::ranges::any_of(step->machines, may_have_pods)) return ActionResult::kRefused;
  return next;
}

void CloudProvider::finish_request(Symbol pool, ActionResult result) {
  std::deque<Request>& queue = requests_[pool];
  Request& request = queue.front();
  if (result == ActionResult::kConflict && context_.cluster.now() < request.deadline) {
    request.due = context_.cluster.now() + kPauseBetweenTries;
    return;
  }
  if (result == ActionResult::kRefused) deletions_sent_.erase(request.node);
  const Done done = std::move(request.done);
  queue.pop_front();
  done(result);
}

}  // namespace stowage::cloudprovider
