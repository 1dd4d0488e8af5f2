#include "model/usage_profile.h"

#include <algorithm>
#include <cmath>

namespace stowage {
namespace {

// The points around a moment, with offsets from the start of the curve's first round.
struct TimeSeriesSegment {
  TimeSeries::Point from;
  std::optional<TimeSeries::Point> to;
};

TimeSeriesSegment segment_at(const TimeSeries& curve, Duration elapsed) {
  const Duration round = curve.period ? elapsed - elapsed % *curve.period : 0ms;
  const auto shifted = [](TimeSeries::Point point, Duration by) {
    return TimeSeries::Point{point.offset + by, point.value};
  };
  const std::vector<TimeSeries::Point>& points = curve.points;
  const auto next = std::upper_bound(points.begin(), points.end(), elapsed - round,
                                     [](Duration time, const TimeSeries::Point& point) { return time < point.offset; });
  if (next == points.begin()) {
    // In a later round, the round before runs on until the first point.
    const TimeSeries::Point from =
        round > 0ms ? shifted(points.back(), round - *curve.period) : TimeSeries::Point{0ms, next->value};
    return {from, shifted(*next, round)};
  }
  const TimeSeries::Point from = shifted(*std::prev(next), round);
  if (next != points.end()) return {from, shifted(*next, round)};
  if (!curve.period) return {from, std::nullopt};
  return {from, shifted(points.front(), round + *curve.period)};
}

}  // namespace

int64_t TimeSeries::at(Duration elapsed) const {
  const auto [from, to] = segment_at(*this, elapsed);
  if (!interpolate || !to) return from.value;
  const double share =
      static_cast<double>((elapsed - from.offset).count()) / static_cast<double>((to->offset - from.offset).count());
  return from.value + std::llround(share * static_cast<double>(to->value - from.value));
}

std::optional<Duration> TimeSeries::steady_until(Duration elapsed) const {
  const auto [from, to] = segment_at(*this, elapsed);
  if (!to) return std::nullopt;
  return interpolate && from.value != to->value ? elapsed + 1ms : to->offset;
}

}  // namespace stowage
