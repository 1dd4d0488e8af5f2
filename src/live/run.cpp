#include "live/run.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <random>

#include "base/format.h"
#include "live/engine.h"
#include "live/event_writer.h"
#include "live/metrics.h"
#include "live/monitor.h"
#include "live/steer/pins.h"
#include "model/well_known.h"

namespace stowage::live {
namespace {

constexpr Duration kLongestPoll = 250ms;
constexpr Duration kPublishEvery = 1s;
constexpr Duration kLongestFarewell = 5s;
// Each kind of pod ever met takes a few kilobytes. When most of them are long gone, the caches are built anew.
constexpr size_t kSpareClasses = 50'000;

volatile std::sig_atomic_t stop_is_asked = 0;

std::string process_identity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device()());
}

// One life of the caches, and of the engine on them.
class Session {
 public:
  enum class End : uint8_t { kAsked, kLostLease, kOvergrown };

  Session(const kube::Access& access, const RunOptions& options, const ProviderMaker& make_provider, kube::Log& log,
          Monitor* monitor)
      : options_(options),
        make_provider_(make_provider),
        monitor_(monitor),
        api_(loop_, access, log),
        mirror_(api_, cluster_),
        pools_(api_, options.pools),
        events_(cluster_, api_, options.dry_run) {
    cluster_.set_now(kube::wall_clock());
    mirror_.transcriber().keeps_weights = [&options](const PodTemplate& pod) {
      return options.steer ? has_pool_gate(*pod.spec) || pod.annotations.has(known::kSteeredTerm)
                           : options.profiles.serves(*pod.spec);
    };
    const std::string own_lease = kube::kLeases.path(options.election.ns);
    api_.guard_writes([this, own_lease](const kube::Call& call) {
      return !options_.dry_run && (may_lead() || call.path.starts_with(own_lease));
    });
    if (options.leader_elect && !options.dry_run) election_.emplace(api_, options.election, process_identity());
  }

  End run() {
    while (stop_is_asked == 0) {
      const Instant due = engine_ && is_current() ? engine_->next_due() : kNever;
      loop_.poll(std::min(due, cluster_.now() + kLongestPoll) - std::max(cluster_.now(), kube::wall_clock()));
      cluster_.set_now(std::max(cluster_.now(), kube::wall_clock()));
      if (election_ && election_->has_lost()) return End::kLostLease;
      if (is_current() && may_lead()) decide();
      publish();
      if (mirror_.transcriber().classes_met() > 2 * cluster_.pods().size() + kSpareClasses)
        return leave(End::kOvergrown);
    }
    return leave(End::kAsked);
  }

 private:
  bool is_current() const { return mirror_.is_current() && pools_.is_current(); }
  bool may_lead() const { return !election_ || election_->leads(); }

  void decide() {
    if (!engine_) {
      api_.log().info("the caches are full, and decisions begin",
                      {{"nodes", cluster_.nodes().size()}, {"pods", cluster_.pods().size()}});
      engine_.emplace(options_, make_provider_, cluster_, api_, mirror_, pools_);
    }
    engine_->step();
    events_.flush();
  }

  void publish() {
    if (monitor_ == nullptr || cluster_.now() < next_publication_) return;
    next_publication_ = cluster_.now() + kPublishEvery;
    monitor_->publish(is_current(), metrics_text(cluster_, options_.profiles, api_,
                                                 {engine_ && may_lead(), is_current(), events_.dropped()}));
  }

  // What is under way may taint a node yet, so it is waited for before the taints come off.
  End leave(End end) {
    const auto wait_until = [&](auto&& is_over) {
      const auto deadline = kube::Loop::Clock::now() + kLongestFarewell;
      while (!is_over() && kube::Loop::Clock::now() < deadline) loop_.poll(50ms);
    };
    if (engine_) {
      wait_until([&] { return api_.unanswered() == 0; });
      engine_->stand_down();
      wait_until([&] { return engine_->has_stood_down(); });
    }
    if (election_) election_->resign();
    return end;
  }

  const RunOptions& options_;
  const ProviderMaker& make_provider_;
  Monitor* monitor_;
  kube::Loop loop_;
  kube::Api api_;
  Cluster cluster_;
  Mirror mirror_;
  DeclaredPools pools_;
  EventWriter events_;
  std::optional<kube::LeaderElection> election_;
  std::optional<Engine> engine_;
  Instant next_publication_ = kLongAgo;
};

// A server that is down may come up, but credentials that it refuses will not get better.
void check_access(const kube::Access& access, kube::Log& log) {
  kube::Loop loop;
  kube::Api api(loop, access, log);
  kube::Call call = kube::Call::get(kube::kNodes.path() + "?limit=1");
  call.timeout = 10s;
  const kube::Reply reply = api.call_and_wait(std::move(call));
  if (reply.status != 401 && reply.status != 403) return;
  throw InputError({.message = fmt::format("cannot list the nodes of {}: {}", access.server, reply.error),
                    .fix = "check that `kubectl get nodes` works with this kubeconfig; the Helm chart's role lists the "
                           "rights that are needed"});
}

}  // namespace

bool run(const kube::Access& access, RunOptions options, std::ostream& log_stream) {
  if (options.scheduler_names.empty() && !options.steer) options.scheduler_names = {Symbol("stowage")};
  options.profiles.serve_only(options.scheduler_names);
  options.autoscaler.resizes_pools = options.steer || options.provider.kind != ProviderOptions::Kind::kNone;
  if (options.election.ns.empty()) options.election.ns = access.ns;
  options.provider.autoscaler = options.autoscaler;
  const bool makes_pools = options.autoscaler.provisioning.enabled || !options.pool_sources.empty();
  if (makes_pools && options.provider.kind != ProviderOptions::Kind::kSimulated) {
    throw InputError({.message = "only --provider=simulated can make pools, as --node-autoprovisioning-enabled, a "
                                 "Karpenter NodePool or a ComputeClass asks",
                      .fix = "choose that provider, or leave them out"});
  }
  const ProviderMaker make_provider = prepare_provider(options.provider);
  std::optional<Monitor> monitor;
  if (!options.monitor_address.empty()) monitor.emplace(options.monitor_address);

  kube::Log log(log_stream);
  check_access(access, log);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { stop_is_asked = 1; });
  log.info("starting", {{"server", access.server}, {"steer", options.steer}, {"dryRun", options.dry_run}});
  Session::End end = Session::End::kOvergrown;
  while ((end = Session(access, options, make_provider, log, monitor ? &*monitor : nullptr).run()) ==
         Session::End::kOvergrown) {
    log.info("building the caches anew, to free the memory of pods that have gone");
  }
  end == Session::End::kAsked ? log.info("stopped") : log.error("the lease is lost, so this replica ends");
  return end == Session::End::kAsked;
}

}  // namespace stowage::live
