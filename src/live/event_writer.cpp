#include "live/event_writer.h"

#include "base/format.h"
#include "base/random.h"
#include "live/limited_writer.h"
#include "nodepools/events.h"

namespace stowage::live {
namespace {

constexpr kubeclient::Resource kEvents{"v1", "Event", "events"};
// Past this many waiting, routine events are dropped; past twice as many, all.
constexpr int kMaxEventBacklog = 5000;
// Well within the hour for which an API server keeps an event.
constexpr Duration kMaxSeries = 10min;
constexpr Metric kDroppedEventsCounter{"stowage_events_dropped_total", "Events that the API server did not get."};

std::string_view namespace_of_event(const Event& event) {
  return event.about.ns.empty() ? "default" : event.about.ns.view();
}

uint64_t content_hash(const Event& event) {
  return stable_hash(fmt::format("{} {} {} {} {}", event.about.kind, namespace_of_event(event), event.about.name,
                                 event.reason, event.message));
}

std::string name_of_event(const Event& event) {
  constexpr size_t kMaxNamePrefix = 230;
  return fmt::format("{}.{:016x}", event.about.name.substr(0, kMaxNamePrefix),
                     stable_mix(content_hash(event) + event.first.time_since_epoch().count()));
}

}  // namespace

kubeclient::Call event_call(const Event& event, json::object involved_object, int count) {
  return kubeclient::Call::post(kEvents.path(namespace_of_event(event)),
                                {{"count", count},
                                 {"lastTimestamp", format_instant(event.last)},
                                 {"apiVersion", "v1"},
                                 {"kind", "Event"},
                                 {"metadata", json::object{{"name", name_of_event(event)}}},
                                 {"involvedObject", std::move(involved_object)},
                                 {"reason", event.reason.view()},
                                 {"message", event.message},
                                 {"type", event.warning ? "Warning" : "Normal"},
                                 {"firstTimestamp", format_instant(event.first)},
                                 {"source", json::object{{"component", "stowage"}}},
                                 {"reportingComponent", "stowage"}});
}

EventWriter::EventWriter(Cluster& cluster, kubeclient::Api& api, const StatusConfigMap& status_map, Metrics& counters,
                         bool dry_run)
    : cluster_(cluster), api_(api), status_map_(status_map), counters_(counters), dry_run_(dry_run) {
  counters.add(kDroppedEventsCounter, {}, 0);
}

void EventWriter::flush() {
  for (Event& event : cluster_.events().take_all()) {
    if (event.about == nodepools::autoscaler_status_ref()) event.about.name = status_map_.name();
    const bool is_routine = event.reason == "Scheduled" || event.reason == "FailedScheduling" ||
                            event.reason == "TriggeredScaleUp" || event.reason == "NotTriggerScaleUp";
    const bool is_disruption = event.component == kDisruptionComponent;
    if (!is_routine && !is_disruption) {
      const std::string object = fmt::format("{} {}{}{}", event.about.kind, event.about.ns,
                                             event.about.ns.empty() ? "" : "/", event.about.name);
      api_.log().rate_limited(event.warning ? "warning" : "info", event.message,
                              {{"reason", event.reason.view()}, {"object", object}});
    }
    if (!is_disruption && unanswered_ >= kMaxEventBacklog * (is_routine ? 1 : 2)) {
      counters_.add(kDroppedEventsCounter);
    } else if (!dry_run_) {
      send(event);
    }
  }
}

// `kubectl describe` finds an object's events by its uid.
json::object EventWriter::reference(const ObjectRef& about) const {
  json::object ref{{"apiVersion", "v1"}, {"kind", about.kind.view()}, {"name", about.name}};
  if (!about.ns.empty()) ref["namespace"] = about.ns.view();
  if (about.kind == "Pod") {
    const Pod* pod = cluster_.get(cluster_.find<Pod>(about.ns, about.name));
    if (pod != nullptr && pod->origin) ref["uid"] = pod->origin->uid;
  } else if (about.kind == "Node") {
    if (const Node* node = cluster_.get(cluster_.find<Node>({}, about.name))) ref["uid"] = node->meta.uid;
  } else if (about.kind == "ConfigMap") {
    if (!status_map_.uid().empty()) ref["uid"] = status_map_.uid();
  } else if (about.kind == "NodePool") {
    ref["apiVersion"] = kubeclient::kNodePools.api_version;
    if (const NodePool* pool = cluster_.get(cluster_.find<NodePool>({}, about.name))) ref["uid"] = pool->meta.uid;
  } else if (const Workload* workload = cluster_.get(cluster_.find_workload(about.kind, about.ns, about.name))) {
    const bool is_custom = workload->kind == WorkloadKind::kCustom;
    ref["apiVersion"] = is_custom ? workload->custom_api_version.view() : api_version_of(workload->kind);
    ref["uid"] = workload->meta.uid;
  }
  return ref;
}

void EventWriter::send(const Event& event) {
  if (cluster_.now() >= forget_at_) {
    recent_.clear();
    forget_at_ = cluster_.now() + kMaxSeries;
  }
  Series once;
  Series& series = event.reason == "Scheduled" ? once : recent_[content_hash(event)];
  series.count += event.count;
  kubeclient::Call call;
  if (series.name.empty()) {
    series.name = name_of_event(event);
    call = event_call(event, reference(event.about), series.count);
  } else {
    call = kubeclient::Call::merge_patch(kEvents.path(namespace_of_event(event), series.name),
                                         {{"count", series.count}, {"lastTimestamp", format_instant(event.last)}});
  }
  // The record of what was taken away must not be lost behind a backlog.
  const bool is_urgent = event.component == kDisruptionComponent || event.reason == "Preempted";
  call.urgency = is_urgent ? kubeclient::Call::Urgency::kFirst : kubeclient::Call::Urgency::kWhenIdle;
  call.object = series.name;
  ++unanswered_;
  api_.call(std::move(call), [this](kubeclient::Reply& reply) {
    --unanswered_;
    if (!reply.ok()) counters_.add(kDroppedEventsCounter);
  });
}

}  // namespace stowage::live
