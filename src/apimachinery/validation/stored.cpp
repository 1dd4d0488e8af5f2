#include <fmt/core.h>

#include "apimachinery/validation/rules.h"
#include "base/strings.h"

// Kinds that have no effect on a simulation. Only an API that stores them checks them.
namespace stowage::apimachinery::validation {
namespace {

// Returns the length of the values, as text.
size_t check_config_keys(const FieldValidator& body, std::string_view map) {
  size_t length = 0;
  body.each_value(map, [&](const json::value& value, const schema::FieldPath& at) {
    body.format_at(at, at.name, kConfigKey);
    length += fields::text(value).size();
  });
  return length;
}

void check_config_size(const FieldValidator& body, const schema::FieldPath& at, size_t text_bytes,
                       size_t base64_bytes) {
  if (text_bytes + base64_bytes / 4 * 3 <= size_t{1} << 20) return;
  body.error_at(at, "Too long: may not be more than 1048576 bytes", "");
}

void check_definition_versions(const FieldValidator& spec) {
  int stored = 0;
  UniqueValues names;
  spec.each("versions", [&](const FieldValidator& version) {
    version.format_at(version.path().field("name"), version.text("name"), kServiceName);
    names.add(version, "name");
    const FieldValidator schema = version.child("schema");
    schema.require("openAPIV3Schema", "");
    stored += fields::is_true(version.object(), "storage") ? 1 : 0;
  });
  if (stored == 1) return;
  spec.invalid_at(spec.path().field("versions"), stored, "must have exactly one version marked as storage version", "");
}

}  // namespace

void check_config_map(const FieldValidator& body) {
  if (!body.verbatim()) return;
  const size_t text_bytes = check_config_keys(body, "data");
  check_config_size(body, body.path().key(""), text_bytes, check_config_keys(body, "binaryData"));
  body.each_value("data", [&](const json::value& /*value*/, const schema::FieldPath& at) {
    if (!fields::child(body.object(), "binaryData").contains(at.name)) return;
    body.invalid_at(at, json::value(at.name), "duplicate of key present in binaryData", "");
  });
}

void check_secret(const FieldValidator& body) {
  static constexpr std::pair<std::string_view, std::string_view> kKeysOfType[] = {
      {"kubernetes.io/tls", "tls.crt"},
      {"kubernetes.io/tls", "tls.key"},
      {"kubernetes.io/dockercfg", ".dockercfg"},
      {"kubernetes.io/dockerconfigjson", ".dockerconfigjson"},
      {"kubernetes.io/ssh-auth", "ssh-privatekey"}};
  if (!body.verbatim()) return;
  const FieldValidator data = body.child("data");
  check_config_size(body, data.path(), 0, check_config_keys(body, "data"));
  for (const auto& [type, key] : kKeysOfType) {
    if (body.text("type") == type && !data.has(key)) body.error_at(data.path().key(key), "Required value", "");
  }
}

void check_role(const FieldValidator& body) {
  if (!body.verbatim()) return;
  body.each("rules", [](const FieldValidator& rule) {
    rule.require("verbs", "", "verbs must contain at least one value");
    if (rule.size("nonResourceURLs") > 0) return;
    rule.require("apiGroups", "", "resource rules must supply at least one api group");
    rule.require("resources", "", "resource rules must supply at least one resource");
  });
}

void check_role_binding(const FieldValidator& body) {
  if (!body.verbatim()) return;
  const bool cluster_wide = body.text("kind") == "ClusterRoleBinding";
  const FieldValidator role = body.child("roleRef");
  if (cluster_wide) role.one_of_at(role.path().field("kind"), role.text("kind"), {"ClusterRole"});
  if (!cluster_wide) role.one_of_at(role.path().field("kind"), role.text("kind"), {"Role", "ClusterRole"});
  role.require("name", "");
  body.each("subjects", [&](const FieldValidator& subject) {
    subject.require("name", "");
    subject.one_of_at(subject.path().field("kind"), subject.text("kind"), {"ServiceAccount", "User", "Group"});
    if (cluster_wide && subject.text("kind") == "ServiceAccount") subject.require("namespace", "");
  });
}

void check_definition(const FieldValidator& body) {
  if (!body.verbatim()) return;
  const FieldValidator metadata = body.child("metadata");
  const FieldValidator spec = body.child("spec");
  const FieldValidator names = spec.child("names");
  if (metadata.text("name") != fmt::format("{}.{}", names.text("plural"), spec.text("group"))) {
    metadata.invalid("name", R"(must be spec.names.plural+"."+spec.group)", "");
  }
  if (spec.require("group", "") && !strings::contains(spec.text("group"), '.')) {
    spec.invalid("group", "should be a domain with at least one dot", "");
  }
  spec.require_one_of("scope", {"Cluster", "Namespaced"});
  check_definition_versions(spec);
  for (const std::string_view key : {"plural", "singular"}) names.require_format(key, kServiceName, "");
  for (const std::string_view key : {"kind", "listKind"}) names.require(key, "");
}

}  // namespace stowage::apimachinery::validation
