#include "live/release/stop_running.h"

#include "base/format.h"
#include "codec/decode/field_readers.h"

namespace stowage::live {
namespace {

// Over twice the default time between renewals.
constexpr Duration kMinLeaseWatch = 5s;
constexpr Duration kStopPollInterval = 500ms;

// The holder of a Lease that is still being renewed when `timeout` is over, or nothing.
// A process that was killed leaves a Lease that looks held, so only a renewal counts as a sign of life.
std::string living_holder(kubeclient::Api& api, Sweeper& sweeper, const std::string& path, Duration timeout,
                          Diagnostics& diagnostics) {
  const auto began = sweeper.now();
  auto changed = began;
  for (std::optional<std::string> last;; sweeper.pause(kStopPollInterval)) {
    const kubeclient::Reply lease = api.call_and_wait(kubeclient::Call::get(path));
    if (!lease.ok() && lease.status != 404) {
      diagnostics.warn({.message = "cannot tell whether `stowage run` has stopped: " + lease.error});
    }
    const json::object& spec = fields::child(lease.body, "spec");
    const std::string_view holder = fields::text(spec, "holderIdentity");
    const Duration duration = codec::read::seconds(spec, "leaseDurationSeconds").value_or(0s);
    if (holder.empty() || codec::read::instant(spec, "renewTime", kInfinitePast) + duration < kubeclient::wall_clock())
      return {};
    const std::string renewal(fields::text(spec, "renewTime"));
    if (std::exchange(last, renewal).value_or(renewal) != renewal) {
      changed = sweeper.now();
      if (changed >= began + timeout) return std::string(holder);
    }
    if (sweeper.now() >= changed + std::max(kMinLeaseWatch, duration / 3)) return {};
  }
}

}  // namespace

void stop_deployment(kubeclient::Api& api, Sweeper& sweeper, const ReleaseOptions& options,
                     const std::function<void(const std::string&)>& print) {
  if (options.deployment_name.empty()) return;
  const std::string object = fmt::format("Deployment {}/{}", options.deployment_namespace, options.deployment_name);
  if (options.dry_run) return print(object + ": would scale it to 0");
  constexpr kubeclient::Resource kDeployments{"apps/v1", "Deployment", "deployments"};
  const kubeclient::Reply scale = api.call_and_wait(
      kubeclient::Call::merge_patch(kDeployments.path(options.deployment_namespace, options.deployment_name, "scale"),
                                    {{"spec", json::object{{"replicas", 0}}}}));
  if (scale.status == 404) return;
  if (!scale.ok()) return sweeper.leave({.object = object, .message = "cannot scale it to 0: " + scale.error});
  print(object + ": scaled it to 0");

  const std::string_view selector = fields::text(fields::child(scale.body, "status"), "selector");
  const std::string its_pods =
      fmt::format("{}?labelSelector={}&fieldSelector={}", kubeclient::kPods.path(options.deployment_namespace),
                  http::url_escape(selector), http::url_escape("status.phase!=Succeeded,status.phase!=Failed"));
  const auto end = sweeper.now() + options.timeout;
  for (; !selector.empty() && sweeper.now() < end; sweeper.pause(kStopPollInterval)) {
    const kubeclient::Reply pods = api.call_and_wait(kubeclient::Call::get(its_pods));
    const json::array* items = fields::array(pods.body, "items");
    if (items == nullptr || items->empty()) return;
  }
}

bool has_run_stopped(kubeclient::Api& api, Sweeper& sweeper, const ReleaseOptions& options, Diagnostics& diagnostics) {
  for (const std::string& name : options.lease_names) {
    const std::string holder = living_holder(api, sweeper, kubeclient::kLeases.path(options.lease_namespace, name),
                                             options.timeout, diagnostics);
    if (holder.empty()) continue;
    sweeper.leave(
        {.object = fmt::format("Lease {}/{}", options.lease_namespace, name),
         .message = fmt::format(
             "`stowage run` is still at work as {} and would redo the rest, so a release only lifts gates", holder),
         .fix = "stop it and release again, or wait for it with --timeout"});
    return false;
  }
  return true;
}

}  // namespace stowage::live
