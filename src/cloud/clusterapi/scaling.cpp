#include "cloud/clusterapi/scaling.h"

#include <algorithm>
#include <set>

#include "base/format.h"

namespace stowage::capi {

std::variant<std::vector<MarkChange>, Obstacle> plan_marks(std::span<const Machine> machines, int replicas,
                                                           const CloudStep& step) {
  std::vector<MarkChange> marks;
  std::vector<MarkChange> leftovers;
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
      leftovers.push_back({name, machine.version, false});
    } else if (machine.mark == Machine::Mark::kForeign) {
      return Obstacle{Outcome::kRefused,
                      fmt::format("Machine {} has the annotation {}, and might go instead", name, kDeleteAnnotation)};
    }
  }
  if (sets.size() > 1) return Obstacle{Outcome::kRefused, "it is rolling out"};
  if (present > replicas) return Obstacle{Outcome::kConflict, "it is shrinking already"};
  // Replicas without a machine go before any machine does. That is as good for a launch, but not for a node.
  const auto has_node = [](const CloudMachine& machine) { return static_cast<bool>(machine.node); };
  if (present < replicas && std::ranges::any_of(step.machines, has_node)) {
    return Obstacle{Outcome::kConflict, "it has yet to make some of its machines"};
  }
  // Last, so that some machine has a mark all along, should a request whose answer was lost still arrive.
  marks.insert(marks.end(), leftovers.begin(), leftovers.end());
  return marks;
}

}  // namespace stowage::capi
