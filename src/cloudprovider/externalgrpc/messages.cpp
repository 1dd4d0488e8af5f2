#include "cloudprovider/externalgrpc/messages.h"

#include <absl/strings/ascii.h>

#include <cmath>

#include "apimachinery/protobuf.h"
#include "apimachinery/protobuf_items.h"
#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "base/random.h"
#include "cloudprovider/externalgrpc/externalgrpc.pb.h"
#include "codec/decode/decode.h"
#include "yamljson/document.h"

namespace stowage::cloudprovider::externalgrpc {
namespace {

using apimachinery::refuse_protobuf;

constexpr int64_t kMaxProtobufSeconds = 315'576'000'000;

template <class Message>
Message parse_message(std::string_view bytes) {
  Message message;
  if (!message.ParseFromString(std::string(bytes))) refuse_protobuf("cannot parse invalid wire-format data");
  return message;
}

int checked_size(int size) {
  if (size < 0) refuse_protobuf("a node group's size is negative");
  return size;
}

double checked_threshold(double share) {
  if (std::isnan(share) || share < 0) refuse_protobuf("a utilization threshold is not a number from 0 up");
  return share;
}

// Each time has two fields, of which the newer counts.
std::optional<Duration> read_time(bool has_newer, const pb::ProtobufDuration& newer, bool has_older,
                                  const pb::MetaV1Duration& older) {
  if (!has_newer && !has_older) return std::nullopt;
  const int64_t nanoseconds = has_newer ? newer.nanos() : older.nanoseconds();
  if (newer.seconds() < 0 || nanoseconds < 0 || newer.seconds() > kMaxProtobufSeconds) {
    refuse_protobuf("a time is out of range");
  }
  return std::chrono::seconds(newer.seconds()) + std::chrono::floor<Duration>(std::chrono::nanoseconds(nanoseconds));
}

void write_time(Duration time, pb::ProtobufDuration* newer, pb::MetaV1Duration* older) {
  const std::chrono::nanoseconds exact = std::min(time, std::chrono::floor<Duration>(std::chrono::nanoseconds::max()));
  newer->set_seconds(exact / 1s);
  newer->set_nanos(static_cast<int32_t>((exact % 1s).count()));
  older->set_nanoseconds(exact.count());
}

// An id may be a URL or an ARN, and a NodePool must be able to have the name.
std::string pool_name_for(std::string_view id) {
  std::string name = absl::AsciiStrToLower(std::string(id.substr(id.rfind('/') + 1)));
  for (char& c : name) c = absl::ascii_isalnum(c) || c == '.' ? c : '-';
  return name;
}

void write_node(const Node& node, pb::ExternalGrpcNode* message) {
  message->set_provider_id(node.provider_id);
  message->set_name(node.meta.name.str());
  for (const Label& entry : node.meta.labels) (*message->mutable_labels())[entry.key.str()] = entry.value.str();
  for (const Label& entry : node.meta.annotations)
    (*message->mutable_annotations())[entry.key.str()] = entry.value.str();
}

}  // namespace

CloudGroups read_groups(std::string_view response) {
  std::map<std::string, std::map<std::string, CloudGroup>> by_name;
  const auto message = parse_message<pb::NodeGroupsResponse>(response);
  for (const pb::NodeGroup& group : message.node_groups()) {
    const std::string& id = group.id();
    if (!id.empty())
      by_name[pool_name_for(id)][id] = {id, checked_size(group.min_size()), checked_size(group.max_size())};
  }
  CloudGroups groups;
  for (const auto& [name, namesakes] : by_name) {
    for (const auto& [id, group] : namesakes) {
      const bool is_own = namesakes.size() == 1 && !name.empty();
      groups[Symbol(is_own ? name : fmt::format("{}-{:08x}", name.empty() ? "group" : name, stable_hash(id) >> 32))] =
          group;
    }
  }
  return groups;
}

int read_target(std::string_view response) {
  return checked_size(parse_message<pb::NodeGroupTargetSizeResponse>(response).target_size());
}

std::vector<CloudMachine> read_instances(std::string_view response) {
  std::vector<CloudMachine> machines;
  const auto message = parse_message<pb::NodeGroupNodesResponse>(response);
  for (const pb::Instance& instance : message.instances()) {
    CloudMachine& machine = machines.emplace_back();
    machine.id = machine.provider_id = instance.id();
    const pb::InstanceStatus& status = instance.status();
    // Many adapters give no status.
    machine.is_running = status.instance_state() != pb::InstanceStatus::CREATING;
    if (status.instance_state() == pb::InstanceStatus::DELETING) machine.state = CloudMachine::State::kLeaving;
    if (!machine.is_running && !status.error_info().error_code().empty()) {
      machine.state = CloudMachine::State::kFailed;
      machine.failure = fmt::format("{}: {}", status.error_info().error_code(), status.error_info().error_message());
    }
  }
  return machines;
}

std::optional<Node> read_template(std::string_view response) {
  const auto given = parse_message<pb::NodeGroupTemplateNodeInfoResponse>(response);
  const std::string& message = given.node_bytes().empty() ? given.node_info() : given.node_bytes();
  if (message.empty()) return std::nullopt;
  yamljson::Document document{apimachinery::decode_protobuf("v1", "Node", message)};
  fields::ensure(document.body, "metadata")["name"] = "template";
  Diagnostics diagnostics;
  if (!apimachinery::schema::normalize(document, diagnostics)) refuse_protobuf(diagnostics.all().back().str());
  codec::PodSpecs specs;
  Node node = std::get<Node>(codec::decode(document.body, {}, specs));
  if (node.allocatable.empty()) node.allocatable = node.capacity;
  return node;
}

// Follows NodeGroup.GetOptions.
NodeGroupOptions read_options(std::string_view response) {
  const auto message = parse_message<pb::NodeGroupAutoscalingOptionsResponse>(response);
  if (!message.has_options()) return {};
  const pb::NodeGroupAutoscalingOptions& given = message.options();
  NodeGroupOptions options{
      .utilization_threshold = checked_threshold(given.scale_down_utilization_threshold()),
      .gpu_utilization_threshold = checked_threshold(given.scale_down_gpu_utilization_threshold()),
      .ignore_daemonsets_utilization = given.ignore_daemon_sets_utilization(),
      .unneeded_time = read_time(given.has_scale_down_unneeded_duration(), given.scale_down_unneeded_duration(),
                                 given.has_scale_down_unneeded_time(), given.scale_down_unneeded_time()),
      .unready_time = read_time(given.has_scale_down_unready_duration(), given.scale_down_unready_duration(),
                                given.has_scale_down_unready_time(), given.scale_down_unready_time()),
      .max_node_provision_time = read_time(given.has_max_node_provision_duration(), given.max_node_provision_duration(),
                                           given.has_max_node_provision_time(), given.max_node_provision_time()),
      .zero_or_max_node_scaling = given.zero_or_max_node_scaling()};
  // An adapter that does not fill it in would have every launch withdrawn at once.
  if (options.max_node_provision_time == 0s) options.max_node_provision_time.reset();
  return options;
}

std::string read_group_of_node(std::string_view response) {
  return parse_message<pb::NodeGroupForNodeResponse>(response).node_group().id();
}

std::string group_request(const std::string& id) {
  pb::NodeGroupRequest request;
  request.set_id(id);
  return request.SerializeAsString();
}

std::string options_request(const std::string& id, const nodepools::AutoscalerOptions& defaults) {
  pb::NodeGroupAutoscalingOptionsRequest request;
  request.set_id(id);
  pb::NodeGroupAutoscalingOptions& sent = *request.mutable_defaults();
  sent.set_scale_down_utilization_threshold(defaults.utilization_threshold);
  sent.set_scale_down_gpu_utilization_threshold(defaults.gpu_utilization_threshold);
  sent.set_ignore_daemon_sets_utilization(defaults.ignore_daemonsets_utilization);
  write_time(defaults.unneeded_time, sent.mutable_scale_down_unneeded_duration(),
             sent.mutable_scale_down_unneeded_time());
  write_time(defaults.unready_time, sent.mutable_scale_down_unready_duration(), sent.mutable_scale_down_unready_time());
  write_time(defaults.max_node_provision_time, sent.mutable_max_node_provision_duration(),
             sent.mutable_max_node_provision_time());
  return request.SerializeAsString();
}

std::string resize_request(const std::string& id, int delta) {
  pb::NodeGroupResizeRequest request;
  request.set_id(id);
  request.set_delta(delta);
  return request.SerializeAsString();
}

std::string node_request(const Node& node) {
  pb::NodeGroupForNodeRequest request;
  write_node(node, request.mutable_node());
  return request.SerializeAsString();
}

std::string deletion_request(const std::string& id, std::span<const Node> nodes) {
  pb::NodeGroupDeleteNodesRequest request;
  request.set_id(id);
  for (const Node& node : nodes) write_node(node, request.add_nodes());
  return request.SerializeAsString();
}

// As Cluster Autoscaler makes it, since adapters look for the annotation.
Node fake_node(const CloudMachine& machine) {
  const char* reason = machine.state == CloudMachine::State::kFailed ? "create-error" : "unregistered";
  return {.meta = {.name = Symbol(machine.id), .annotations = {{"k8s.io/cluster-autoscaler/fake-node-reason", reason}}},
          .provider_id = machine.provider_id};
}

}  // namespace stowage::cloudprovider::externalgrpc
