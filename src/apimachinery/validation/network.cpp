#include <arpa/inet.h>
#include <fmt/core.h>

#include <set>

#include "apimachinery/validation/rules.h"

namespace stowage::apimachinery::validation {
namespace {

bool is_ip_address(const std::string& text) {
  in6_addr address{};
  return inet_pton(AF_INET, text.c_str(), &address) == 1 || inet_pton(AF_INET6, text.c_str(), &address) == 1;
}

// These fields have no effect on a simulation, so only the API server checks them.
void check_service_routing(const FieldValidator& spec) {
  const std::string_view type = spec.text("type");
  spec.one_of("sessionAffinity", {"ClientIP", "None"});
  if (type == "ExternalName") spec.require("externalName", "");
  const std::string address(spec.text("clusterIP"));
  const schema::FieldPath addresses = spec.path().field("clusterIPs");
  if (address == "None" && (type == "NodePort" || type == "LoadBalancer")) {
    spec.invalid_at(addresses.item(0), "None", fmt::format("may not be set to 'None' for {} services", type), "");
  } else if (address != "None" && !address.empty() && !is_ip_address(address)) {
    spec.invalid_at(addresses.item(0), json::value(address),
                    "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)", "");
  }
  std::set<std::string> taken;
  spec.each("ports", [&](const FieldValidator& port) {
    if (type == "ClusterIP" && port.integer("nodePort").value_or(0) != 0) {
      port.forbidden("nodePort", "may not be used when `type` is 'ClusterIP'", "");
    }
    const std::string number = fmt::format("{}/{}", port.integer("port").value_or(0), port.text("protocol"));
    if (!taken.insert(number).second) port.error_at(port.path(), fmt::format("Duplicate value: \"{}\"", number), "");
  });
}

}  // namespace

void check_service(const FieldValidator& body) {
  if (body.admitted()) return;
  const FieldValidator spec = body.child("spec");
  spec.one_of("type", {"ClusterIP", "ExternalName", "LoadBalancer", "NodePort"});
  check_label_map(spec, "selector");
  if (spec.text("type") != "ExternalName" && spec.text("clusterIP") != "None" &&
      (spec.verbatim() || !spec.has("clusterIPs"))) {
    spec.require("ports", "add a port, or clusterIP: None for a headless Service");
  }
  UniqueValues names;
  spec.each("ports", [&](const FieldValidator& port) {
    if (spec.size("ports") > 1) port.require("name", "name each port when there are several");
    port.format("name", kDnsLabel);
    names.add(port, "name");
    check_port_reference(port, "port");
    if (port.has("port")) check_port_reference(port, "targetPort");
    port.one_of("protocol", {"SCTP", "TCP", "UDP"});
  });
  if (spec.verbatim()) check_service_routing(spec);
}

void check_ingress(const FieldValidator& body) {
  if (!body.verbatim()) return;
  const FieldValidator spec = body.child("spec");
  spec.each("rules", [](const FieldValidator& rule) {
    const FieldValidator http = rule.child("http");
    http.each("paths", [](const FieldValidator& path) {
      if (!path.require("pathType", "", "pathType must be specified")) return;
      path.one_of("pathType", {"Exact", "ImplementationSpecific", "Prefix"});
      if (path.text("pathType") != "ImplementationSpecific" && !path.text("path").starts_with('/')) {
        path.invalid("path", "must be an absolute path", "");
      }
    });
  });
}

}  // namespace stowage::apimachinery::validation
