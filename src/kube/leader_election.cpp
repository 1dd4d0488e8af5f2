#include "kube/leader_election.h"

#include <boost/json/serialize.hpp>

#include "codec/decode/values.h"

namespace stowage::kube {

LeaderElection::LeaderElection(Api& api, ElectionOptions options, std::string identity)
    : api_(api), options_(std::move(options)), identity_(std::move(identity)) {
  look();
}

Call LeaderElection::at_once(Call call) const {
  call.urgency = Call::Urgency::kAtOnce;
  call.timeout = options_.renew_deadline / 2;
  return call;
}

void LeaderElection::look() {
  if (has_lost()) return;
  api_.call(at_once(Call::get(kLeases.path(options_.ns, options_.name))), [this](Reply& reply) {
    if (reply.ok()) return consider(reply.body);
    if (reply.status != 404) return look_later(reply);
    claim(
        {{"apiVersion", kLeases.api_version}, {"kind", "Lease"}, {"metadata", json::object{{"name", options_.name}}}});
  });
}

void LeaderElection::consider(const json::object& lease) {
  const json::object& spec = read::child(lease, "spec");
  if (spec != read::child(lease_, "spec")) seen_since_ = api_.loop().now();
  lease_ = lease;
  const std::string_view holder = fields::text(spec, "holderIdentity");
  const Duration duration = read::seconds(spec, "leaseDurationSeconds").value_or(options_.lease_duration);
  if (holder != identity_) leads_until_ = {};
  if (holder == identity_ || holder.empty() || api_.loop().now() >= seen_since_ + duration) return claim(lease);
  api_.log().seldom("info", "another replica leads", {{"leader", holder}});
  look_later({});
}

void LeaderElection::claim(json::object lease) {
  if (has_lost()) return;
  const bool exists = !fields::metadata_text(lease, "resourceVersion").empty();
  json::object& spec = fields::ensure(lease, "spec");
  if (fields::text(spec, "holderIdentity") != identity_) {
    spec["holderIdentity"] = identity_;
    spec["acquireTime"] = micro_time(wall_clock());
    spec["leaseTransitions"] = fields::integer(spec, "leaseTransitions").value_or(-1) + 1;
  }
  spec["renewTime"] = micro_time(wall_clock());
  spec["leaseDurationSeconds"] = std::chrono::ceil<std::chrono::seconds>(options_.lease_duration).count();
  const Call call = exists ? Call::put(kLeases.path(options_.ns, options_.name), lease)
                           : Call::post(kLeases.path(options_.ns), lease);
  api_.call(at_once(call), [this, sent = api_.loop().now()](Reply& reply) {
    if (reply.ok() && !has_lost()) {
      lease_ = reply.body;
      leads_until_ = sent + options_.renew_deadline;
      has_led_ = true;
    }
    look_later(reply);
  });
}

void LeaderElection::look_later(const Reply& reply) {
  if (!reply.ok() && reply.status != 409) api_.log().warn("cannot hold the lease", {{"error", reply.error}});
  api_.loop().after(options_.retry_period, [this] { look(); });
}

void LeaderElection::resign() {
  if (!leads()) return;
  leads_until_ = {};
  // A JSON patch, so that a renewal under way is no conflict, and another's lease is never touched.
  Call call = at_once(Call::merge_patch(kLeases.path(options_.ns, options_.name), {}));
  call.content_type = "application/json-patch+json";
  call.body = json::serialize(json::array{{{"op", "test"}, {"path", "/spec/holderIdentity"}, {"value", identity_}},
                                          {{"op", "replace"}, {"path", "/spec/holderIdentity"}, {"value", ""}}});
  api_.call_and_wait(std::move(call));
}

}  // namespace stowage::kube
