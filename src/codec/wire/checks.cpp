#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "codec/schema/types.h"
#include "codec/validate/rules.h"
#include "codec/validate/updates.h"
#include "codec/wire/custom_schema.h"
#include "codec/wire/go_text.h"
#include "codec/wire/intake.h"

namespace stowage::wire {
namespace {

bool is_builtin(const ApiResource& resource) { return find_kind(resource.api_version, resource.kind) != nullptr; }

std::string cause_text(const Cause& cause) { return cause.field + ": " + cause.message; }

// An object that came from a dump may lack defaults, and filling them in is no change.
json::object settled(json::object body, const ApiResource& resource) {
  try {
    conform(body, resource);
  } catch (const Refusal&) {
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
  rules::check_object(rules::Subject(body, causes), builtin ? std::string_view(resource.kind) : "",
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
  rules::check_finalizers(rules::Subject(body, causes), old);
  if (is_builtin(resource)) {
    const json::object after = settled(json::object(body, json::storage_ptr()), resource);
    rules::check_unchanged_fields(rules::Subject(after, causes), before);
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

}  // namespace stowage::wire
