#pragma once

#include <vector>

#include "model/scheduler_profile.h"
#include "yamljson/document.h"

namespace stowage::codec {

// Adds a KubeSchedulerConfiguration's profiles, each in place of an earlier one of its name. What kube-scheduler
// refuses is an error, and what is not modelled a warning.
void decode_scheduler_config(const yamljson::Document& document, std::vector<SchedulerProfile>& profiles,
                             Diagnostics& diagnostics);

}  // namespace stowage::codec
