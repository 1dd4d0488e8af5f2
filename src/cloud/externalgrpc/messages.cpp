#include "cloud/externalgrpc/messages.h"

#include <absl/strings/ascii.h>

#include "base/format.h"
#include "base/random.h"
#include "codec/decode/decode.h"
#include "codec/document.h"
#include "codec/schema/fields.h"
#include "codec/wire/protobuf.h"
#include "codec/wire/protobuf_items.h"

namespace stowage::externalgrpc {
namespace {

using wire::bytes_field;

enum InstanceState : uint8_t { kInstanceCreating = 2, kInstanceDeleting = 3 };

std::string_view bytes_at(std::string_view message, uint64_t number) {
  return wire::item_numbered(message, number).bytes();
}

int size_at(std::string_view message, uint64_t number) {
  const auto size = static_cast<int32_t>(wire::integer_numbered(message, number));
  if (size < 0) wire::refuse_protobuf("a node group's size is negative");
  return size;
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
  for (const std::string_view message : wire::all_numbered(response, 1)) {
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
  for (const std::string_view instance : wire::all_numbered(response, 1)) {
    CloudMachine& machine = machines.emplace_back();
    machine.id = machine.provider_id = bytes_at(instance, 1);
    const std::string_view status = bytes_at(instance, 2);
    const int64_t state = wire::integer_numbered(status, 1);
    const std::string_view error = bytes_at(status, 2);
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
  Document document{wire::decode_protobuf("v1", "Node", message)};
  fields::ensure(document.body, "metadata")["name"] = "template";
  Diagnostics diagnostics;
  if (!normalize(document, diagnostics)) wire::refuse_protobuf(diagnostics.problems().back().str());
  PodSpecs specs;
  Node node = std::get<Node>(decode(document.body, {}, specs));
  if (node.allocatable.empty()) node.allocatable = node.capacity;
  return node;
}

std::string read_group_of_node(std::string_view response) { return std::string(bytes_at(bytes_at(response, 1), 1)); }

std::string group_request(std::string_view id) { return bytes_field(1, id); }

std::string resize_request(std::string_view id, int delta) {
  return wire::integer_field(1, delta) + bytes_field(2, id);
}

std::string node_request(const Node& node) { return bytes_field(1, node_message(node)); }

std::string deletion_request(std::string_view id, std::span<const Node> nodes) {
  std::string request;
  for (const Node& node : nodes) request += node_request(node);
  return request + bytes_field(2, id);
}

// As Cluster Autoscaler makes it, since adapters look for the annotation.
Node stand_in_node(const CloudMachine& machine) {
  const char* reason = machine.state == CloudMachine::State::kFailed ? "create-error" : "unregistered";
  return {.meta = {.name = Symbol(machine.id), .annotations = {{"k8s.io/cluster-autoscaler/fake-node-reason", reason}}},
          .provider_id = machine.provider_id};
}

}  // namespace stowage::externalgrpc
