#pragma once

#include <span>

#include "cloudprovider/cloud_client.h"
#include "nodepools/options.h"

// The messages of externalgrpc.proto. Reading throws an apimachinery::StatusError for one that is malformed.
namespace stowage::cloudprovider::externalgrpc {

// The groups have only their ids and limits.
CloudGroups read_groups(std::string_view response);
int read_target(std::string_view response);
std::vector<CloudMachine> read_instances(std::string_view response);
std::optional<Node> read_template(std::string_view response);
NodeGroupOptions read_options(std::string_view response);
// Empty for none.
std::string read_group_of_node(std::string_view response);

std::string group_request(const std::string& id);
// With the flags as the defaults, which an adapter gives back where the group has no setting of its own.
std::string options_request(const std::string& id, const nodepools::AutoscalerOptions& defaults);
std::string resize_request(const std::string& id, int delta);
std::string node_request(const Node& node);
std::string deletion_request(const std::string& id, std::span<const Node> nodes);

// A Node that stands for a machine that has none.
Node fake_node(const CloudMachine& machine);

}  // namespace stowage::cloudprovider::externalgrpc
