#include "manifest/scenario/load_step.h"

#include <absl/algorithm/container.h>

#include <array>
#include <filesystem>

#include "apimachinery/schema/hints.h"
#include "apimachinery/schema/scalars.h"
#include "base/format.h"
#include "base/input_text.h"
#include "base/json_fields.h"
#include "csv/timeseries/time_series_file.h"

namespace stowage::manifest {
namespace {

constexpr std::array<std::string_view, 7> kCurveKeys{"column",      "memoryColumn", "factor", "repeat",
                                                     "interpolate", "decimalMark",  "dates"};

std::string column_choice(const StepFields& step, std::string_view key) {
  const json::value* value = step.find(key);
  return value != nullptr && value->is_int64() ? std::to_string(value->get_int64())
                                               : std::string(step.text(key, "cpu"));
}

// The index of the field's value in `words`.
std::optional<size_t> either_word(const StepFields& step, std::string_view key, std::array<std::string_view, 2> words) {
  if (step.find(key) == nullptr) return std::nullopt;
  const auto* found = absl::c_find(words, fields::text(*step.find(key)));
  if (found != words.end()) return found - words.begin();
  step.error(key, fmt::format(R"(must be "{}" or "{}")", words[0], words[1]));
  return std::nullopt;
}

csv::TimeSeriesOptions time_series_options(const StepFields& step) {
  csv::TimeSeriesOptions options{column_choice(step, "column"), column_choice(step, "memoryColumn")};
  if (const json::value* factor = step.find("factor")) {
    options.factor = factor->is_number() ? factor->to_number<double>() : 0;
    if (options.factor <= 0) step.error("factor", "must be a number above zero", "write it as `factor: 1.5`");
  }
  if (const json::value* repeat = step.find("repeat")) {
    options.repeat = !repeat->is_bool() || repeat->get_bool();
    options.period = parse_duration(fields::text(*repeat));
    if (const auto excess = apimachinery::schema::excess_of_duration(fields::text(*repeat))) {
      step.error("repeat", excess->message, excess->fix);
    } else if (!repeat->is_bool() && options.period.value_or(0s) <= 0s) {
      step.error("repeat", "must be true, false or a duration", "write it as `repeat: true` or `repeat: 24h`");
    }
  }
  if (const json::value* interpolate = step.find("interpolate")) {
    options.interpolate = interpolate->is_bool() && interpolate->get_bool();
    if (!interpolate->is_bool()) step.error("interpolate", "must be true or false", "write it without quotes");
  }
  if (const auto mark = either_word(step, "decimalMark", {".", ","})) options.decimal_mark = *mark == 0 ? '.' : ',';
  if (const auto order = either_word(step, "dates", {"day-first", "month-first"})) {
    options.dates = *order == 0 ? csv::DateOrder::kDayFirst : csv::DateOrder::kMonthFirst;
  }
  return options;
}

UsageProfile usage_from_file(const StepFields& step) {
  const int errors = step.diagnostics().error_count();
  const std::string_view name = step.text("curve", "traffic.csv");
  const csv::TimeSeriesOptions options = time_series_options(step);
  if (step.diagnostics().error_count() > errors) return {};
  const std::string path = (std::filesystem::path(step.scenario().file).parent_path() / name).string();
  std::shared_ptr<InputText> input;
  try {
    input = InputText::open(path);
  } catch (const std::runtime_error& error) {
    step.error("curve", fmt::format("{} {}", path, error.what()), "a path starts from the Scenario's own folder");
    return {};
  }
  return csv::read_curves(input->view(), path, options, step.diagnostics()).value_or(UsageProfile{});
}

void read_steady_amount(const StepFields& step, std::string_view key, std::optional<TimeSeries>& curve,
                        std::vector<std::string>& words) {
  if (step.find(key) == nullptr) return;
  const bool is_cpu = key == "cpu";
  const std::optional<Quantity> amount = apimachinery::schema::quantity_of(*step.find(key));
  const int64_t value = !amount ? -1 : is_cpu ? amount->milli() : amount->value();
  if (value < 0 || value > Resources::kMax) {
    return step.error(key, "must be a quantity, zero or more",
                      fmt::format("give the total that all the pods use, as in `{}: {}`", key, is_cpu ? "40" : "64Gi"));
  }
  if (curve) return step.error(key, fmt::format("the curve gives {} already", key), "keep one of the two");
  if (const auto slip = apimachinery::schema::hint_for_quantity(key, *step.find(key)))
    step.warn(key, slip->message, slip->fix);
  curve = TimeSeries{{{0s, value}}};
  words.push_back(fmt::format("{} {}", amount->str(), key));
}

}  // namespace

std::vector<std::string_view> load_step_keys() {
  std::vector<std::string_view> keys{"cpu", "memory", "curve"};
  keys.insert(keys.end(), kCurveKeys.begin(), kCurveKeys.end());
  return keys;
}

Step decode_load_step(const StepFields& step, std::string_view key) {
  const ResourceArg target = step.target(
      key, {"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DaemonSet", "Job", "CronJob"});
  UsageProfile load;
  std::vector<std::string> words;
  if (const json::value* file = step.find("curve")) {
    load = usage_from_file(step);
    const std::optional<TimeSeries>& curve = load.milli_cpu ? load.milli_cpu : load.memory;
    words.emplace_back(fields::text(*file));
    if (curve && curve->period) words.back() += " every " + format_duration(*curve->period);
    words.back() += fmt::format(" ({})", csv::summary_of(load));
  } else {
    for (const std::string_view of_curve : kCurveKeys) {
      if (step.find(of_curve) != nullptr) step.error(of_curve, "applies to a curve only", "remove it");
    }
    if (step.find("cpu") == nullptr && step.find("memory") == nullptr) {
      step.error(key, "needs `cpu`, `memory` or `curve`", "add, for example, `cpu: 40` or `curve: traffic.csv`");
    }
  }
  read_steady_amount(step, "cpu", load.milli_cpu, words);
  read_steady_amount(step, "memory", load.memory, words);
  return {step::SetUsage{target, std::make_shared<const UsageProfile>(std::move(load))},
          fmt::format("load {} with {}", target.str(), fmt::join(words, " and "))};
}

}  // namespace stowage::manifest
