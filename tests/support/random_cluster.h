#pragma once

#include "base/random.h"
#include "model/scheduler_profile.h"
#include "support/builders.h"

// Small random objects that between them use every scheduling rule, drawn from few values so that they collide.
namespace stowage::test {

Node random_node(Random& random, std::string_view name);
PodTemplate random_template(Random& random);
// Profiles named "default-scheduler", "packing", "curve" and "custom", which random_template chooses among.
SchedulerProfiles varied_profiles();

}  // namespace stowage::test
