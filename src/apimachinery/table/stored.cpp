#include <fmt/format.h>

#include "apimachinery/table/columns.h"

// The kinds that are only stored.
namespace stowage::apimachinery::table {
namespace {

// "a,b,c + 2 more..."
std::string first_three(std::vector<std::string> items, std::string_view otherwise) {
  constexpr size_t kMaxShown = 3;
  if (items.size() <= kMaxShown) return joined(items, otherwise);
  const size_t more = items.size() - kMaxShown;
  items.resize(kMaxShown);
  return fmt::format("{} + {} more...", joined(items), more);
}

std::vector<std::string> balancer_addresses(const PrintedObject& row) {
  std::vector<std::string> addresses;
  fields::each(fields::child(row.status, "loadBalancer"), "ingress", [&](const json::object& point) {
    addresses.push_back(text_or(fields::text(point, "ip"), fields::text(point, "hostname")));
  });
  return addresses;
}

std::string service_external_address(const PrintedObject& service) {
  const std::string_view type = service.text("spec.type");
  if (type == "ExternalName") return std::string(service.text("spec.externalName"));
  std::vector<std::string> addresses = balancer_addresses(service);
  for (std::string& address : listed(service.at("spec.externalIPs"))) addresses.push_back(std::move(address));
  return joined(addresses, type == "LoadBalancer" ? "<pending>" : kNone);
}

std::string service_ports(const PrintedObject& service) {
  std::vector<std::string> ports;
  fields::each(service.spec, "ports", [&](const json::object& port) {
    const int64_t on_nodes = fields::integer(port, "nodePort").value_or(0);
    ports.push_back(fmt::format("{}{}/{}", fields::integer(port, "port").value_or(0),
                                on_nodes > 0 ? fmt::format(":{}", on_nodes) : "", fields::text(port, "protocol")));
  });
  return joined(ports, kNone);
}

std::string endpoint_addresses(const PrintedObject& row) {
  std::vector<std::string> all;
  fields::each(row.object, "subsets", [&](const json::object& subset) {
    const std::vector<std::string> addresses = listed(fields::find(subset, "addresses"), "ip");
    const std::vector<std::string> ports = listed(fields::find(subset, "ports"), "port");
    if (ports.empty()) all.insert(all.end(), addresses.begin(), addresses.end());
    for (const std::string& port : ports) {
      for (const std::string& address : addresses) all.push_back(fmt::format("{}:{}", address, port));
    }
  });
  return first_three(std::move(all), kNone);
}

std::string slice_addresses(const PrintedObject& row) {
  std::vector<std::string> all;
  fields::each(row.object, "endpoints", [&](const json::object& endpoint) {
    for (std::string& address : listed(fields::find(endpoint, "addresses"))) all.push_back(std::move(address));
  });
  return first_three(std::move(all), kUnset);
}

Columns network_columns(std::string_view kind) {
  if (kind == "Service") {
    return {name_column(),
            plain("Type", "spec.type"),
            plain("Cluster-IP", "spec.clusterIP", kNone),
            computed("External-IP", service_external_address),
            computed("Port(s)", service_ports),
            age_column(),
            wide(selector("Selector", "spec.selector"))};
  }
  if (kind == "Endpoints") return {name_column(), computed("Endpoints", endpoint_addresses), age_column()};
  if (kind == "EndpointSlice") {
    return {name_column(), plain("AddressType", "addressType"),
            computed("Ports",
                     [](const PrintedObject& row) { return first_three(listed(row.at("ports"), "port"), kUnset); }),
            computed("Endpoints", slice_addresses), age_column()};
  }
  if (kind == "Ingress") {
    return {name_column(),
            plain("Class", "spec.ingressClassName", kNone),
            computed("Hosts",
                     [](const PrintedObject& row) { return first_three(listed(row.at("spec.rules"), "host"), "*"); }),
            computed("Address", [](const PrintedObject& row) { return joined(balancer_addresses(row)); }),
            computed(
                "Ports",
                [](const PrintedObject& row) { return std::string(row.at("spec.tls") != nullptr ? "80, 443" : "80"); }),
            age_column()};
  }
  if (kind == "IngressClass") {
    return {name_column(), plain("Controller", "spec.controller"), plain("Parameters", "spec.parameters.name", kNone),
            age_column()};
  }
  if (kind == "NetworkPolicy") return {name_column(), selector("Pod-Selector", "spec.podSelector"), age_column()};
  return {};
}

CellColumn bound_subjects(const char* name, std::string_view kind) {
  return wide({{name}, [kind](const PrintedObject& row) {
                 std::vector<std::string> names;
                 fields::each(row.object, "subjects", [&](const json::object& subject) {
                   if (fields::text(subject, "kind") != kind) return;
                   const std::string prefix =
                       kind == "ServiceAccount" ? fmt::format("{}/", fields::text(subject, "namespace")) : "";
                   names.push_back(prefix + std::string(fields::text(subject, "name")));
                 });
                 return json::value(fmt::format("{}", fmt::join(names, ", ")));
               }});
}

std::string bound_role(const PrintedObject& row) {
  return fmt::format("{}/{}", row.text("roleRef.kind"), row.text("roleRef.name"));
}

json::value config_map_entries(const PrintedObject& row) {
  return std::ssize(fields::child(row.object, "data")) + std::ssize(fields::child(row.object, "binaryData"));
}

}  // namespace

Columns stored_columns(std::string_view kind) {
  if (kind == "ConfigMap") return {name_column(), {{"Data", "integer"}, config_map_entries}, age_column()};
  if (kind == "Secret") return {name_column(), plain("Type", "type"), size("Data", "data"), age_column()};
  if (kind == "ServiceAccount") return {name_column(), size("Secrets", "secrets"), age_column()};
  if (kind == "Lease") return {name_column(), plain("Holder", "spec.holderIdentity"), age_column()};
  if (kind.ends_with("WebhookConfiguration")) return {name_column(), size("Webhooks", "webhooks"), age_column()};
  if (kind.ends_with("RoleBinding")) {
    return {name_column(),
            computed("Role", bound_role),
            age_column(),
            bound_subjects("Users", "User"),
            bound_subjects("Groups", "Group"),
            bound_subjects("ServiceAccounts", "ServiceAccount")};
  }
  return network_columns(kind);
}

}  // namespace stowage::apimachinery::table
