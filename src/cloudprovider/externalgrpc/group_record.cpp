#include "cloudprovider/externalgrpc/group_record.h"

#include <algorithm>

namespace stowage::cloudprovider::externalgrpc {
namespace {

// After that, the cloud is believed whatever it says.
constexpr Duration kMaxCacheLag = 1min;

}  // namespace

void GroupRecord::take_report(uint64_t number, int target, std::vector<CloudMachine> machines, Instant now) {
  if (number < newest_taken_) return;
  newest_taken_ = number;
  reported_at_ = now;
  group.machines = std::move(machines);
  if (now >= doubts_until_) {
    former_targets_.clear();
    // A deleted machine can be listed as running for long. An id that comes back later is a new one's.
    std::erase_if(deleted_, [&](const std::string& id) {
      const auto listed = std::ranges::find(group.machines, id, &CloudMachine::id);
      return listed == group.machines.end() || std::ssize(group.machines) <= target;
    });
  }
  if (!former_targets_.contains(target)) group.target = target;
  mark_deleted_machines();
}

void GroupRecord::take_step(int from, const CloudStep& step, Instant now) {
  newest_taken_ = ++last_number_;
  doubts_until_ = now + kMaxCacheLag;
  group.target = from + step.delta;
  former_targets_.insert(from);
  for (const CloudMachine& machine : step.machines) deleted_.insert(machine.id);
  mark_deleted_machines();
}

void GroupRecord::mark_deleted_machines() {
  // Some adapters number their placeholders, so a failure that the target has room for is a new one.
  auto spare =
      std::ranges::count_if(
          group.machines, [](const CloudMachine& machine) { return machine.state != CloudMachine::State::kLeaving; }) -
      group.target;
  for (CloudMachine& machine : group.machines) {
    if (!deleted_.contains(machine.id) || machine.state == CloudMachine::State::kLeaving) continue;
    if (machine.state == CloudMachine::State::kWanted || spare > 0) {
      machine.state = CloudMachine::State::kLeaving;
      --spare;
    }
  }
}

}  // namespace stowage::cloudprovider::externalgrpc
