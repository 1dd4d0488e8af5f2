#include "apiserver/event_feed.h"

#include "apimachinery/schema/types.h"
#include "apiserver/limits.h"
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
  if (!cluster_.find<Namespace>({}, ns.view())) return;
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

}  // namespace stowage::apiserver
