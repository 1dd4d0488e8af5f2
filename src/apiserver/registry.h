#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "apiserver/status.h"
#include "apiserver/store.h"

namespace stowage::apiserver {

inline constexpr std::string_view kMetricsVersion = "metrics.k8s.io/v1beta1";

// The resources that are served: Kubernetes' own, those that the stored definitions add, and one for each custom kind
// that was loaded without its definition. What it hands out lasts until the next `refresh`.
class Registry {
 public:
  explicit Registry(Store& store);

  void refresh();
  std::span<const ApiResource> all() const { return served_; }
  // Null when there is none.
  const ApiResource* find(std::string_view api_version, std::string_view plural) const;

 private:
  void add_undefined_kinds();

  Store& store_;
  std::vector<ApiResource> served_;
  size_t built_in_ = 0;
  uint64_t definitions_seen_ = 0;
  size_t caches_seen_ = 0;
};

// The version in which objects of the resource are kept, checked and printed.
const ApiResource& stored_resource(const ApiResource& resource);
// The kind must be built in.
const ApiResource& builtin_resource(std::string_view api_version, std::string_view kind);
bool is_custom(const ApiResource& resource);
// Returns the stored kind of a definition's objects. It is empty for a built-in kind, which cannot be redefined.
Symbol defined_kind(const json::object& definition);
const apimachinery::ApiSubresource* find_subresource(const ApiResource& resource, std::string_view name);

}  // namespace stowage::apiserver
