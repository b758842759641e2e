// Sizes and times, and their spelling. Every size and address in orderfs is in bytes.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace orderfs {

using Bytes = std::uint64_t;
inline constexpr Bytes kKiB = 1024;
inline constexpr Bytes kMiB = 1024 * kKiB;
inline constexpr Bytes kGiB = 1024 * kMiB;
inline constexpr Bytes kTiB = 1024 * kGiB;
inline constexpr Bytes kPageSize = 4 * kKiB;
inline constexpr Bytes kSectorSize = 512;

using Duration = std::chrono::nanoseconds;

// Counts from the start of a mount or a replay. It has no now(): whoever drives the model says.
struct RunClock {};
using Time = std::chrono::time_point<RunClock, Duration>;

constexpr double to_seconds(Duration duration) {
  return static_cast<double>(duration.count()) / 1e9;
}
constexpr double to_milliseconds(Duration duration) {
  return static_cast<double>(duration.count()) / 1e6;
}
constexpr Duration from_seconds(double seconds) {
  return Duration(static_cast<std::int64_t>(seconds * 1e9 + (seconds < 0 ? -0.5 : 0.5)));
}

// Adds to a sum of times. The sum stops at the largest duration and does not overflow.
constexpr void add_time(Duration& sum, Duration more) {
  sum = more > Duration::max() - sum ? Duration::max() : sum + more;
}

// "200MB", "200 mb", "1.5GiB", "0". Units are binary, as in PostgreSQL. Throws UsageError, also
// for a unit that may mean bits, such as "Mb" or "Gbit".
Bytes parse_size(std::string_view text);
// Bytes a second: a size, with or without "/s". Links are rated in bits, so here "mb" is refused
// too.
Bytes parse_rate(std::string_view text);
// "30s", "0.5 ms", "15min", "0". Throws UsageError.
Duration parse_duration(std::string_view text);

// A number, a size, a rate or a time, to compare with others of its kind. Nothing for other text.
std::optional<double> quantity_in(std::string_view text);

// In the largest unit that divides it, so it parses back to the same value: "200MB", "1500us".
std::string exact_size(Bytes size);
std::string exact_duration(Duration duration);

// About three digits, for people: "1.46 GB", "12.3 ms".
std::string human_size(Bytes size);
std::string human_duration(Duration duration);

}  // namespace orderfs
