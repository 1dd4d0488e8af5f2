#include "apimachinery/patch/managers.h"

#include <tuple>

#include "apimachinery/go_text.h"
#include "base/json_fields.h"

namespace stowage::apimachinery::patch {
namespace {

constexpr ptrdiff_t kMaxUpdaters = 10;

// Appliers first, and the oldest first.
bool listed_before(const Manager& a, const Manager& b) {
  return std::tie(b.applies, a.time, a.name, a.api_version, a.subresource) <
         std::tie(a.applies, b.time, b.name, b.api_version, b.subresource);
}

void fold_oldest_updaters(std::vector<Manager>& managers) {
  const auto oldest = std::find_if(managers.begin(), managers.end(), [](const Manager& m) { return !m.applies; });
  if (managers.end() - oldest <= kMaxUpdaters) return;
  const auto kept = managers.end() - (kMaxUpdaters - 1);
  for (auto folded = oldest + 1; folded != kept; ++folded) oldest->fields |= folded->fields;
  oldest->name = "ancient-changes";
  oldest->subresource.clear();
  oldest->time = (kept - 1)->time;
  managers.erase(oldest + 1, kept);
}

}  // namespace

std::string Manager::described() const {
  return go_quoted(name) + (subresource.empty() ? "" : " with subresource " + go_quoted(subresource)) +
         (applies ? "" : " using " + api_version);
}

std::vector<Manager> read_managers(const json::object& body) {
  std::vector<Manager> managers;
  bool malformed = false;
  fields::each(fields::child(body, "metadata"), "managedFields", [&](const json::object& entry) {
    const std::string_view operation = fields::text(entry, "operation");
    malformed |= (operation != "Apply" && operation != "Update") || fields::text(entry, "fieldsType") != "FieldsV1";
    managers.push_back({std::string(fields::text(entry, "manager")), operation == "Apply",
                        std::string(fields::text(entry, "apiVersion")), std::string(fields::text(entry, "subresource")),
                        std::string(fields::text(entry, "time")),
                        FieldSet::from_json(fields::child(entry, "fieldsV1"))});
  });
  if (malformed) managers.clear();
  return managers;
}

void write_managers(std::vector<Manager> managers, json::object& body) {
  std::erase_if(managers, [](const Manager& manager) { return manager.fields.empty(); });
  std::sort(managers.begin(), managers.end(), listed_before);
  fold_oldest_updaters(managers);
  json::array entries(body.storage());
  for (const Manager& manager : managers) {
    json::object& entry = entries.emplace_back(json::object()).get_object();
    if (!manager.name.empty()) entry["manager"] = manager.name;
    entry["operation"] = manager.applies ? "Apply" : "Update";
    entry["apiVersion"] = manager.api_version;
    if (!manager.time.empty()) entry["time"] = manager.time;
    entry["fieldsType"] = "FieldsV1";
    entry["fieldsV1"] = manager.fields.to_json();
    if (!manager.subresource.empty()) entry["subresource"] = manager.subresource;
  }
  json::object& metadata = fields::ensure(body, "metadata");
  if (entries.empty()) {
    metadata.erase("managedFields");
  } else {
    metadata["managedFields"] = std::move(entries);
  }
}

}  // namespace stowage::apimachinery::patch
