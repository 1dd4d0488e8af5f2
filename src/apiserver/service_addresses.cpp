#include <absl/container/flat_hash_set.h>

#include "apiserver/registry.h"
#include "apiserver/strategies.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "base/random.h"

namespace stowage::apiserver {
namespace {

constexpr int64_t kFirstNodePort = 30000;
constexpr int64_t kNodePorts = 2768;

class AddressAssignment {
 public:
  AddressAssignment(json::object& service, const json::object* old, Store& store)
      : key_(ObjectKey::of(service)),
        spec_(fields::ensure(service, "spec")),
        old_spec_(old != nullptr ? fields::child(*old, "spec") : json::object()),
        type_(fields::text(spec_, "type")),
        others_(store.cache(key_.kind)),
        luck_(stable_hash(key_.path())) {}

  void assign_cluster_ip() {
    if (type_ == "ExternalName") {
      for (const std::string_view key : {"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"})
        drop_if_as_before(key);
      return;
    }
    for (const std::string_view key : {"clusterIP", "ipFamilies", "ipFamilyPolicy"}) {
      if (const json::value* before = fields::find(old_spec_, key)) fields::fill(spec_, key, *before);
    }
    const json::array* listed = fields::array(spec_, "clusterIPs");
    if (listed != nullptr && !listed->empty())
      fields::fill(spec_, "clusterIP", std::string(fields::text(listed->front())));
    std::string address(fields::text(spec_, "clusterIP"));
    if (address != "None" && (address.empty() || address != fields::text(old_spec_, "clusterIP")))
      address = claim(address);
    spec_["clusterIP"] = address;
    const json::array* all = fields::array(spec_, "clusterIPs");
    if (all == nullptr || all->size() < 2) spec_["clusterIPs"] = json::array(1, json::value(address));
    const bool is_bare = address == "None" && fields::child(spec_, "selector").empty();
    fields::fill(spec_, "ipFamilyPolicy", is_bare ? "RequireDualStack" : "SingleStack");
    json::array families(1, json::value("IPv4"));
    if (is_bare && fields::text(spec_, "ipFamilyPolicy") != "SingleStack") families.emplace_back("IPv6");
    fields::fill(spec_, "ipFamilies", families);
  }

  void assign_node_ports() {
    const bool has_node_ports = type_ == "NodePort" || type_ == "LoadBalancer";
    if (type_ != "LoadBalancer") drop_if_as_before("allocateLoadBalancerNodePorts");
    if (!has_node_ports && !fields::has(spec_, "externalIPs")) drop_if_as_before("externalTrafficPolicy");
    const bool allocates = type_ == "NodePort" || fields::is_true(spec_, "allocateLoadBalancerNodePorts");
    absl::flat_hash_set<int64_t> taken = has_node_ports ? node_ports_of_others() : absl::flat_hash_set<int64_t>();
    int index = 0;
    std::vector<int64_t> own;
    fields::each(spec_, "ports", [&](json::object& port) {
      const int64_t asked = fields::integer(port, "nodePort").value_or(0);
      const int64_t before = earlier_node_port(port);
      if (!has_node_ports && asked == before) port.erase("nodePort");
      if (has_node_ports && asked != 0 && asked != before) check_node_port(asked, index, taken);
      if (has_node_ports && asked == 0 && before != 0) port["nodePort"] = before;
      own.push_back(asked != 0 ? asked : before);
      ++index;
    });
    taken.insert(own.begin(), own.end());
    fields::each(spec_, "ports", [&](json::object& port) {
      if (has_node_ports && allocates && !fields::has(port, "nodePort")) port["nodePort"] = free_node_port(taken);
    });
  }

 private:
  void drop_if_as_before(std::string_view key) {
    const json::value* before = fields::find(old_spec_, key);
    const json::value* now = fields::find(spec_, key);
    if (before != nullptr && now != nullptr && *before == *now && type_ != fields::text(old_spec_, "type"))
      spec_.erase(key);
  }

  [[noreturn]] void refuse(std::string field, std::string message) const {
    throw invalid(builtin_resource("v1", "Service"), key_.name,
                  {{"FieldValueInvalid", std::move(field), std::move(message)}});
  }

  // The cluster IP is a Service's first selectable field.
  std::string claim(const std::string& asked) const {
    absl::flat_hash_set<std::string_view> taken;
    for (const auto& other : others_.entries) {
      if (other.second->key != key_) taken.insert(other.second->field_values.c_str());
    }
    if (!asked.empty() && !taken.contains(asked)) return asked;
    if (!asked.empty()) {
      refuse(
          "spec.clusterIPs",
          fmt::format(R"(Invalid value: ["{0}"]: failed to allocate IP {0}: provided IP is already allocated)", asked));
    }
    // The lowest addresses are left for those who ask for one.
    constexpr uint64_t kAddresses = 65536 - 257;
    for (uint64_t i = 0; i < kAddresses; ++i) {
      const uint64_t offset = 256 + (luck_ % kAddresses + i) % kAddresses;
      if (std::string address = fmt::format("10.96.{}.{}", offset / 256, offset % 256); !taken.contains(address))
        return address;
    }
    throw StatusError(500, "InternalError", "Internal error occurred: failed to allocate a serviceIP: range is full");
  }

  int64_t earlier_node_port(const json::object& port) const {
    int64_t found = 0;
    fields::each(old_spec_, "ports", [&](const json::object& before) {
      if (fields::text(before, "name") == fields::text(port, "name"))
        found = fields::integer(before, "nodePort").value_or(0);
    });
    return found;
  }

  absl::flat_hash_set<int64_t> node_ports_of_others() const {
    absl::flat_hash_set<int64_t> taken;
    for (const auto& other : others_.entries) {
      if (other.second->key == key_ || other.second->text.find(R"("nodePort":)") == std::string::npos) continue;
      const json::object body = other.second->parse();
      fields::each(fields::child(body, "spec"), "ports",
                   [&](const json::object& port) { taken.insert(fields::integer(port, "nodePort").value_or(0)); });
    }
    return taken;
  }

  void check_node_port(int64_t port, int index, const absl::flat_hash_set<int64_t>& taken) const {
    const bool is_in_range = port >= kFirstNodePort && port < kFirstNodePort + kNodePorts;
    if (is_in_range && !taken.contains(port)) return;
    refuse(fmt::format("spec.ports[{}].nodePort", index),
           fmt::format(
               "Invalid value: {}: provided port is {}", port,
               is_in_range ? "already allocated" : "not in the valid range. The range of valid ports is 30000-32767"));
  }

  int64_t free_node_port(absl::flat_hash_set<int64_t>& taken) const {
    for (int64_t i = 0; i < kNodePorts; ++i) {
      const int64_t port = kFirstNodePort + (static_cast<int64_t>(luck_ % kNodePorts) + i) % kNodePorts;
      if (taken.insert(port).second) return port;
    }
    throw StatusError(500, "InternalError", "Internal error occurred: failed to allocate a nodePort: range is full");
  }

  ObjectKey key_;
  json::object& spec_;
  const json::object old_spec_;
  std::string type_;
  const WatchCache& others_;
  uint64_t luck_;
};

}  // namespace

void assign_addresses(json::object& service, const json::object* old, Store& store) {
  AddressAssignment assignment(service, old, store);
  assignment.assign_cluster_ip();
  assignment.assign_node_ports();
}

}  // namespace stowage::apiserver
