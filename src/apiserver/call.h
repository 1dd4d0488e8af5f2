#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apiserver/backend.h"

namespace stowage::api {

// Removes from `text` its start and the separator after that, and gives the start.
std::string_view take_until(std::string_view& text, char separator);

// A request's path and query, without their percent signs.
struct Url {
  explicit Url(std::string_view target);

  // Empty when it is absent.
  std::string_view option(std::string_view name) const;
  bool is_on(std::string_view name) const;
  // Throws a Refusal for anything but a whole number, zero or more.
  std::optional<int64_t> number(std::string_view name) const;

  std::vector<std::string> path;
  std::map<std::string, std::string, std::less<>> options;
};

// A request for a resource.
struct Call {
  Backend& backend;
  const net::Request& http;
  const Url& url;
  const ApiResource& resource;
  std::string ns;
  std::string name;
  std::string subresource;
  std::vector<std::string> warnings;

  Symbol kind() const { return stored_kind(resource.api_version, resource.kind); }
  // Throws a Refusal when there is none.
  EntryPtr entry() const;
};

// reading.cpp, watch.cpp
net::Response get_object(const Call& call);
net::Response list_objects(const Call& call);
net::Response watch_objects(const Call& call);
// writing.cpp
net::Response create_object(Call& call);
net::Response update_object(Call& call);
net::Response patch_object(Call& call);
// deleting.cpp
net::Response delete_object(Call& call);
net::Response delete_collection(Call& call);
// pod_actions.cpp: bindings, evictions, logs and exec.
net::Response act_on_pod(Call& call);
// reviews.cpp
bool is_review(const ApiResource& resource);
net::Response review(Call& call);

}  // namespace stowage::api
