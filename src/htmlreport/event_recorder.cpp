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
  Event remark = event;
  remark.first = cluster_.now();
  const bool holds_for_family = event.reason == "TriggeredScaleUp" || event.reason == "NotTriggerScaleUp";
  const Pod* pod = holds_for_family ? cluster_.get(cluster_.find<Pod>(event.about.ns, event.about.name)) : nullptr;
  if (pod != nullptr && cluster_.get(pod->owner) != nullptr) {
    remark.about = {Symbol("Pods"), pod->ns(), sim::workload_name(cluster_, *pod).str()};
    if (std::exchange(told_at_, remark.first) != remark.first) told_.clear();
    if (!told_.insert(fmt::format("{}/{} {}", remark.about.ns, remark.about.name, remark.message)).second) return;
  }
  events_.push_back(std::move(remark));
  ++added_;
  if (events_.size() <= most_) return;
  lost_until_ = events_.front().first;
  events_.pop_front();
}

}  // namespace stowage::htmlreport
