#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "apimachinery/custom_schema.h"
#include "apimachinery/go_text.h"
#include "apimachinery/schema/types.h"
#include "apimachinery/strategy.h"
#include "apimachinery/validation/rules.h"
#include "apimachinery/validation/updates.h"

namespace stowage::apimachinery {
namespace {

bool is_builtin(const ApiResource& resource) {
  return schema::find_kind(resource.api_version, resource.kind) != nullptr;
}

std::string cause_text(const Cause& cause) { return cause.field + ": " + cause.message; }

// An object that came from a dump may lack defaults, and filling them in is no change.
json::object settled(json::object body, const ApiResource& resource) {
  try {
    prune_and_coerce(body, resource);
  } catch (const StatusError&) {
    // A dump's Secret may have had its data blanked out with text.
    return body;
  }
  fill_defaults(body, resource);
  return body;
}

}  // namespace

std::vector<Cause> check_create(const json::object& body, const ApiResource& resource) {
  std::vector<Cause> causes;
  const bool builtin = is_builtin(resource);
  validation::check_object(validation::FieldValidator(body, causes), builtin ? std::string_view(resource.kind) : "",
                           resource.namespaced);
  if (!builtin) check_by_schema(body, schema_of(resource), causes);
  return causes;
}

std::vector<Cause> check_update(const json::object& body, const json::object& old, const ApiResource& resource) {
  std::vector<Cause> causes = check_create(body, resource);
  const json::object before = settled(json::object(old, json::storage_ptr()), resource);
  if (!causes.empty()) {
    absl::flat_hash_set<std::string> known;
    for (const Cause& cause : check_create(before, resource)) known.insert(cause_text(cause));
    std::erase_if(causes, [&](const Cause& cause) { return known.contains(cause_text(cause)); });
  }
  validation::check_finalizers(validation::FieldValidator(body, causes), old);
  if (is_builtin(resource)) {
    const json::object after = settled(json::object(body, json::storage_ptr()), resource);
    validation::check_unchanged_fields(validation::FieldValidator(after, causes), before);
  }
  return causes;
}

std::string invalid_message(const ApiResource& resource, std::string_view name, const std::vector<Cause>& causes) {
  std::vector<std::string> texts;
  absl::flat_hash_set<std::string> seen;
  for (const Cause& cause : causes) {
    if (seen.insert(cause_text(cause)).second) texts.push_back(cause_text(cause));
  }
  const std::string_view group = schema::group_of(resource.api_version);
  const std::string all = fmt::format("{}", fmt::join(texts, ", "));
  return fmt::format("{}{}{} {} is invalid: {}", resource.kind, group.empty() ? "" : ".", group, go_quoted(name),
                     texts.size() > 1 ? "[" + all + "]" : all);
}

}  // namespace stowage::apimachinery
