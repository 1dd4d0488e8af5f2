#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/json_fields.h"

namespace stowage::kubeclient {

// One kubeconfig file, with all of its fields. The `kind` of an entry is "cluster", "user" or "context".
struct Kubeconfig {
  std::string file;
  json::object body;  // empty for an empty file

  // Throws InputError. `error_prefix` goes before the message for a file that is no YAML mapping.
  static Kubeconfig read(const std::string& file, const std::string& error_prefix = {});

  std::string_view current_context() const { return fields::text(body, "current-context"); }
  // The entries of one kind, by name. Of two with one name, the first counts.
  std::map<std::string, json::object> entries(const std::string& kind) const;
  // Adds the entry if it is absent.
  json::object& ensure_entry(const std::string& kind, const std::string& name);
};

// Nothing if the file cannot be read.
std::optional<std::string> file_text(const std::string& path);

}  // namespace stowage::kubeclient
