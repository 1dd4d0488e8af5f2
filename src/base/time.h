#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace stowage {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using Instant = std::chrono::sys_time<Duration>;

// Later than everything: what has not happened, or is not due.
inline constexpr Instant kNever = Instant::max();
// Earlier than everything, yet safe to subtract from: what is due at once.
inline constexpr Instant kInfinitePast{};

// Go's syntax ("1h30m", "1.5s", "0"), with "d" and "w" added.
std::optional<Duration> parse_duration(std::string_view text);
// Without zero parts: "1h30m", "2d5s", "0s".
std::string format_duration(Duration duration);
// As Go prints it, for messages that carry over from Kubernetes: "15m0s".
std::string format_go_duration(Duration duration);

// RFC 3339.
std::optional<Instant> parse_instant(std::string_view text);
// RFC 3339 in UTC, to the second.
std::string format_instant(Instant instant);

}  // namespace stowage
