#include "apiserver/registry.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <set>

#include "apimachinery/schema/schema.h"
#include "apiserver/standard_definitions.h"
#include "base/json_fields.h"

namespace stowage::apiserver {
namespace {

bool is_served(const apimachinery::ApiSubresource& subresource) {
  constexpr std::array<std::string_view, 8> kServed{"status", "scale", "binding", "eviction",
                                                    "log",    "exec",  "attach",  "portforward"};
  return std::find(kServed.begin(), kServed.end(), subresource.name) != kServed.end();
}

ApiResource guessed_resource(const StoredObject& example) {
  const std::string_view qualified = example.key.kind.view();
  const std::string kind(qualified.substr(0, qualified.find('.')));
  const std::string singular = absl::AsciiStrToLower(kind);
  const bool takes_ies = singular.ends_with('y') && !singular.ends_with("ay");
  return {.api_version = example.api_version.str(),
          .kind = kind,
          .plural = takes_ies ? singular.substr(0, singular.size() - 1) + "ies"
                              : singular + (singular.ends_with('s') ? "es" : "s"),
          .singular = singular,
          .namespaced = !example.key.ns.empty(),
          .verbs = builtin_resource("v1", "ConfigMap").verbs};
}

}  // namespace

Registry::Registry(Store& store) : store_(store) {
  served_.assign(apimachinery::builtin_resources().begin(), apimachinery::builtin_resources().end());
  for (ApiResource& resource : served_) std::erase_if(resource.subresources, std::not_fn(is_served));
  served_.push_back({std::string(kMetricsVersion), "NodeMetrics", "nodes", "", false, {"get", "list"}});
  served_.push_back({std::string(kMetricsVersion), "PodMetrics", "pods", "", true, {"get", "list"}});
  built_in_ = served_.size();
  add_undefined_kinds();
}

void Registry::refresh() {
  const WatchCache& definitions = store_.cache(Symbol(kDefinitionKind));
  const bool is_current = definitions_seen_ == definitions.changed && caches_seen_ == store_.caches().size();
  if (is_current) return;
  definitions_seen_ = definitions.changed;
  caches_seen_ = store_.caches().size();
  served_.resize(built_in_);
  for (const StoredObjectPtr& definition : definitions.all()) {
    for (ApiResource& resource : apimachinery::custom_resources(definition->parse())) {
      if (is_custom(resource) && find(resource.api_version, resource.plural) == nullptr)
        served_.push_back(std::move(resource));
    }
  }
  add_undefined_kinds();
}

void Registry::add_undefined_kinds() {
  std::set<Symbol> defined;
  for (const ApiResource& resource : served_) defined.insert(stored_kind(resource.api_version, resource.kind));
  for (const ApiResource& resource : standard_custom_resources()) {
    if (defined.insert(stored_kind(resource.api_version, resource.kind)).second) served_.push_back(resource);
  }
  for (const auto& [kind, cache] : store_.caches()) {
    if (cache.entries.empty() || defined.contains(kind)) continue;
    served_.push_back(guessed_resource(*cache.entries.begin()->second));
  }
}

const ApiResource* Registry::find(std::string_view api_version, std::string_view plural) const {
  const auto found = std::find_if(served_.begin(), served_.end(), [&](const ApiResource& resource) {
    return resource.plural == plural && resource.api_version == api_version;
  });
  return found != served_.end() ? &*found : nullptr;
}

const ApiResource& stored_resource(const ApiResource& resource) {
  const apimachinery::schema::KindInfo* current = apimachinery::schema::find_kind(resource.api_version, resource.kind);
  if (current == nullptr) return resource;
  if (resource.kind == "Event") return builtin_resource("v1", "Event");
  return current->api_version == resource.api_version ? resource
                                                      : builtin_resource(current->api_version, resource.kind);
}

const ApiResource& builtin_resource(std::string_view api_version, std::string_view kind) {
  const std::span<const ApiResource> all = apimachinery::builtin_resources();
  return *std::find_if(all.begin(), all.end(), [&](const ApiResource& resource) {
    return resource.kind == kind && resource.api_version == api_version;
  });
}

bool is_custom(const ApiResource& resource) {
  return apimachinery::schema::find_kind(resource.api_version, resource.kind) == nullptr;
}

Symbol defined_kind(const json::object& definition) {
  const json::object& spec = fields::child(definition, "spec");
  const std::string any_version = std::string(fields::text(spec, "group")) + "/";
  const std::string_view kind = fields::text(fields::child(spec, "names"), "kind");
  return apimachinery::schema::find_kind(any_version, kind) == nullptr ? stored_kind(any_version, kind) : Symbol{};
}

const apimachinery::ApiSubresource* find_subresource(const ApiResource& resource, std::string_view name) {
  for (const apimachinery::ApiSubresource& subresource : resource.subresources) {
    if (subresource.name == name) return &subresource;
  }
  return nullptr;
}

}  // namespace stowage::apiserver
