#include "apiserver/scale.h"

#include "apiserver/request_info.h"
#include "base/format.h"
#include "base/strings.h"
#include "codec/decode/field_readers.h"
#include "codec/encode/field_setters.h"

namespace stowage::apiserver {
namespace {

std::string_view scale_path(const ApiResource& resource, std::string_view key, std::string_view built_in) {
  const std::string_view path = fields::text(fields::child(resource.definition, "subresources", "scale"), key);
  return path.empty() ? built_in : path.substr(1);
}

int64_t count_at(const json::object& body, std::string_view path) {
  const json::value* count = value_at(body, path);
  return count != nullptr && count->is_int64() ? count->get_int64() : 0;
}

std::string selector_text(const json::object& body, const ApiResource& resource) {
  const json::object& spec = fields::child(body, "spec");
  if (!resource.definition.empty()) {
    const json::value* text = value_at(body, scale_path(resource, "labelSelectorPath", ""));
    return std::string(text != nullptr ? fields::text(*text) : "");
  }
  if (resource.kind == "ReplicationController") return codec::read::labels(spec, "selector").str();
  return codec::read::selector(spec, "selector").value_or(LabelSelector{}).str();
}

}  // namespace

const ApiResource& scale_resource() {
  static const ApiResource scale{.api_version = "autoscaling/v1", .kind = "Scale", .namespaced = true};
  return scale;
}

json::object scale_of(const json::object& body, const ApiResource& resource) {
  json::object scale{{"kind", "Scale"}, {"apiVersion", "autoscaling/v1"}};
  for (const std::string_view key : {"name", "namespace", "uid", "resourceVersion", "creationTimestamp"}) {
    codec::setters::put(fields::ensure(scale, "metadata"), key, fields::metadata_text(body, key));
  }
  json::object& spec = fields::ensure(scale, "spec");
  if (const int64_t wanted = count_at(body, scale_path(resource, "specReplicasPath", "spec.replicas")))
    spec["replicas"] = wanted;
  json::object& status = fields::ensure(scale, "status");
  status["replicas"] = count_at(body, scale_path(resource, "statusReplicasPath", "status.replicas"));
  codec::setters::put(status, "selector", selector_text(body, resource));
  return scale;
}

void take_scale(const json::object& scale, json::object& body, const ApiResource& resource) {
  const int64_t replicas = count_at(scale, "spec.replicas");
  if (replicas < 0) {
    throw invalid(scale_resource(), fields::metadata_text(body, "name"),
                  {{"FieldValueInvalid", "spec.replicas",
                    fmt::format("Invalid value: {}: must be greater than or equal to 0", replicas)}});
  }
  for (const std::string_view key : {"uid", "resourceVersion"}) {
    if (const std::string_view value = fields::metadata_text(scale, key); !value.empty())
      fields::ensure(body, "metadata")[key] = value;
  }
  std::string_view path = scale_path(resource, "specReplicasPath", "spec.replicas");
  json::object* parent = &body;
  while (path.find('.') != std::string_view::npos) parent = &fields::ensure(*parent, strings::take_until(path, '.'));
  (*parent)[path] = replicas;
}

}  // namespace stowage::apiserver
