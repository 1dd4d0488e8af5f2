#pragma once

#include <string>
#include <vector>

#include "planner/plan.h"
#include "printers/text.h"
#include "yamljson/list_writer.h"

namespace stowage::printers {

std::string plan_text(const planner::Plan& plan, const Screen& screen);
// A List of NodePools, with the figures under `plan`.
std::string plan_list(const planner::Plan& plan, yamljson::ListFormat format);
// A ClusterConfig for `eksctl create nodegroup`.
std::string eksctl_config(const planner::Plan& plan, const std::string& cluster);
// The words of one command for each pool.
std::vector<std::vector<std::string>> gcloud_commands(const planner::Plan& plan, const std::string& cluster);

// A pool's limits over all its zones.
struct PoolLimits {
  int min = 0;
  int max = 0;
};
PoolLimits limits_of(const PoolSpec& spec);

}  // namespace stowage::printers
