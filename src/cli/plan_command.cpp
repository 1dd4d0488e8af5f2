#include "cli/commands.h"

namespace stowage {
namespace {

void add_plan_flags(FlagSet& /*flags*/, Request& /*request*/) { usage_error("`stowage plan` is not supported yet"); }

}  // namespace

const Command kPlanCommand{"plan", "", add_plan_flags, nullptr, nullptr};

}  // namespace stowage
