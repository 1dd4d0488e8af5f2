#include <absl/algorithm/container.h>
#include <arpa/inet.h>
#include <fmt/core.h>

#include "codec/validate/rules.h"

namespace stowage::rules {
namespace {

bool is_ip_address(const std::string& text) {
  in6_addr address{};
  return inet_pton(AF_INET, text.c_str(), &address) == 1 || inet_pton(AF_INET6, text.c_str(), &address) == 1;
}

void check_service_ports(const Subject& spec) {
  UniqueValues names;
  std::vector<std::pair<int64_t, std::string_view>> taken;
  spec.each("ports", [&](const Subject& port) {
    if (spec.size("ports") > 1) port.require("name", "name each port when there are several");
    port.format("name", kDnsLabel);
    names.add(port, "name");
    check_port_reference(port, "port");
    if (port.has("port")) check_port_reference(port, "targetPort");
    port.one_of("protocol", {"SCTP", "TCP", "UDP"});
    if (spec.text("type") == "ClusterIP" && port.integer("nodePort").value_or(0) != 0) {
      port.forbidden("nodePort", "may not be used when `type` is 'ClusterIP'", "remove it, or add type: NodePort");
    }
    const std::pair number(port.integer("port").value_or(0), port.text("protocol"));
    if (absl::c_linear_search(taken, number)) {
      port.error_at(port.path(), fmt::format("Duplicate value: \"{}/{}\"", number.first, number.second),
                    "list each port once for each protocol");
    }
    taken.push_back(number);
  });
}

}  // namespace

void check_service(const Subject& body) {
  if (body.admitted()) return;
  const Subject spec = body.child("spec");
  const std::string_view type = spec.text("type");
  const bool headless = spec.text("clusterIP") == "None";
  spec.one_of("type", {"ClusterIP", "ExternalName", "LoadBalancer", "NodePort"});
  spec.one_of("sessionAffinity", {"ClientIP", "None"});
  check_label_map(spec, "selector");
  if (type == "ExternalName") {
    spec.require("externalName", "name the host that it stands for");
  } else if (!headless && (spec.verbatim() || !spec.has("clusterIPs"))) {
    spec.require("ports", "add a port, or clusterIP: None for a headless Service");
  }
  const FieldPath addresses = spec.path().field("clusterIPs");
  if (const std::string address(spec.text("clusterIP"));
      spec.verbatim() && !headless && !address.empty() && !is_ip_address(address)) {
    spec.invalid_at(addresses.item(0), json::value(address),
                    "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)", "");
  }
  if (headless && (type == "NodePort" || type == "LoadBalancer")) {
    spec.invalid_at(addresses.item(0), "None", fmt::format("may not be set to 'None' for {} services", type),
                    "remove either clusterIP or type");
  }
  check_service_ports(spec);
}

void check_ingress(const Subject& body) {
  if (body.admitted()) return;
  const Subject spec = body.child("spec");
  spec.each("rules", [](const Subject& rule) {
    const Subject http = rule.child("http");
    http.each("paths", [](const Subject& path) {
      if (!path.require("pathType", "add pathType: Prefix", "pathType must be specified")) return;
      path.one_of("pathType", {"Exact", "ImplementationSpecific", "Prefix"});
      if (path.text("pathType") != "ImplementationSpecific" && !path.text("path").starts_with('/')) {
        path.invalid("path", "must be an absolute path", "start it with a slash");
      }
    });
  });
}

}  // namespace stowage::rules
