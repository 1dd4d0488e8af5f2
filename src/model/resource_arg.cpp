#include "model/resource_arg.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <vector>

#include "base/did_you_mean.h"
#include "model/kinds.h"
#include "model/well_known.h"

namespace stowage {

std::optional<ResourceArg> ResourceArg::of(std::string_view kind, std::string_view name, Symbol ns) {
  const std::string word = absl::AsciiStrToLower(std::string(kind.substr(0, kind.find('.'))));
  if (word == "zone" || word == "zones") return ResourceArg{Symbol("Zone"), {}, std::string(name)};
  const KindTraits* traits = kinds::parse(word);
  // "pools" and "hpas" are plurals too, and "pvs" is not.
  for (const KindTraits& row : kinds::kAll) {
    if (traits == nullptr && !row.short_name.empty() && word == typed_kind(row.kind) + "s") traits = &row;
  }
  if (traits == nullptr) return std::nullopt;
  if (ns.empty()) ns = known::kDefault;
  const bool is_volcano_job = traits->kind == "Job" && (word == "vcjob" || kind.ends_with(".volcano.sh"));
  return ResourceArg{Symbol(traits->kind), traits->has(kinds::kNamespaced) ? ns : Symbol{}, std::string(name),
                     is_volcano_job};
}

std::optional<ResourceArg> ResourceArg::of_any_kind(std::string_view kind, std::string_view name, Symbol ns) {
  if (std::optional<ResourceArg> known_kind = of(kind, name, ns)) return known_kind;
  // A group says that it is no slip, as in `clonesets.apps.kruise.io`.
  const size_t dot = kind.find('.');
  if (kind.empty() || (dot == std::string_view::npos && likely_kind(kind))) return std::nullopt;
  return ResourceArg{Symbol(typed_kind(kind.substr(0, dot))), ns.empty() ? known::kDefault : ns, std::string(name)};
}

std::string ResourceArg::str() const { return typed_kind(spelled_kind()) + "/" + name; }

std::string typed_kind(std::string_view kind) {
  if (kind == "HorizontalPodAutoscaler") return "hpa";
  if (kind == "VerticalPodAutoscaler") return "vpa";
  return kind == "NodePool" ? "pool" : absl::AsciiStrToLower(std::string(kind));
}

std::optional<std::string> likely_kind(std::string_view typed) {
  // Of two names that are equally close, the first wins.
  std::vector<const KindTraits*> rows = kinds::by_table();
  std::stable_partition(rows.begin(), rows.end(), [](const KindTraits* row) { return !row->is_held_by<Workload>(); });
  std::vector<std::string_view> names{"pool", "hpa", "vpa"};
  for (const KindTraits* row : rows) {
    if (!row->short_name.empty()) names.push_back(row->kind);
  }
  names.emplace_back("Zone");
  const std::optional<std::string_view> likely = did_you_mean(typed, names);
  return likely ? std::optional(typed_kind(*likely)) : std::nullopt;
}

}  // namespace stowage
