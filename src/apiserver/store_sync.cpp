#include "apiserver/store_sync.h"

#include <algorithm>

#include "apimachinery/schema/types.h"
#include "apiserver/finalizers.h"
#include "apiserver/limits.h"
#include "base/json_fields.h"
#include "base/overloaded.h"
#include "base/random.h"
#include "codec/decode/field_readers.h"
#include "codec/encode/encode.h"

namespace stowage::apiserver {
namespace {

// Events name a kind without its group.
const apimachinery::schema::Kind* kind_named(Symbol name) {
  for (const apimachinery::schema::Kind& kind : apimachinery::schema::kinds()) {
    if (name == kind.kind) return &kind;
  }
  return nullptr;
}

}  // namespace

EventFeed::EventFeed(Cluster& cluster, Store& store) : cluster_(cluster), store_(store) {
  store.listen([this](const WatchEvent& change) {
    if (!change.before && change.after->key.kind == "Event") arrivals_.push_back({change.after->key});
  });
}

void EventFeed::flush() {
  if (!cluster_.events().all().empty()) {
    const EventLog log = std::exchange(cluster_.events(), {});
    for (const Event& event : log.all()) publish(event);
  }
  for (; arrivals_.size() > limits::kEvents; arrivals_.pop_front()) {
    store_.erase(arrivals_.front().key);
    by_content_.erase(arrivals_.front().content);
  }
}

void EventFeed::publish(const Event& event) {
  const Symbol ns = event.about.ns.empty() ? Symbol("default") : event.about.ns;
  if (!cluster_.find<Namespace>({}, ns)) return;
  const apimachinery::schema::Kind* kind = kind_named(event.about.kind);
  const StoredObjectPtr about =
      kind != nullptr
          ? store_.find({stored_kind(kind->api_version, kind->kind), event.about.ns.str(), event.about.name})
          : nullptr;
  uint64_t content = stable_hash(event.message, stable_hash(about ? about->uid : event.about.name));
  for (const Symbol part : {event.about.kind, ns, event.reason}) content = stable_hash(part.view(), content);

  std::string& name = by_content_[content];
  if (const StoredObjectPtr earlier = name.empty() ? nullptr : store_.find({Symbol("Event"), ns.str(), name})) {
    json::object body = earlier->parse();
    body["count"] = fields::integer(body, "count").value_or(1) + event.count;
    body["lastTimestamp"] = format_instant(event.last);
    store_.put(std::move(body), true);
    return;
  }
  // As in Kubernetes, the name ends with the time in nanoseconds, so an object's events list in order.
  const auto nanoseconds = static_cast<uint64_t>(event.first.time_since_epoch().count()) * 1'000'000;
  last_serial_ = std::max(nanoseconds, last_serial_ + 1);
  json::object body = codec::encode(event, last_serial_);
  while (store_.find(ObjectKey::of(body))) body = codec::encode(event, ++last_serial_);
  name = fields::metadata_text(body, "name");
  json::object& involved = fields::ensure(body, "involvedObject");
  if (kind != nullptr) involved["apiVersion"] = kind->api_version;
  if (about) involved["uid"] = about->uid;
  store_.put(std::move(body), true);
  arrivals_.back().content = content;
}

StoreSync::StoreSync(Cluster& cluster, Store& store)
    : ClusterObserver(cluster),
      cluster_(cluster),
      store_(store),
      server_fields_(cluster),
      pods_(cluster),
      events_(cluster, store) {
  for (const ObjectId& row : all_rows(cluster)) mark(row);
}

void StoreSync::mark(const ObjectId& row) {
  ObjectKey key = key_of_row(cluster_, row);
  if (is_changed_.insert(key).second) changed_.push_back(std::move(key));
}

void StoreSync::on_node(const NodeChange& change) {
  mark(change.id);
  if (change.before != nullptr && change.before->pool_name() == change.node.pool_name()) return;
  // A pool's status counts its nodes.
  for (const Node* node : {change.before, &change.node}) {
    if (const PoolId pool = node != nullptr ? cluster_.pool_of(*node) : PoolId{}) mark(pool);
  }
}

void StoreSync::on_object(const ObjectChange& change) {
  std::visit([&](auto id) { mark(id); }, change.id);
  // A Karpenter NodePool's status counts its NodeClaims.
  if (const NodeClaim* claim = cluster_.get(change.as<NodeClaim>());
      claim != nullptr && change.type != Change::kUpdated) {
    if (const KarpenterPoolId pool = cluster_.find<KarpenterNodePool>({}, claim->pool_name())) mark(pool);
  }
  // A CronJob's status lists its active Jobs.
  const Workload* workload = cluster_.get(change.as<Workload>());
  const Workload* owner = workload != nullptr ? cluster_.get(workload->owner) : nullptr;
  if (owner != nullptr && owner->kind == WorkloadKind::kCronJob) mark(workload->owner);
}

void StoreSync::flush() {
  std::vector<ObjectKey> gone;
  for (ObjectKey& key : std::exchange(changed_, {})) {
    if (is_changed_.erase(key) == 0) continue;
    if (const std::optional<ObjectId> row = find_row(cluster_, key)) {
      publish(key, *row);
    } else {
      gone.push_back(std::move(key));
    }
  }
  // In between, so that events find the uids both of what is new and of what goes.
  events_.flush();
  for (const ObjectKey& key : gone) withdraw(key);
}

void StoreSync::publish(const ObjectKey& key, const ObjectId& row) {
  json::object body = std::visit(Overloaded{[&](PodId id) { return pods_.encode(cluster_[id]); },
                                            [&](auto id) { return codec::encode(cluster_, cluster_[id]); }},
                                 row);
  const StoredObjectPtr stored = store_.find(key);
  const bool is_same_object = stored && stored->uid == fields::metadata_text(body, "uid");
  if (stored && !is_same_object) store_.erase(key);
  const json::object previous = is_same_object ? stored->parse_without_managed_fields() : json::object();
  if (const PodId* pod = std::get_if<PodId>(&row); pod != nullptr && cluster_[*pod].owner) {
    if (cluster_.get(cluster_[*pod].owner) == nullptr) keep_ownership(body, previous);
  }
  server_fields_.fill(body, previous);
  store_.put(std::move(body), false, is_same_object ? stored->managed_fields() : "");
}

// The engine knows no finalizers, so an object that has one stays behind without it.
void StoreSync::withdraw(const ObjectKey& key) {
  const StoredObjectPtr stored = store_.find(key);
  if (!stored || stored->is_detached) return;
  if (stored->text.find(R"("finalizers":)") == std::string::npos) return store_.erase(key);
  json::object body = stored->parse();
  for (const std::string& name : finalizers::of(body)) {
    if (finalizers::is_simulated(name)) finalizers::set(body, name, false);
  }
  if (finalizers::of(body).empty()) return store_.erase(key);
  json::object& metadata = fields::ensure(body, "metadata");
  fields::fill(metadata, "deletionTimestamp", format_instant(cluster_.now()));
  metadata["deletionGracePeriodSeconds"] = 0;
  store_.put(std::move(body), true);
}

}  // namespace stowage::apiserver
