#pragma once

#include <string>
#include <vector>

#include "codec/output.h"
#include "plan/plan.h"
#include "report/screen.h"

namespace stowage::plan {

// For people.
std::string plan_text(const Plan& plan, const Screen& screen);
// A List of NodePools, with the figures under `plan`.
std::string plan_list(const Plan& plan, ListFormat format);
// A ClusterConfig for `eksctl create nodegroup`.
std::string eksctl_config(const Plan& plan, const std::string& cluster);
// The words of one command for each pool.
std::vector<std::vector<std::string>> gcloud_commands(const Plan& plan, const std::string& cluster);

// A pool's limits over all its zones.
struct Limits {
  int least = 0;
  int most = 0;
};
Limits limits_of(const PoolSpec& spec);

}  // namespace stowage::plan
