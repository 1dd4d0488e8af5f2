#include "cloudprovider/clusterapi/scaling.h"

#include <algorithm>
#include <set>

#include "base/format.h"

namespace stowage::cloudprovider::clusterapi {

namespace {

constexpr const char* kRollingOut = "it is rolling out";
constexpr const char* kShrinkingAlready = "it is shrinking already";
constexpr const char* kLacksMachines = "it has yet to make some of its machines";

std::string foreign_mark_reason(const Machine& machine) {
  return fmt::format("Machine {} has the annotation {}, and might go instead", machine.cloud.id, kDeleteAnnotation);
}

}  // namespace

std::optional<ScaleDownBlock> scale_down_block(std::span<const Machine> machines, int replicas) {
  std::set<std::string> sets;
  std::vector<const Machine*> foreign;
  int present = 0;
  int ours = 0;
  for (const Machine& machine : machines) {
    if (machine.is_deleted()) continue;
    ++present;
    sets.insert(machine.set);
    ours += machine.mark == Machine::Mark::kOurs ? 1 : 0;
    if (machine.mark == Machine::Mark::kForeign) foreign.push_back(&machine);
  }
  if (sets.size() > 1) return ScaleDownBlock{kRollingOut};
  if (present < replicas) return ScaleDownBlock{kLacksMachines};
  // A deletion of ours is over in a moment, and the next one waits for it.
  if (present - ours > replicas) return ScaleDownBlock{kShrinkingAlready};
  if (foreign.empty()) return std::nullopt;
  return ScaleDownBlock{.reason = foreign_mark_reason(*foreign.front()),
                        .needs_attention = true,
                        .except_machine = foreign.size() == 1 ? foreign.front()->cloud.id : ""};
}

std::variant<std::vector<MarkChange>, ScaleDownHold> plan_marks(std::span<const Machine> machines, int replicas,
                                                                const CloudStep& step) {
  std::vector<MarkChange> marks;
  std::vector<MarkChange> unfinished;
  std::set<std::string> sets;
  int present = 0;
  for (const Machine& machine : machines) {
    if (machine.is_deleted()) continue;
    ++present;
    sets.insert(machine.set);
    const std::string& name = machine.cloud.id;
    if (std::ranges::find(step.machines, name, &CloudMachine::id) != step.machines.end()) {
      // Also when it has the mark, for the check of its version.
      marks.push_back({name, machine.version, true});
    } else if (machine.mark == Machine::Mark::kOurs) {
      unfinished.push_back({name, machine.version, false});
    } else if (machine.mark == Machine::Mark::kForeign) {
      return ScaleDownHold{ActionResult::kRefused, foreign_mark_reason(machine)};
    }
  }
  if (sets.size() > 1) return ScaleDownHold{ActionResult::kRefused, kRollingOut};
  if (present > replicas) return ScaleDownHold{ActionResult::kConflict, kShrinkingAlready};
  // Replicas without a machine go before any machine does. That is as good for a launch, but not for a node.
  const auto has_node = [](const CloudMachine& machine) { return static_cast<bool>(machine.node); };
  if (present < replicas && std::ranges::any_of(step.machines, has_node)) {
    return ScaleDownHold{ActionResult::kConflict, kLacksMachines};
  }
  // Last, so that some machine has a mark all along, should a request whose answer was lost still arrive.
  marks.insert(marks.end(), unfinished.begin(), unfinished.end());
  return marks;
}

}  // namespace stowage::cloudprovider::clusterapi
