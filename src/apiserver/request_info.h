#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apiserver/backend.h"

namespace stowage::apiserver {

// A request's path and query, without their percent signs.
struct Url {
  explicit Url(std::string_view target);

  // Empty when it is absent.
  std::string_view option(std::string_view name) const;
  bool is_on(std::string_view name) const;
  // Throws a StatusError for anything but a whole number, zero or more.
  std::optional<int64_t> number(std::string_view name) const;

  std::vector<std::string> path;
  std::map<std::string, std::string, std::less<>> options;
};

// A request for a resource, with its path parsed, as k8s.io/apiserver's RequestInfo.
struct RequestInfo {
  Backend& backend;
  const http::Request& http;
  const Url& url;
  const ApiResource& resource;
  std::string ns;
  std::string name;
  std::string subresource;
  std::vector<std::string> warnings;

  Symbol kind() const { return stored_kind(resource.api_version, resource.kind); }
  // Throws a StatusError when there is none.
  StoredObjectPtr object() const;
};

}  // namespace stowage::apiserver
