#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apiserver/backend.h"

namespace stowage::apiserver {

// Removes from `text` its start and the separator after that, and gives the start.
std::string_view take_until(std::string_view& text, char separator);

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

// A request for a resource.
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
  StoredObjectPtr entry() const;
};

// reading.cpp, watch.cpp
http::Response get_object(const RequestInfo& call);
http::Response list_objects(const RequestInfo& call);
http::Response watch_objects(const RequestInfo& call);
// writing.cpp
http::Response create_object(RequestInfo& call);
http::Response update_object(RequestInfo& call);
http::Response patch_object(RequestInfo& call);
// deleting.cpp
http::Response delete_object(RequestInfo& call);
http::Response delete_collection(RequestInfo& call);
// pod_actions.cpp: bindings, evictions, logs and exec.
http::Response act_on_pod(RequestInfo& call);
// reviews.cpp
bool is_review(const ApiResource& resource);
http::Response review(RequestInfo& call);

}  // namespace stowage::apiserver
