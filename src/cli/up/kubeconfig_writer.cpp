#include "cli/up/kubeconfig_writer.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <filesystem>

#include "base/format.h"
#include "base/json_fields.h"
#include "base/replace_file.h"
#include "yamljson/document.h"
#include "yamljson/yaml_writer.h"

namespace stowage::cli {
namespace {

namespace fs = std::filesystem;

// The name of the extension by which `stowage up` knows its own entry among the clusters.
constexpr std::string_view kOwnMark = "stowage.dev/up";
constexpr std::string_view kLoopback = "https://127.0.0.1:";

[[noreturn]] void refuse_file(const std::string& path, std::string message, std::string fix) {
  throw InputError({.file = path, .message = std::move(message), .fix = std::move(fix)});
}

// Empty for a file that is absent or empty.
json::object read_config(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return {};
  const std::string fix = "give --kubeconfig the path of a kubeconfig, or of a new file";
  if (!fs::is_regular_file(path, ignored)) refuse_file(path, "this is not a regular file", fix);
  Diagnostics diagnostics;
  std::vector<json::object> documents;
  yamljson::read_documents(fs::absolute(path).string(), diagnostics, [&](yamljson::Document& document) {
    documents.emplace_back(document.body, json::storage_ptr());
  });
  for (Diagnostic diagnostic : diagnostics.all()) {
    if (diagnostic.severity != Severity::kError) continue;
    diagnostic.file = path;
    diagnostic.message = "this is not a kubeconfig that can be read, so it is left as it is: " + diagnostic.message;
    throw InputError(diagnostic);
  }
  if (documents.empty()) return {};
  bool is_config = documents.size() == 1 &&
                   (fields::text(documents[0], "kind") == "Config" || fields::has(documents[0], "clusters"));
  for (const std::string_view list : {"clusters", "users", "contexts"}) {
    const json::value* items = is_config ? fields::find(documents[0], list) : nullptr;
    is_config = is_config && (items == nullptr || items->is_null() || items->is_array());
  }
  if (!is_config) refuse_file(path, "this is not a kubeconfig, so it is left as it is", fix);
  return std::move(documents[0]);
}

template <class Object>
Object* item_named(Object& parent, std::string_view list, std::string_view name) {
  Object* found = nullptr;
  fields::each(parent, list, [&](Object& item) {
    if (fields::text(item, "name") == name) found = &item;
  });
  return found;
}

// Empty when it has no cluster of `stowage up`.
std::string own_name(const json::object& config) {
  std::string name;
  fields::each(config, "clusters", [&](const json::object& item) {
    const json::object& cluster = fields::child(item, "cluster");
    const bool is_own = item_named(cluster, "extensions", kOwnMark) != nullptr &&
                        fields::text(cluster, "server").starts_with(kLoopback);
    if (is_own) name = fields::text(item, "name");
  });
  return name;
}

std::string unused_name(const json::object& config) {
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? "stowage" : fmt::format("stowage-{}", number);
    const auto is_in = [&](std::string_view list) { return item_named(config, list, name) != nullptr; };
    if (!is_in("clusters") && !is_in("users") && !is_in("contexts")) return name;
  }
}

// The `cluster`, `user` or `context` of that name, which is added if need be.
json::object& part_named(json::object& config, const std::string& part, const std::string& name) {
  const std::string list = part + "s";
  if (fields::array(config, list) == nullptr) config[list].emplace_array();
  json::object* item = item_named(config, list, name);
  if (item == nullptr) item = &fields::array(config, list)->emplace_back(json::object{{"name", name}}).get_object();
  return fields::ensure(*item, part);
}

void save_config(const std::string& path, std::string_view text) {
  std::error_code ignored;
  fs::create_directories(fs::weakly_canonical(fs::absolute(path), ignored).parent_path(), ignored);
  if (const std::error_code error = replace_file(path, text, Readers::kOwner)) {
    refuse_file(path, "cannot write the kubeconfig: " + error.message(),
                "give --kubeconfig a path that you may write to");
  }
}

}  // namespace

WrittenContext write_kubeconfig(const std::string& path, const ServerAccess& access) {
  json::object config = read_config(path);
  WrittenContext written{own_name(config), std::string(fields::text(config, "current-context"))};
  if (written.name.empty()) written.name = unused_name(config);
  if (written.former == written.name) written.former.clear();

  json::object& cluster = part_named(config, "cluster", written.name);
  cluster = {{"server", access.url()}, {"certificate-authority-data", absl::Base64Escape(access.certificate)}};
  cluster["extensions"].emplace_array().push_back(
      json::object{{"name", kOwnMark}, {"extension", json::object{{"simulated", true}}}});
  part_named(config, "user", written.name) = {{"token", access.token}};
  json::object& context = part_named(config, "context", written.name);
  context["cluster"] = written.name;
  context["user"] = written.name;
  config["apiVersion"] = "v1";
  config["kind"] = "Config";
  config["current-context"] = written.name;
  std::string text;
  yamljson::write_yaml(config, text);
  save_config(path, text);
  return written;
}

bool leads_to_stowage_up(const std::string& path) {
  const json::object config = read_config(path);
  const json::object* current = item_named(config, "contexts", fields::text(config, "current-context"));
  const std::string name = own_name(config);
  return !name.empty() && current != nullptr && fields::text(fields::child(*current, "context"), "cluster") == name;
}

ServerAccess read_kubeconfig(const std::string& path) {
  json::object config = read_config(path);
  const std::string name = own_name(config);
  const std::string fix = fmt::format("start one with `stowage up --kubeconfig {}`", path);
  if (name.empty())
    refuse_file(path, config.empty() ? "there is no such kubeconfig" : "this kubeconfig has no cluster of `stowage up`",
                fix);
  ServerAccess access{.token = std::string(fields::text(part_named(config, "user", name), "token"))};
  const json::object& cluster = part_named(config, "cluster", name);
  uint32_t port = 0;
  const bool is_sound =
      absl::SimpleAtoi(std::string(fields::text(cluster, "server").substr(kLoopback.size())), &port) &&
      port <= UINT16_MAX &&
      absl::Base64Unescape(std::string(fields::text(cluster, "certificate-authority-data")), &access.certificate);
  if (!is_sound) refuse_file(path, fmt::format("the cluster {} is not as `stowage up` wrote it", name), fix);
  access.port = static_cast<uint16_t>(port);
  return access;
}

}  // namespace stowage::cli
