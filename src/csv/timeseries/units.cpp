#include "csv/timeseries/units.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/quantity.h"
#include "base/strings.h"

namespace stowage::csv {
namespace {

bool speaks_of_cpu(std::string_view text) {
  return has_word(text, {"cpu", "cpus", "vcpu", "vcpus", "mcpu", "cores", "mcores", "millicores", "nanocores"});
}

bool speaks_of_memory(std::string_view text) { return has_word(text, {"memory", "mem", "ram"}); }

// A column's label without what only names its series: a query's {pod="web-k"}, and names such as m-service.
std::string label_without_series(const Column& column) {
  std::string kept;
  std::string token;
  int braces = 0;
  for (const char c : column.label() + " ") {
    braces += c == '{' ? 1 : 0;
    if (braces == 0 && (absl::ascii_isalnum(c) || c == '-')) {
      token += c;
      continue;
    }
    if (strings::contains(token, '-') && !speaks_of_cpu(token) && !speaks_of_memory(token)) {
      token.erase(0, token.rfind('-') + 1);  // it may end in a unit, as usage-mb does
      if (token.size() < 2) token.clear();
    }
    kept += std::exchange(token, {});
    kept += braces == 0 ? c : ' ';
    braces -= c == '}' && braces > 0 ? 1 : 0;
  }
  return absl::StrReplaceAll(kept, {{"[", "("}, {"]", ")"}});
}

// A single letter is a unit only as in "cpu (m)", "cpu_m" and "m cores".
bool stands_as_unit(const std::string& label, const std::vector<std::string>& words, size_t at) {
  if (words[at].size() > 1 || strings::contains(absl::AsciiStrToLower(label), "(" + words[at] + ")")) return true;
  return at + 1 < words.size() ? words[at + 1] == "cores" : speaks_of_cpu(label) || speaks_of_memory(label);
}

}  // namespace

const UsageColumn& cpu_measure() {
  static const UsageColumn measure{"cpu",
                                   {{"core", 1e3},      {"cores", 1e3},      {"vcpu", 1e3},
                                    {"vcpus", 1e3},     {"cpus", 1e3},       {"k", 1e6},
                                    {"m", 1},           {"mcpu", 1},         {"mcore", 1},
                                    {"mcores", 1},      {"milli", 1},        {"millis", 1},
                                    {"millicpu", 1},    {"millicpus", 1},    {"millicore", 1},
                                    {"millicores", 1},  {"microcore", 1e-3}, {"microcores", 1e-3},
                                    {"ucores", 1e-3},   {"nanocpu", 1e-6},   {"nanocpus", 1e-6},
                                    {"nanocore", 1e-6}, {"nanocores", 1e-6}, {"ncores", 1e-6},
                                    {"nanos", 1e-6}},
                                   1e3,
                                   "cores, such as 12.5 or 500m"};
  return measure;
}

const UsageColumn& memory_measure() {
  static const UsageColumn measure{
      "memory",
      {{"b", 1},           {"byte", 1},        {"bytes", 1},          {"kb", 1e3},           {"mb", 1e6},
       {"gb", 1e9},        {"tb", 1e12},       {"kbytes", 1e3},       {"mbytes", 1e6},       {"gbytes", 1e9},
       {"kilobytes", 1e3}, {"megabytes", 1e6}, {"gigabytes", 1e9},    {"terabytes", 1e12},   {"kib", 0x1p10},
       {"mib", 0x1p20},    {"gib", 0x1p30},    {"tib", 0x1p40},       {"ki", 0x1p10},        {"mi", 0x1p20},
       {"gi", 0x1p30},     {"ti", 0x1p40},     {"kibibytes", 0x1p10}, {"mebibytes", 0x1p20}, {"gibibytes", 0x1p30}},
      1,
      "bytes, such as 8Gi"};
  return measure;
}

const UsageColumn* measure_named_by(const Column& column) {
  const std::string label = label_without_series(column);
  return speaks_of_memory(label) ? &memory_measure() : speaks_of_cpu(label) ? &cpu_measure() : nullptr;
}

std::optional<double> unit_named_by(const Column& column, const UsageColumn& measure) {
  const std::string label = label_without_series(column);
  const std::vector<std::string> words = words_of(label);
  std::optional<double> unit;
  for (size_t i = 0; i < words.size(); ++i) {
    // "NanoCores" and "mega bytes" are two words.
    auto found = i + 1 < words.size() ? measure.units.find(words[i] + words[i + 1]) : measure.units.end();
    if (found == measure.units.end() && stands_as_unit(label, words, i)) found = measure.units.find(words[i]);
    if (found == measure.units.end() || (unit && found->second == measure.bare_unit)) continue;
    if (unit && *unit != measure.bare_unit && *unit != found->second) {
      throw CsvError{0, fmt::format("column \"{}\" names two units", column.label()), "keep one in its name"};
    }
    unit = found->second;
  }
  return unit;
}

double bare_unit_of(const Column& column, const UsageColumn& measure) {
  const std::string label = label_without_series(column);
  const std::optional<double> unit = unit_named_by(column, measure);
  if (strings::contains(label, '%') || has_word(label, {"percent", "percentage", "pct", "perc", "prozent"}) ||
      (!unit && has_word(label, {"utilization", "utilisation", "util", "ratio"}))) {
    throw CsvError{0, fmt::format("column \"{}\" holds percentages, not what the pods use", column.label()),
                   fmt::format("export the total in {}; if it is that already, name the column `{}`", measure.example,
                               measure.name)};
  }
  return unit.value_or(measure.bare_unit);
}

std::optional<double> size_of_unit(const UsageColumn& measure, const std::string& unit) {
  // Kubernetes' own suffixes come first. Taken a million times, the smallest is a whole thousandth.
  if (const std::optional<Quantity> suffix = Quantity::parse("1000000" + unit); suffix && unit.size() == 1) {
    return static_cast<double>(suffix->milli()) / 1e9 * measure.bare_unit;
  }
  const auto found = measure.units.find(absl::AsciiStrToLower(unit));
  return found != measure.units.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Duration> time_unit_in(std::string_view name) {
  static const std::array<std::pair<Duration, std::vector<std::string_view>>, 6> units{{
      {1ms, {"ms", "millis", "milliseconds"}},
      {1s, {"s", "sec", "secs", "second", "seconds", "sekunde", "sekunden", "secondes", "segundos"}},
      {1min, {"m", "min", "mins", "minute", "minutes", "minuten", "minuto", "minutos"}},
      {1h, {"h", "hr", "hrs", "hour", "hours", "stunde", "stunden", "heure", "heures", "hora", "horas"}},
      {24h, {"d", "day", "days", "tag", "tage", "jour", "jours"}},
      {168h, {"week", "weeks", "woche", "wochen"}},
  }};
  for (const std::string& word : words_of(name)) {
    for (const auto& [unit, names] : units) {
      if (absl::c_linear_search(names, word)) return unit;
    }
  }
  return std::nullopt;
}

bool is_unit_cell(std::string_view cell) {
  if ((cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'))) return true;
  return absl::c_all_of(words_of(cell), [](const std::string& word) {
    return time_unit_in(word) || cpu_measure().units.contains(word) || memory_measure().units.contains(word) ||
           has_word(word, {"in", "unit", "units", "percent", "utc", "yyyy", "dd", "hh", "mm", "ss"});
  });
}

}  // namespace stowage::csv
