#include "model/kinds.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <span>

namespace stowage {
namespace {

template <class... Rows>
using HaveRows = std::bool_constant<(!kinds::traits_of<Rows>().kind.empty() && ...)>;
static_assert(ObjectKinds::Apply<HaveRows>::value, "each struct in ObjectKinds needs a row in kinds::kAll");

constexpr std::span kWorkloadRows{&kinds::traits_of<Workload>(), static_cast<size_t>(WorkloadKind::kCustom)};
static_assert(kWorkloadRows.back().is_held_by<Workload>(), "each WorkloadKind needs a row in kinds::kAll");

const KindTraits* find_spelled(std::span<const KindTraits> rows, std::string_view text) {
  const std::string word = absl::AsciiStrToLower(std::string(text.substr(0, text.find('.'))));
  const auto is_spelled = [&](const KindTraits& row) {
    return !row.short_name.empty() && (word == row.short_name || word == row.plural ||
                                       std::ranges::equal(word, row.kind, {}, {}, absl::ascii_tolower));
  };
  const auto found = std::ranges::find_if(rows, is_spelled);
  return found != rows.end() ? &*found : nullptr;
}

}  // namespace

std::string_view name_of(WorkloadKind kind) {
  return kind == WorkloadKind::kCustom ? "" : kWorkloadRows[static_cast<size_t>(kind)].kind;
}

std::string_view api_version_of(WorkloadKind kind) {
  return kind == WorkloadKind::kCustom ? "" : kWorkloadRows[static_cast<size_t>(kind)].api_version;
}

Symbol filed_kind(std::string_view api_version, std::string_view kind) {
  const KindTraits& volcano_job = kWorkloadRows[static_cast<size_t>(WorkloadKind::kVolcanoJob)];
  const bool is_volcano_job = kind == volcano_job.kind && api_group(api_version) == api_group(volcano_job.api_version);
  return is_volcano_job ? Symbol(volcano_job.qualified_kind()) : Symbol(kind);
}

Symbol filed_kind(WorkloadKind kind) {
  static const auto by_kind = [] {
    std::array<Symbol, kWorkloadRows.size() + 1> all;
    for (size_t i = 0; i < kWorkloadRows.size(); ++i)
      all[i] = filed_kind(kWorkloadRows[i].api_version, kWorkloadRows[i].kind);
    return all;
  }();
  return by_kind[static_cast<size_t>(kind)];
}

std::optional<WorkloadKind> parse_workload_kind(std::string_view text) {
  const KindTraits* row = find_spelled(kWorkloadRows, text);
  return row != nullptr ? std::optional(static_cast<WorkloadKind>(row - kWorkloadRows.data())) : std::nullopt;
}

std::string KindTraits::qualified_kind() const {
  const std::string_view group = api_group(api_version);
  return group.empty() ? std::string(kind) : std::string(kind).append(".").append(group);
}

const KindTraits* kinds::find(std::string_view api_version, std::string_view kind) {
  for (const KindTraits& row : kAll) {
    if (row.kind == kind && api_group(row.api_version) == api_group(api_version)) return &row;
  }
  return nullptr;
}

const KindTraits* kinds::parse(std::string_view text) { return find_spelled(kAll, text); }

std::vector<const KindTraits*> kinds::by_table(unsigned flags) {
  std::vector<const KindTraits*> rows;
  for (const KindTraits& row : kAll) {
    if (flags == 0 || row.has(flags)) rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, {}, [](const KindTraits* row) { return row->table.index(); });
  return rows;
}

}  // namespace stowage
