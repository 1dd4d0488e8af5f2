#include "kubeclient/kubeconfig.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "yamljson/parse_yaml.h"

namespace stowage::kubeclient {

Kubeconfig Kubeconfig::read(const std::string& file, const std::string& error_prefix) {
  const std::optional<std::string> text = file_text(file);
  if (!text) throw InputError({.file = file, .message = "cannot read this kubeconfig"});
  try {
    json::value config = yamljson::parse_yaml(*text);
    if (config.is_null()) return {file};
    if (config.is_object()) return {file, std::move(config.get_object())};
    throw yamljson::YamlError{1, "this is no YAML mapping", "a kubeconfig has the fields clusters, users and contexts"};
  } catch (const yamljson::YamlError& error) {
    throw InputError({.file = file, .line = error.line, .message = error_prefix + error.message, .fix = error.fix});
  }
}

std::map<std::string, json::object> Kubeconfig::entries(const std::string& kind) const {
  std::map<std::string, json::object> named;
  fields::each(body, kind + "s",
               [&](const json::object& item) { named.emplace(fields::text(item, "name"), fields::child(item, kind)); });
  return named;
}

json::object& Kubeconfig::ensure_entry(const std::string& kind, const std::string& name) {
  json::value& list = body[kind + "s"];
  json::array& items = list.is_array() ? list.get_array() : list.emplace_array();
  for (json::value& item : items) {
    if (item.is_object() && fields::text(item.get_object(), "name") == name)
      return fields::ensure(item.get_object(), kind);
  }
  return fields::ensure(items.emplace_back(json::object{{"name", name}}).get_object(), kind);
}

std::optional<std::string> file_text(const std::string& path) {
  std::error_code ignored;
  const std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path, ignored)) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

}  // namespace stowage::kubeclient
