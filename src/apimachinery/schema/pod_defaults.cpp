#include "apimachinery/schema/pod_defaults.h"

#include <absl/algorithm/container.h>

#include "apimachinery/schema/scalars.h"
#include "apimachinery/schema/types.h"
#include "base/json_fields.h"

namespace stowage::apimachinery::schema {
namespace {

namespace json = boost::json;
using fields::fill;

constexpr int kDefaultFileMode = 0644;

bool is_omitted_when_empty(std::string_view key, const json::value& value) {
  static constexpr std::string_view kKeptStrings[] = {"storageClassName", "type", "apiGroup", "service", "topologyKey"};
  static constexpr std::string_view kFlags[] = {"hostNetwork", "hostPID",   "hostIPC", "readOnly",
                                                "stdin",       "stdinOnce", "tty"};
  static constexpr std::string_view kMaps[] = {"nodeSelector", "matchLabels", "limits",   "requests",
                                               "labels",       "annotations", "overhead", "volumeAttributes"};
  switch (value.kind()) {
    case json::kind::string:
      return value.get_string().empty() && !absl::c_linear_search(kKeptStrings, key);
    case json::kind::bool_:
      return !value.get_bool() && absl::c_linear_search(kFlags, key);
    case json::kind::int64:
      return value.get_int64() == 0 && (key == "initialDelaySeconds" || key == "hostPort" || key == "partition");
    case json::kind::array:
      return value.get_array().empty();
    case json::kind::object:
      return value.get_object().empty() && absl::c_linear_search(kMaps, key);
    default:
      return false;
  }
}

void drop_empty_values(json::object& object, const Type& type) {
  for (auto* member = object.begin(); member != object.end();) {
    json::value& value = member->value();
    const bool omitted = is_omitted_when_empty(member->key(), value);
    const Field* field = omitted || value.is_structured() ? type.find(member->key()) : nullptr;
    if (field != nullptr && omitted && !field->required) {
      member = object.stable_erase(member);
      continue;
    }
    if (field != nullptr && field->type != nullptr) {
      if (value.is_object()) drop_empty_values(value.get_object(), *field->type);
      fields::each(object, member->key(), [&](json::object& item) { drop_empty_values(item, *field->type); });
    }
    ++member;
  }
}

std::string_view default_pull_policy(std::string_view image) {
  const size_t digest = image.find('@');
  const std::string_view named = image.substr(0, digest);
  const size_t colon = named.find(':', named.rfind('/') + 1);
  const bool latest = colon != std::string_view::npos ? named.substr(colon) == ":latest"
                                                      : digest == std::string_view::npos && !image.empty();
  return latest ? "Always" : "IfNotPresent";
}

void default_requirements(json::object* resources) {
  if (resources == nullptr) return;
  canonicalize_resources(fields::object(*resources, "limits"));
  canonicalize_resources(fields::object(*resources, "requests"));
}

void default_handler(json::object& handler) {
  if (json::object* http = fields::object(handler, "httpGet")) {
    fill(*http, "path", "/");
    fill(*http, "scheme", "HTTP");
  }
  if (json::object* grpc = fields::object(handler, "grpc")) fill(*grpc, "service", "");
}

void default_probe(json::object& probe) {
  fill_if_zero(probe, "timeoutSeconds", 1);
  fill_if_zero(probe, "periodSeconds", 10);
  fill_if_zero(probe, "successThreshold", 1);
  fill_if_zero(probe, "failureThreshold", 3);
  default_handler(probe);
}

void default_downward_source(json::object& source) {
  if (json::object* reference = fields::object(source, "fieldRef")) fill(*reference, "apiVersion", "v1");
  if (json::object* reference = fields::object(source, "resourceFieldRef")) {
    fill(*reference, "divisor", "0");
    canonicalize_quantity((*reference)["divisor"]);
  }
  if (json::object* reference = fields::object(source, "fileKeyRef")) fill(*reference, "optional", false);
}

void default_container(json::object& container) {
  container.reserve(container.size() + (fields::has(container, "terminationMessagePath") ? 0 : 4));
  fill(container, "imagePullPolicy", default_pull_policy(fields::text(container, "image")));
  fill(container, "terminationMessagePath", "/dev/termination-log");
  fill(container, "terminationMessagePolicy", "File");
  default_requirements(&fields::ensure(container, "resources"));
  fields::each(container, "ports", [](json::object& port) { fill(port, "protocol", "TCP"); });
  fields::each(container, "env", [](json::object& variable) {
    if (json::object* source = fields::object(variable, "valueFrom")) default_downward_source(*source);
  });
  for (const std::string_view name : {"livenessProbe", "readinessProbe", "startupProbe"}) {
    if (json::object* probe = fields::object(container, name)) default_probe(*probe);
  }
  for (const std::string_view name : {"postStart", "preStop"}) {
    if (json::object* handler = fields::object(container, "lifecycle", name)) default_handler(*handler);
  }
}

void default_projection(json::object& projection) {
  if (json::object* token = fields::object(projection, "serviceAccountToken")) fill(*token, "expirationSeconds", 3600);
  if (json::object* api = fields::object(projection, "downwardAPI")) {
    fields::each(*api, "items", default_downward_source);
  }
}

void default_pod_volume(json::object& volume) {
  if (volume.size() == 1 && volume.contains("name")) volume["emptyDir"].emplace_object();
  for (json::key_value_pair& member : volume) {
    json::object* source = member.value().if_object();
    if (source == nullptr) continue;
    const std::string_view name = member.key();
    if (name == "secret" || name == "configMap" || name == "downwardAPI" || name == "projected") {
      fill(*source, "defaultMode", kDefaultFileMode);
      fields::each(*source, "items", default_downward_source);
      fields::each(*source, "sources", default_projection);
    } else if (name == "emptyDir") {
      if (json::value* limit = fields::find(*source, "sizeLimit")) canonicalize_quantity(*limit);
    } else if (json::object* claim = fields::object(*source, "volumeClaimTemplate")) {
      fields::ensure(*claim, "metadata");
      default_claim_spec(fields::ensure(*claim, "spec"));
    }
  }
  default_volume_source(volume);
}

}  // namespace

void fill_if_zero(json::object& parent, std::string_view key, int value) {
  if (fields::integer(parent, key).value_or(0) == 0) parent[key] = value;
}

void default_volume_source(json::object& holder) {
  if (json::object* host = fields::object(holder, "hostPath")) fill(*host, "type", "");
  if (json::object* iscsi = fields::object(holder, "iscsi")) fill(*iscsi, "iscsiInterface", "default");
  if (json::object* rbd = fields::object(holder, "rbd")) {
    fill(*rbd, "pool", "rbd");
    fill(*rbd, "user", "admin");
    fill(*rbd, "keyring", "/etc/ceph/keyring");
  }
  if (json::object* disk = fields::object(holder, "azureDisk")) {
    fill(*disk, "cachingMode", "ReadWrite");
    fill(*disk, "kind", "Shared");
    fill(*disk, "fsType", "ext4");
    fill(*disk, "readOnly", false);
  }
}

void default_pod_spec(json::object& spec) {
  static const Type& type = type_named("PodSpec");
  drop_empty_values(spec, type);
  spec.reserve(spec.size() + (fields::has(spec, "dnsPolicy") ? 0 : 5));
  fill(spec, "dnsPolicy", "ClusterFirst");
  fill(spec, "restartPolicy", "Always");
  fill(spec, "schedulerName", "default-scheduler");
  fill(spec, "terminationGracePeriodSeconds", 30);
  fields::ensure(spec, "securityContext");
  // serviceAccount is the field's old name, and is kept in step.
  std::string_view account = fields::text(spec, "serviceAccountName");
  if (account.empty()) account = fields::text(spec, "serviceAccount");
  if (account != fields::text(spec, "serviceAccount") || account != fields::text(spec, "serviceAccountName")) {
    const std::string name(account);
    spec["serviceAccountName"] = name;
    spec["serviceAccount"] = name;
  }
  for (const std::string_view list : {"initContainers", "containers", "ephemeralContainers"}) {
    fields::each(spec, list, default_container);
  }
  fields::each(spec, "volumes", default_pod_volume);
  default_requirements(fields::object(spec, "resources"));
  canonicalize_resources(fields::object(spec, "overhead"));
}

void default_pod_template(json::object& parent) {
  static const Type& metadata_type = type_named("ObjectMeta");
  json::object* pod = fields::object(parent, "template");
  if (pod == nullptr) return;
  drop_empty_values(fields::ensure(*pod, "metadata"), metadata_type);
  default_pod_spec(fields::ensure(*pod, "spec"));
}

void default_claim_spec(json::object& spec) {
  fill(spec, "volumeMode", "Filesystem");
  default_requirements(&fields::ensure(spec, "resources"));
}

}  // namespace stowage::apimachinery::schema
