#include "cli/up/kubeconfig_writer.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <filesystem>

#include "base/diagnostics.h"
#include "base/format.h"
#include "base/replace_file.h"
#include "kubeclient/kubeconfig.h"
#include "yamljson/yaml_writer.h"

namespace stowage::cli {
namespace {

namespace fs = std::filesystem;
using kubeclient::Kubeconfig;

// The name of the extension by which `stowage up` knows its own entry among the clusters.
constexpr std::string_view kOwnMark = "stowage.dev/up";
constexpr std::string_view kLoopback = "https://127.0.0.1:";

[[noreturn]] void refuse_file(const std::string& path, std::string message, std::string fix) {
  throw InputError({.file = path, .message = std::move(message), .fix = std::move(fix)});
}

// Its body is empty for a file that is absent or empty.
Kubeconfig read_config(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return {path};
  const std::string fix = "give --kubeconfig the path of a kubeconfig, or of a new file";
  if (!fs::is_regular_file(path, ignored)) refuse_file(path, "this is not a regular file", fix);
  Kubeconfig config = Kubeconfig::read(path, "this is not a kubeconfig that can be read, so it is left as it is: ");
  bool is_config =
      config.body.empty() || fields::text(config.body, "kind") == "Config" || config.body.contains("clusters");
  for (const std::string_view list : {"clusters", "users", "contexts"}) {
    const json::value* items = fields::find(config.body, list);
    is_config = is_config && (items == nullptr || items->is_null() || items->is_array());
  }
  if (!is_config) refuse_file(path, "this is not a kubeconfig, so it is left as it is", fix);
  return config;
}

// The name of the cluster that `stowage up` wrote. Empty if there is none.
std::string own_name(const Kubeconfig& config) {
  for (const auto& [name, cluster] : config.entries("cluster")) {
    bool is_marked = false;
    fields::each(cluster, "extensions",
                 [&](const json::object& item) { is_marked |= fields::text(item, "name") == kOwnMark; });
    if (is_marked && fields::text(cluster, "server").starts_with(kLoopback)) return name;
  }
  return {};
}

std::string unused_name(const Kubeconfig& config) {
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? "stowage" : fmt::format("stowage-{}", number);
    const auto is_in = [&](const char* kind) { return config.entries(kind).contains(name); };
    if (!is_in("cluster") && !is_in("user") && !is_in("context")) return name;
  }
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
  Kubeconfig config = read_config(path);
  WrittenContext written{own_name(config), std::string(config.current_context())};
  if (written.name.empty()) written.name = unused_name(config);
  if (written.former == written.name) written.former.clear();

  json::object& cluster = config.ensure_entry("cluster", written.name);
  cluster = {{"server", access.url()}, {"certificate-authority-data", absl::Base64Escape(access.certificate)}};
  cluster["extensions"].emplace_array().push_back(
      json::object{{"name", kOwnMark}, {"extension", json::object{{"simulated", true}}}});
  config.ensure_entry("user", written.name) = {{"token", access.token}};
  json::object& context = config.ensure_entry("context", written.name);
  context["cluster"] = written.name;
  context["user"] = written.name;
  config.body["apiVersion"] = "v1";
  config.body["kind"] = "Config";
  config.body["current-context"] = written.name;
  std::string text;
  yamljson::write_yaml(config.body, text);
  save_config(path, text);
  return written;
}

bool leads_to_stowage_up(const std::string& path) {
  const Kubeconfig config = read_config(path);
  const std::string name = own_name(config);
  return !name.empty() &&
         fields::text(config.entries("context")[std::string(config.current_context())], "cluster") == name;
}

ServerAccess read_kubeconfig(const std::string& path) {
  Kubeconfig config = read_config(path);
  const std::string name = own_name(config);
  const std::string fix = fmt::format("start one with `stowage up --kubeconfig {}`", path);
  if (name.empty())
    refuse_file(path,
                config.body.empty() ? "there is no such kubeconfig" : "this kubeconfig has no cluster of `stowage up`",
                fix);
  ServerAccess access{.token = std::string(fields::text(config.ensure_entry("user", name), "token"))};
  const json::object& cluster = config.ensure_entry("cluster", name);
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
