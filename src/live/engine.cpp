#include "live/engine.h"

#include <algorithm>

#include "live/dry_run_writer.h"
#include "live/steer/steering.h"
#include "model/node_marks.h"
#include "model/well_known.h"
#include "scheduler/scheduler.h"

namespace stowage::live {
namespace {

constexpr Duration kMaxStep = 100ms;
constexpr Duration kPoolStatusEvery = 1s;
// After that, weighted pods are routed among the nodes that there are.
constexpr Duration kMaxWaitForProvider = 30s;

}  // namespace

Engine::Engine(const RunOptions& options, const cloudprovider::ProviderMaker& make_provider, Cluster& cluster,
               kubeclient::Api& api, Informers& informers, DeclaredPools& pools)
    : ClusterObserver(cluster),
      options_(options),
      cluster_(cluster),
      api_(api),
      pools_(pools),
      provider_(make_provider({cluster, api, pools.all(), options.dry_run})),
      started_(cluster.now()) {
  informers.cache_updater().pool_of = [this](const Node& node) { return provider_->pool_of(node); };
  for (const NodeId id : cluster.nodes().ids()) {
    if (const std::optional<Symbol> pool = provider_->pool_of(cluster[id])) {
      cluster.update(id, [&](Node& node) { node.provided_pool = pool; });
    }
  }
  ApiWriter* api_writer = nullptr;
  if (options.dry_run) {
    writer_ = std::make_unique<DryRunWriter>(cluster, api.log());
  } else {
    auto real = std::make_unique<ApiWriter>(cluster, api, informers, *provider_);
    api_writer = real.get();
    writer_ = std::move(real);
    limited_writer_ = std::make_unique<LimitedWriter>(cluster, api, *writer_, options.limits);
  }
  if (options.steer) {
    steering_ = make_steering(options, cluster, api, outlet(), api_writer);
    return;
  }
  for (const ProvisioningPolicy& source : options.provisioning_policies) cluster.put(source);
  scheduler_ = scheduler::make_scheduler(cluster, outlet(), options.profiles, options.seed);
  make_autoscaler_anew();
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    Engine::on_pod({Change::kAdded, id, pod, {}, PodIndexedFields::of(pod)});
  });
}

// A paused autoscaler only adds nodes. Like any new one, it calls off the drains that it finds.
void Engine::make_autoscaler_anew() {
  autoscaler_is_paused_ = api_.is_paused();
  nodepools::AutoscalerOptions settings = options_.autoscaler;
  if (autoscaler_is_paused_) settings.scale_down_enabled = false;
  autoscaler_.reset();
  autoscaler_ = clusterautoscaler::make_autoscaler(cluster_, outlet(), options_.profiles, settings, options_.seed);
}

// As in a simulation, each runs only when those before it are done.
std::vector<Controller*> Engine::controllers() const {
  std::vector<Controller*> order{provider_.get(), writer_.get(), limited_writer_.get(), steering_.get()};
  if (autoscaler_) {
    if (provider_->is_ready() || cluster_.now() >= started_ + kMaxWaitForProvider)
      order.push_back(&autoscaler_->assigner());
    order.push_back(scheduler_.get());
    if (provider_->is_ready()) order.push_back(autoscaler_.get());
  }
  std::erase(order, nullptr);
  return order;
}

Instant Engine::next_due() const {
  Instant next = next_status_;
  for (const Controller* controller : controllers()) next = std::min(next, controller->requeue().soonest());
  return next;
}

void Engine::step() {
  if (autoscaler_ && autoscaler_is_paused_ != api_.is_paused()) make_autoscaler_anew();
  if (pools_.take_news()) provider_->on_declared_pools_changed();
  tell_of_unmodelled_pods();
  const auto is_due = [&](const Controller* controller) { return controller->requeue().soonest() <= cluster_.now(); };
  for (const auto end = kubeclient::EventLoop::Clock::now() + kMaxStep; kubeclient::EventLoop::Clock::now() < end;) {
    const std::vector<Controller*> order = controllers();
    const auto first = std::ranges::find_if(order, is_due);
    if (first == order.end()) break;
    (*first)->reconcile();
  }
  if (next_status_ > cluster_.now()) return;
  next_status_ = cluster_.now() + kPoolStatusEvery;
  if (!options_.dry_run) pools_.write_statuses(cluster_);
}

void Engine::on_pod(const PodChange& change) {
  const Pod& pod = change.pod;
  if (change.type == Change::kAdded && pod.awaits_node() && options_.profiles.is_named_by(pod.spec()) &&
      !options_.profiles.serves(pod.spec())) {
    unmodelled_.push_back(change.id);
  }
}

// They get no PodScheduled condition, or the autoscaler would add nodes for them.
void Engine::tell_of_unmodelled_pods() {
  for (const PodId id : std::exchange(unmodelled_, {})) {
    if (cluster_.get(id) == nullptr) continue;
    cluster_.record({.about = ref_to(cluster_[id]),
                     .reason = Symbol("FailedScheduling"),
                     .message =
                         "Stowage does not model resource claims (dynamic resource allocation), so it leaves this "
                         "pod Pending. Give it the schedulerName of a kube-scheduler.",
                     .warning = true});
  }
}

void Engine::stand_down() {
  if (steering_ && !options_.dry_run) stop_steering(api_);
  if (!autoscaler_ || !options_.autoscaler.resizes_pools || options_.dry_run) return;
  for (const NodeId id : cluster_.nodes().ids()) {
    const Node& node = cluster_[id];
    action::ChangeNode change{.node = id, .remove = own_taint_keys(node)};
    if (has_own_cordon(node)) change.unschedulable = false;
    if (!cluster_.pool_of(node) || (change.remove.empty() && !change.unschedulable.has_value())) continue;
    if (provider_->may_be_deleting(id)) continue;
    ++untaints_under_way_;
    writer_->send(std::move(change), *this);
  }
}

bool Engine::has_stood_down() {
  writer_->reconcile();
  return untaints_under_way_ == 0;
}

}  // namespace stowage::live
