#pragma once

#include <vector>

#include "codec/decode/config_reader.h"
#include "model/scheduler_profile.h"

namespace stowage::codec {

// Adds a KubeSchedulerConfiguration's profiles, each in place of an earlier one of its name. What kube-scheduler
// refuses is an error, and what is not modelled a warning.
void decode_scheduler_config(const yamljson::Document& document, std::vector<SchedulerProfile>& profiles,
                             Diagnostics& diagnostics);

// The parts of one profile: its `plugins` and its `pluginConfig`.
void decode_plugins(const ConfigField& plugins, SchedulerProfile& profile);
void decode_plugin_config(const ConfigField& configs, SchedulerProfile& profile);
// Whether kube-scheduler has a plugin of this name. If not, warns.
bool check_plugin_name(const ConfigField& name);

}  // namespace stowage::codec
