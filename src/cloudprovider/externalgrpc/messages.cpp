#include "cloudprovider/externalgrpc/messages.h"

#include <absl/strings/ascii.h>

#include <bit>
#include <cmath>

#include "apimachinery/protobuf.h"
#include "apimachinery/protobuf_items.h"
#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "base/random.h"
#include "codec/decode/decode.h"
#include "yamljson/document.h"

namespace stowage::cloudprovider::externalgrpc {
namespace {

using apimachinery::bytes_field;

enum InstanceState : uint8_t { kInstanceCreating = 2, kInstanceDeleting = 3 };

// The fields of NodeGroupAutoscalingOptions.
enum OptionField : uint8_t {
  kUtilizationThreshold = 1,
  kGpuUtilizationThreshold = 2,
  kZeroOrMax = 6,
  kIgnoreDaemonSets = 7
};
// Each time has two: a metav1.Duration until 1.34, and a google.protobuf.Duration from then on.
struct TimeFields {
  uint64_t older;
  uint64_t newer;
};
constexpr TimeFields kUnneededTimeFields{3, 8};
constexpr TimeFields kUnreadyTimeFields{4, 9};
constexpr TimeFields kProvisionTimeFields{5, 10};
constexpr int64_t kMaxProtobufSeconds = 315'576'000'000;

std::string_view bytes_at(std::string_view message, uint64_t number) {
  return apimachinery::item_numbered(message, number).bytes();
}

int size_at(std::string_view message, uint64_t number) {
  const auto size = static_cast<int32_t>(apimachinery::integer_numbered(message, number));
  if (size < 0) apimachinery::refuse_protobuf("a node group's size is negative");
  return size;
}

// An absent one is zero, as in all of proto3.
double share_at(std::string_view message, uint64_t number) {
  const apimachinery::WireItem item = apimachinery::item_numbered(message, number, apimachinery::WireItem::kFixed64);
  item.expect(apimachinery::WireItem::kFixed64);
  uint64_t bits = 0;
  for (size_t i = 0; i < item.content.size(); ++i) bits |= uint64_t{static_cast<uint8_t>(item.content[i])} << (8 * i);
  const auto share = std::bit_cast<double>(bits);
  if (std::isnan(share) || share < 0)
    apimachinery::refuse_protobuf("a utilization threshold is not a number from 0 up");
  return share;
}

std::string share_field(uint8_t number, double share) {
  std::string field(1, static_cast<char>(number << 3 | apimachinery::WireItem::kFixed64));
  for (int shift = 0; shift < 64; shift += 8) field += static_cast<char>(std::bit_cast<uint64_t>(share) >> shift);
  return field;
}

std::optional<Duration> time_at(std::string_view message, TimeFields numbers) {
  int64_t seconds = 0;
  int64_t nanoseconds = 0;
  if (const auto newer = apimachinery::all_numbered(message, numbers.newer); !newer.empty()) {
    seconds = apimachinery::integer_numbered(newer.back(), 1);
    nanoseconds = apimachinery::integer_numbered(newer.back(), 2);
  } else if (const auto older = apimachinery::all_numbered(message, numbers.older); !older.empty()) {
    nanoseconds = apimachinery::integer_numbered(older.back(), 1);
  } else {
    return std::nullopt;
  }
  if (seconds < 0 || nanoseconds < 0 || seconds > kMaxProtobufSeconds)
    apimachinery::refuse_protobuf("a time is out of range");
  return std::chrono::seconds(seconds) + std::chrono::duration_cast<Duration>(std::chrono::nanoseconds(nanoseconds));
}

std::string time_fields(TimeFields numbers, Duration time) {
  const std::chrono::nanoseconds exact = std::min(time, std::chrono::floor<Duration>(std::chrono::nanoseconds::max()));
  return bytes_field(numbers.older, apimachinery::integer_field(1, exact.count())) +
         bytes_field(numbers.newer,
                     apimachinery::integer_field(1, exact / 1s) + apimachinery::integer_field(2, (exact % 1s).count()));
}

// An id may be a URL or an ARN, and a NodePool must be able to have the name.
std::string pool_name_for(std::string_view id) {
  std::string name = absl::AsciiStrToLower(std::string(id.substr(id.rfind('/') + 1)));
  for (char& c : name) c = absl::ascii_isalnum(c) || c == '.' ? c : '-';
  return name;
}

std::string node_message(const Node& node) {
  std::string message = bytes_field(1, node.provider_id) + bytes_field(2, node.meta.name.view());
  const auto add_map = [&](uint64_t number, const Labels& map) {
    for (const Label& entry : map) {
      message += bytes_field(number, bytes_field(1, entry.key.view()) + bytes_field(2, entry.value.view()));
    }
  };
  add_map(3, node.meta.labels);
  add_map(4, node.meta.annotations);
  return message;
}

}  // namespace

CloudGroups read_groups(std::string_view response) {
  std::map<std::string, std::map<std::string, CloudGroup>> by_name;
  for (const std::string_view message : apimachinery::all_numbered(response, 1)) {
    const std::string id(bytes_at(message, 1));
    if (!id.empty()) by_name[pool_name_for(id)][id] = {id, size_at(message, 2), size_at(message, 3)};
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

int read_target(std::string_view response) { return size_at(response, 1); }

std::vector<CloudMachine> read_instances(std::string_view response) {
  std::vector<CloudMachine> machines;
  for (const std::string_view instance : apimachinery::all_numbered(response, 1)) {
    CloudMachine& machine = machines.emplace_back();
    machine.id = machine.provider_id = bytes_at(instance, 1);
    const std::string_view status = bytes_at(instance, 2);
    const int64_t state = apimachinery::integer_numbered(status, 1);
    const std::string_view error = bytes_at(status, 2);
    // Many adapters give no status.
    machine.is_running = state != kInstanceCreating;
    if (state == kInstanceDeleting) machine.state = CloudMachine::State::kLeaving;
    if (state == kInstanceCreating && !bytes_at(error, 1).empty()) {
      machine.state = CloudMachine::State::kFailed;
      machine.failure = fmt::format("{}: {}", bytes_at(error, 1), bytes_at(error, 2));
    }
  }
  return machines;
}

std::optional<Node> read_template(std::string_view response) {
  // nodeBytes, else the older nodeInfo. They are alike on the wire.
  const std::string_view message = bytes_at(response, 2).empty() ? bytes_at(response, 1) : bytes_at(response, 2);
  if (message.empty()) return std::nullopt;
  yamljson::Document document{apimachinery::decode_protobuf("v1", "Node", message)};
  fields::ensure(document.body, "metadata")["name"] = "template";
  Diagnostics diagnostics;
  if (!apimachinery::schema::normalize(document, diagnostics))
    apimachinery::refuse_protobuf(diagnostics.all().back().str());
  codec::PodSpecs specs;
  Node node = std::get<Node>(codec::decode(document.body, {}, specs));
  if (node.allocatable.empty()) node.allocatable = node.capacity;
  return node;
}

// Follows NodeGroup.GetOptions.
NodeGroupOptions read_options(std::string_view response) {
  const std::vector<std::string_view> messages = apimachinery::all_numbered(response, 1);
  if (messages.empty()) return {};
  const std::string_view message = messages.back();
  NodeGroupOptions options{
      .utilization_threshold = share_at(message, kUtilizationThreshold),
      .gpu_utilization_threshold = share_at(message, kGpuUtilizationThreshold),
      .ignore_daemonsets_utilization = apimachinery::integer_numbered(message, kIgnoreDaemonSets) != 0,
      .unneeded_time = time_at(message, kUnneededTimeFields),
      .unready_time = time_at(message, kUnreadyTimeFields),
      .max_node_provision_time = time_at(message, kProvisionTimeFields),
      .zero_or_max_node_scaling = apimachinery::integer_numbered(message, kZeroOrMax) != 0};
  // An adapter that does not fill it in would have every launch withdrawn at once.
  if (options.max_node_provision_time == 0s) options.max_node_provision_time.reset();
  return options;
}

std::string read_group_of_node(std::string_view response) { return std::string(bytes_at(bytes_at(response, 1), 1)); }

std::string group_request(std::string_view id) { return bytes_field(1, id); }

std::string options_request(std::string_view id, const nodepools::AutoscalerOptions& defaults) {
  return bytes_field(1, id) +
         bytes_field(
             2, share_field(kUtilizationThreshold, defaults.utilization_threshold) +
                    share_field(kGpuUtilizationThreshold, defaults.gpu_utilization_threshold) +
                    apimachinery::integer_field(kIgnoreDaemonSets, defaults.ignore_daemonsets_utilization ? 1 : 0) +
                    time_fields(kUnneededTimeFields, defaults.unneeded_time) +
                    time_fields(kUnreadyTimeFields, defaults.unready_time) +
                    time_fields(kProvisionTimeFields, defaults.max_node_provision_time));
}

std::string resize_request(std::string_view id, int delta) {
  return apimachinery::integer_field(1, delta) + bytes_field(2, id);
}

std::string node_request(const Node& node) { return bytes_field(1, node_message(node)); }

std::string deletion_request(std::string_view id, std::span<const Node> nodes) {
  std::string request;
  for (const Node& node : nodes) request += node_request(node);
  return request + bytes_field(2, id);
}

// As Cluster Autoscaler makes it, since adapters look for the annotation.
Node fake_node(const CloudMachine& machine) {
  const char* reason = machine.state == CloudMachine::State::kFailed ? "create-error" : "unregistered";
  return {.meta = {.name = Symbol(machine.id), .annotations = {{"k8s.io/cluster-autoscaler/fake-node-reason", reason}}},
          .provider_id = machine.provider_id};
}

}  // namespace stowage::cloudprovider::externalgrpc
