#include "codec/curve/curve_file.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "codec/curve/sheet.h"
#include "model/resources.h"

namespace stowage {
namespace {

using csv::Column;
using csv::Fault;

// Thousandths of a core, or bytes, by a unit in lower case. Kubernetes' own suffixes are read before these.
using UnitSizes = std::map<std::string_view, double>;
const UnitSizes kCpuUnits{{"core", 1e3}, {"cores", 1e3}, {"vcpu", 1e3},   {"k", 1e6},       {"m", 1},
                          {"mcpu", 1},   {"mcores", 1},  {"millicpu", 1}, {"millicores", 1}};
const UnitSizes kMemoryUnits{{"b", 1},       {"bytes", 1},    {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
                             {"tb", 1e12},   {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40},
                             {"ki", 0x1p10}, {"mi", 0x1p20},  {"gi", 0x1p30},  {"ti", 0x1p40}};

struct Measure {
  std::string_view name;
  const UnitSizes& units;
  double bare_unit;
  std::string_view example;
};
const Measure kCpuMeasure{"cpu", kCpuUnits, 1e3, "cores, such as 12.5 or 500m"};
const Measure kMemoryMeasure{"memory", kMemoryUnits, 1, "bytes, such as 8Gi"};

std::optional<double> size_of_unit(const Measure& measure, const std::string& unit) {
  // Taken a million times, the smallest suffix is a whole thousandth.
  if (const std::optional<Quantity> suffix = Quantity::parse("1000000" + unit); suffix && unit.size() == 1) {
    return static_cast<double>(suffix->milli()) / 1e9 * measure.bare_unit;
  }
  const auto found = measure.units.find(absl::AsciiStrToLower(unit));
  return found != measure.units.end() ? std::optional(found->second) : std::nullopt;
}

// What a bare number counts: the unit in the column's name, if there is one.
double bare_unit_of(const Column& column, const Measure& measure) {
  if (column.name.find('%') != std::string::npos) {
    throw Fault{0, fmt::format("column \"{}\" holds percentages, not what the pods use", column.name),
                fmt::format("export the total in {}", measure.example)};
  }
  for (const std::string& word : column.words()) {
    if (const auto found = measure.units.find(word); found != measure.units.end()) return found->second;
  }
  return measure.bare_unit;
}

bool holds_numbers(const Column& column) {
  return absl::c_any_of(column.cells, [](const csv::Cell& cell) { return csv::is_number(cell.text); });
}

std::string choices_in(const csv::Sheet& sheet) {
  std::vector<std::string> choices;
  for (size_t i = 0; i < sheet.columns.size(); ++i) {
    const Column& column = sheet.columns[i];
    if (!holds_numbers(column)) continue;
    choices.push_back(column.name.empty() ? std::to_string(i + 1) : fmt::format("\"{}\"", column.name));
  }
  return fmt::format("{}", fmt::join(choices, ", "));
}

const Column* chosen_column(const csv::Sheet& sheet, const std::string& wanted) {
  if (wanted.empty()) return nullptr;
  for (const Column& column : sheet.columns) {
    if (!column.cells.empty() && absl::EqualsIgnoreCase(column.name, wanted)) return &column;
  }
  for (size_t i = 0; i < sheet.columns.size(); ++i) {
    if (!sheet.columns[i].cells.empty() && std::to_string(i + 1) == wanted) return &sheet.columns[i];
  }
  throw Fault{0, fmt::format("there is no column \"{}\"", wanted), "those with numbers are " + choices_in(sheet)};
}

// Their rows would be read as one curve that jumps between them.
void refuse_several_series(const csv::Sheet& sheet) {
  constexpr std::array<std::string_view, 11> kSeriesWords{
      "pod", "instance", "container", "series", "metric", "labels", "node", "job", "namespace", "deployment", "name"};
  for (const Column& column : sheet.columns) {
    const auto names_series = [&](const std::string& word) { return absl::c_linear_search(kSeriesWords, word); };
    if (holds_numbers(column) || absl::c_none_of(column.words(), names_series)) continue;
    for (const csv::Cell& cell : column.cells) {
      const std::string& first = column.cells.front().text;
      if (cell.text.empty() || first.empty() || cell.text == first) continue;
      throw Fault{cell.line,
                  fmt::format("the column \"{}\" names several series: {} and {}", column.name, first, cell.text),
                  "export one series, summed over the pods"};
    }
  }
}

struct LoadColumns {
  const Column* cpu = nullptr;
  const Column* memory = nullptr;
};

LoadColumns columns_by_name(const csv::Sheet& sheet) {
  std::vector<const Column*> cpu;
  std::vector<const Column*> memory;
  std::vector<const Column*> others;
  for (const Column& column : sheet.columns) {
    if (!holds_numbers(column)) continue;
    const std::vector<std::string> words = column.words();
    const auto says = [&](const auto&... any) { return (absl::c_linear_search(words, any) || ...); };
    (says("memory", "mem", "ram") ? memory : says("cpu", "cores") ? cpu : others).push_back(&column);
  }
  if (cpu.empty()) cpu = others;
  if (cpu.size() > 1 || memory.size() > 1) {
    throw Fault{0, "several columns hold numbers: " + choices_in(sheet),
                "pick one with `column: NAME` or `memoryColumn: NAME` in the step"};
  }
  if (cpu.empty() && memory.empty()) {
    throw Fault{sheet.time.cells.front().line, "no column beside the time holds numbers",
                "write rows such as `08:00,12.5`"};
  }
  return {cpu.empty() ? nullptr : cpu.front(), memory.empty() ? nullptr : memory.front()};
}

std::optional<Duration> period_of(const csv::Times& times, const CurveOptions& options) {
  if (!options.repeat) return std::nullopt;
  const std::set<Duration> offsets(times.offsets.begin(), times.offsets.end());
  const Duration last = *offsets.rbegin();
  if (options.period && *options.period < last) {
    throw Fault{0,
                fmt::format("the curve lasts {}, so it cannot repeat every {}", format_duration(last),
                            format_duration(*options.period)),
                "write `repeat: true`, or shorten the curve"};
  }
  if (options.period) return options.period;
  if (offsets.size() == 1) return std::nullopt;
  if (times.is_time_of_day || last > 12h) return std::chrono::ceil<std::chrono::days>(last);
  return last + (last - *std::next(offsets.rbegin()));
}

std::vector<Curve::Point> points_of(const Column& column, const Measure& measure, const csv::Sheet& sheet,
                                    const csv::Times& times, const CurveOptions& options) {
  const std::vector<std::optional<csv::Number>> numbers = read_numbers(column, {sheet.separator, options.decimal_mark});
  const double bare_unit = bare_unit_of(column, measure);
  std::map<Duration, std::pair<int64_t, int>> values;  // with the line
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!numbers[i]) continue;
    const csv::Cell& cell = column.cells[i];
    const std::optional<double> unit = numbers[i]->unit.empty() ? bare_unit : size_of_unit(measure, numbers[i]->unit);
    const double amount = numbers[i]->value * unit.value_or(0) * options.factor;
    if (!unit || amount < 0 || amount > static_cast<double>(Resources::kLargest)) {
      throw Fault{cell.line, fmt::format("\"{}\" is not an amount of {}", cell.text, measure.name),
                  fmt::format("give the total that all the pods use, in {}", measure.example)};
    }
    const auto [earlier, is_new] = values.try_emplace(times.offsets[i], std::llround(amount), cell.line);
    if (is_new || earlier->second.first == std::llround(amount)) continue;
    throw Fault{
        cell.line,
        fmt::format("the time \"{}\" has another value on line {}", sheet.time.cells[i].text, earlier->second.second),
        "export one series, summed over the pods; where the clocks go back, export in UTC"};
  }
  if (values.empty()) {
    throw Fault{column.cells.front().line, fmt::format("the {} column has no values", measure.name),
                "fill it in, or pick another"};
  }
  std::vector<Curve::Point> points;
  points.reserve(values.size());
  for (const auto& [offset, value] : values) points.push_back({offset, value.first});
  return points;
}

}  // namespace

std::optional<Load> read_curves(std::string_view text, const std::string& file, const CurveOptions& options,
                                Diagnostics& diagnostics) {
  try {
    const csv::Sheet sheet = csv::read_sheet(text);
    refuse_several_series(sheet);
    const csv::Times times = read_times(sheet.time, {sheet.separator, options.decimal_mark}, options.dates);
    LoadColumns columns{chosen_column(sheet, options.cpu_column), chosen_column(sheet, options.memory_column)};
    if (columns.cpu == nullptr && columns.memory == nullptr) columns = columns_by_name(sheet);
    const std::optional<Duration> period = period_of(times, options);
    const auto curve = [&](const Column* column, const Measure& measure) -> std::optional<Curve> {
      if (column == nullptr) return std::nullopt;
      return Curve{points_of(*column, measure, sheet, times, options), period, options.interpolate};
    };
    Load load{curve(columns.cpu, kCpuMeasure), curve(columns.memory, kMemoryMeasure)};
    if (sheet.first_footer_line != 0) {
      diagnostics.warn({.file = file,
                        .line = sheet.first_footer_line,
                        .message = "the rows from here on have no time, and are left out"});
    }
    return load;
  } catch (const Fault& fault) {
    diagnostics.error({.file = file, .line = fault.line, .message = fault.message, .fix = fault.fix});
    return std::nullopt;
  }
}

}  // namespace stowage
