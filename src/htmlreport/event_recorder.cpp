#include "htmlreport/event_recorder.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "sim/lookup.h"

namespace stowage::htmlreport {
namespace {

// The recording shows as much, and has the words of FailedScheduling.
bool is_routine(const Event& event) {
  static const std::array kReasons{Symbol("Scheduled"),      Symbol("SuccessfulCreate"),     Symbol("Started"),
                                   Symbol("Killing"),        Symbol("SuccessfulDelete"),     Symbol("FailedScheduling"),
                                   Symbol("RegisteredNode"), Symbol("ProvisioningSucceeded")};
  return std::find(kReasons.begin(), kReasons.end(), event.reason) != kReasons.end();
}

}  // namespace

void EventRecorder::on_event(const Event& event) {
  if (is_routine(event)) return;
  Event recorded = event;
  recorded.first = cluster_.now();
  const bool is_about_workload = event.reason == "TriggeredScaleUp" || event.reason == "NotTriggerScaleUp";
  const Pod* pod = is_about_workload ? cluster_.get(cluster_.find<Pod>(event.about.ns, event.about.name)) : nullptr;
  if (pod != nullptr && cluster_.get(pod->owner) != nullptr) {
    recorded.about = {Symbol("Pods"), pod->ns(), sim::workload_name(cluster_, *pod).str()};
    if (std::exchange(seen_at_, recorded.first) != recorded.first) seen_.clear();
    if (!seen_.insert(fmt::format("{}/{} {}", recorded.about.ns, recorded.about.name, recorded.message)).second) return;
  }
  events_.push_back(std::move(recorded));
  ++added_;
  if (events_.size() <= most_) return;
  lost_until_ = events_.front().first;
  events_.pop_front();
}

}  // namespace stowage::htmlreport
