#include "apiserver/usage_profile_json.h"

#include <stdexcept>

#include "base/json_fields.h"
#include "model/resources.h"

namespace stowage::apiserver {
namespace {

namespace json = boost::json;

json::object curve_json(const TimeSeries& curve) {
  json::array points;
  for (const TimeSeries::Point& point : curve.points) points.push_back(json::array{point.offset.count(), point.value});
  json::object out{{"interpolate", curve.interpolate}};
  out["points"] = std::move(points);
  if (curve.period) out["period"] = curve.period->count();
  return out;
}

TimeSeries curve_from(const json::object& object) {
  constexpr Duration kMaxCurve = std::chrono::years(1000);
  TimeSeries curve{.interpolate = fields::is_true(object, "interpolate")};
  Duration last{-1};
  bool is_sound = true;
  for (const json::value& item : object.at("points").as_array()) {
    const TimeSeries::Point point{Duration(item.at(0).as_int64()), item.at(1).as_int64()};
    is_sound = is_sound && point.offset > last && point.value >= 0 && point.value <= Resources::kMax;
    last = curve.points.emplace_back(point).offset;
  }
  if (const std::optional<int64_t> period = fields::integer(object, "period")) curve.period = Duration(*period);
  const Duration end = curve.period.value_or(kMaxCurve);
  if (!is_sound || curve.points.empty() || end <= 0s || end < last || end > kMaxCurve) {
    throw std::invalid_argument("a curve needs points at rising times, within its period");
  }
  return curve;
}

}  // namespace

json::object load_json(const UsageProfile& load) {
  json::object out;
  if (load.milli_cpu) out["milliCpu"] = curve_json(*load.milli_cpu);
  if (load.memory) out["memory"] = curve_json(*load.memory);
  return out;
}

std::shared_ptr<const UsageProfile> load_from(const json::value& value) {
  UsageProfile load;
  if (const json::object* curve = fields::object(value.as_object(), "milliCpu")) load.milli_cpu = curve_from(*curve);
  if (const json::object* curve = fields::object(value.as_object(), "memory")) load.memory = curve_from(*curve);
  return std::make_shared<const UsageProfile>(std::move(load));
}

}  // namespace stowage::apiserver
