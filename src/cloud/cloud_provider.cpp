#include "cloud/cloud_provider.h"

#include "model/well_known.h"

namespace stowage {
namespace {

// A request that has changed nothing yet is tried again for this long.
constexpr Duration kRequestPatience = 1min;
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
}

// A new node gets its pool in the next reconcile, which comes before any decision.
std::optional<Symbol> CloudProvider::pool_of(const Node& node) const {
  const Node* known = context_.cluster.get<Node>({}, node.meta.name);
  return known != nullptr ? known->provided_pool.value_or(Symbol{}) : Symbol{};
}

Wakeup CloudProvider::wakeup() const {
  const bool must_show = cloud_->is_current() && (is_stale_ || cloud_->has_news);
  Wakeup next{.work = must_show ? kLongAgo : kNever};
  for (const auto& [pool, queue] : requests_) {
    if (!queue.empty()) next.include({.work = queue.front().due});
  }
  return next;
}

void CloudProvider::reconcile() {
  if (cloud_->is_current() && (is_stale_ || cloud_->has_news)) {
    pools_.show(cloud_->groups());
    is_stale_ = cloud_->has_news = false;
    has_shown_ = true;
  }
  for (auto& [pool, queue] : requests_) {
    if (!queue.empty() && queue.front().due <= context_.cluster.now()) advance(pool, queue.front());
  }
}

void CloudProvider::resize(const intent::Resize& resize, Done done) {
  const NodePool* pool = context_.cluster.get(resize.pool);
  if (pool == nullptr) return done(Outcome::kGone);
  int wanted = pool->groups.front().target + resize.delta;
  for (const Request& earlier : requests_[pool->meta.name]) {
    if ((earlier.delta > 0) == (resize.delta > 0)) wanted += earlier.delta;
  }
  enqueue(pool->meta.name, {.delta = resize.delta, .wanted = wanted, .done = std::move(done)});
}

void CloudProvider::delete_node(NodeId node, Done done) {
  if (context_.cluster.get(node) == nullptr) return done(Outcome::kGone);
  // After a deletion that got no answer, the node may have left its pool.
  const auto sent = deletions_sent_.find(node);
  const Symbol pool = sent != deletions_sent_.end() ? sent->second : context_.cluster[node].pool_name();
  enqueue(pool, {.delta = -1, .node = node, .done = std::move(done)});
}

void CloudProvider::enqueue(Symbol pool, Request request) {
  request.deadline = context_.cluster.now() + kRequestPatience;
  requests_[pool].push_back(std::move(request));
}

void CloudProvider::advance(Symbol pool, Request& request) {
  const Cluster& cluster = context_.cluster;
  const NodePool* shown = cluster.get<NodePool>({}, pool);
  if (shown == nullptr || context_.dry_run) return conclude(pool, Outcome::kRefused);
  const Instant due = std::exchange(request.due, kNever);
  std::optional<CloudGroup> group = std::exchange(request.reading, std::nullopt);
  if (!group || due + kOldestReading < cluster.now()) {
    return cloud_->read(pool, [this, pool, &request](std::optional<CloudGroup> reading) {
      if (!reading) return conclude(pool, Outcome::kConflict);
      request.reading = std::move(reading);
      // The cluster's clock is set only after the loop's callbacks.
      request.due = context_.cluster.now();
    });
  }
  NodeFinder(cluster).link(*group);
  const StepOrOutcome next = plan(*shown, request, *group);
  if (const auto* outcome = std::get_if<Outcome>(&next)) return conclude(pool, *outcome);
  if (request.node) deletions_sent_[request.node] = pool;
  cloud_->write(pool, *group, std::get<CloudStep>(next), [this, pool](Outcome outcome) { conclude(pool, outcome); });
}

StepOrOutcome CloudProvider::plan(const NodePool& pool, const Request& request, const CloudGroup& group) const {
  if (request.delta > 0) return plan_growth(group, request.delta, request.wanted);
  if (!request.node) return plan_withdrawal(group, -request.delta, request.wanted);
  const Node* node = context_.cluster.get(request.node);
  if (node == nullptr) return Outcome::kGone;
  // Without the taint its drain has been called off, and it may have pods again.
  if (!node->has_taint(known::kTaintToBeDeleted)) return Outcome::kRefused;
  return plan_deletion(group, request.node, pool.total_min_nodes);
}

void CloudProvider::conclude(Symbol pool, Outcome outcome) {
  std::deque<Request>& queue = requests_[pool];
  Request& request = queue.front();
  if (outcome == Outcome::kConflict && context_.cluster.now() < request.deadline) {
    request.due = context_.cluster.now() + kPauseBetweenTries;
    return;
  }
  if (outcome == Outcome::kRefused) deletions_sent_.erase(request.node);
  const Done done = std::move(request.done);
  queue.pop_front();
  done(outcome);
}

}  // namespace stowage
