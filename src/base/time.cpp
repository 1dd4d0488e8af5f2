#include "base/time.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

namespace stowage {
namespace {

struct TimeUnit {
  std::string_view name;
  double milliseconds;
};
// "ms" stands before "m", since the first prefix wins.
constexpr std::array<TimeUnit, 8> kTimeUnits{
    {{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 3.6e6}, {"d", 8.64e7}, {"w", 6.048e8}}};
// Go's own limit, 292 years, which also keeps sums of instants and durations far from overflow.
constexpr double kLongestMilliseconds = 9.2e12;

std::string seconds_text(Duration duration) { return fmt::format("{}s", static_cast<double>(duration.count()) / 1e3); }

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text == "0") return Duration{0};
  if (text.empty()) return std::nullopt;

  double total = 0;
  while (!text.empty()) {
    const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
    double amount = 0;
    const auto [end, error] = std::from_chars(number.begin(), number.end(), amount);
    if (error != std::errc{} || end != number.end()) return std::nullopt;
    text.remove_prefix(number.size());
    const auto* unit = kTimeUnits.begin();
    while (unit != kTimeUnits.end() && !text.starts_with(unit->name)) ++unit;
    if (unit == kTimeUnits.end()) return std::nullopt;
    text.remove_prefix(unit->name.size());
    total += amount * unit->milliseconds;
  }
  if (total > kLongestMilliseconds) return std::nullopt;
  return Duration{std::llround(negative ? -total : total)};
}

std::string format_duration(Duration duration) {
  if (duration < 0s) return "-" + format_duration(-duration);
  std::string text;
  for (const auto& [name, unit] : {std::pair<char, Duration>{'d', 24h}, {'h', 1h}, {'m', 1min}}) {
    if (duration >= unit) text += fmt::format("{}{}", duration / unit, name);
    duration %= unit;
  }
  return duration > 0s || text.empty() ? text + seconds_text(duration) : text;
}

std::string format_go_duration(Duration duration) {
  if (duration < 0s) return "-" + format_go_duration(-duration);
  if (duration > 0s && duration < 1s) return fmt::format("{}ms", duration.count());
  std::string text;
  if (duration >= 1h) text += fmt::format("{}h", duration / 1h);
  if (duration >= 1min) text += fmt::format("{}m", duration % 1h / 1min);
  return text + seconds_text(duration % 1min);
}

std::optional<Instant> parse_instant(std::string_view text) {
  absl::Time time;
  if (text.empty() || text[0] < '0' || text[0] > '9') return std::nullopt;  // absl also reads "infinite-future"
  if (!absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &time, nullptr)) return std::nullopt;
  if (absl::ToCivilYear(time, absl::UTCTimeZone()).year() > 9999) return std::nullopt;
  return Instant{Duration{absl::ToUnixMillis(time)}};
}

std::string format_instant(Instant instant) {
  const auto day = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date{day};
  const Duration time = instant - day;
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), time / 1h,
                     time % 1h / 1min, time % 1min / 1s);
}

}  // namespace stowage
