#pragma once

#include "base/random.h"
#include "model/scheduler_profile.h"
#include "support/builders.h"

// Small random objects that between them use every scheduling rule, drawn from few values so that they collide.
namespace stowage::test {

Node random_node(Random& random, std::string_view name);
PodTemplate random_template(Random& random);
// Gives the template a claim of its own, which waits for a node or is bound to a zone's or a node's volume.
void add_random_claim(Cluster& cluster, Random& random, PodTemplate& pod);
// Gives some nodes slices, and perhaps adds one that several nodes reach.
void add_random_devices(Cluster& cluster, Random& random);
// Gives the template a claim for those devices: one from a template, or one that its pods share.
void add_random_device_claim(Cluster& cluster, Random& random, PodTemplate& pod);
// Changes one thing: a node, its volume limit, a budget, a Service, or a pod.
void disturb_at_random(Cluster& cluster, Random& random);
// Changes one thing of storage, mostly for the better: a volume, a claim, a CSINode or a VolumeAttachment.
void disturb_storage_at_random(Cluster& cluster, Random& random);
// Profiles named "default-scheduler", "packing", "curve" and "custom", which random_template chooses among.
SchedulerProfiles varied_profiles();

}  // namespace stowage::test
