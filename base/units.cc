#include "base/units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace orderfs {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t factor;
  std::string_view aliases;  // lower case, each between spaces
};

constexpr std::array<Unit, 5> kSizeUnits{{{"B", 1, " b byte bytes "},
                                          {"kB", kKiB, " kb k kib "},
                                          {"MB", kMiB, " mb m mib "},
                                          {"GB", kGiB, " gb g gib "},
                                          {"TB", kTiB, " tb t tib "}}};
constexpr std::array<Unit, 6> kTimeUnits{{{"ns", 1, " ns "},
                                          {"us", 1'000, " us µs "},
                                          {"ms", 1'000'000, " ms "},
                                          {"s", 1'000'000'000, " s sec second seconds "},
                                          {"min", 60'000'000'000, " min minute minutes "},
                                          {"h", 3'600'000'000'000, " h hour hours "}}};

// Keeps sums of a few quantities inside a signed 64-bit integer.
constexpr long double kLargestQuantity = 0x1p60L;

std::uint64_t parse_quantity(std::string_view text, std::span<const Unit> units,
                             std::string_view kind, std::string_view example) {
  const auto refuse = [&](std::string_view cause) {
    std::string names;
    for (const Unit& unit : units)
      names += fmt::format("{}{}", names.empty() ? "" : ", ", unit.name);
    return UsageError("'{}' is not a {}: {}; write it like {} (units: {})", printable(text), kind,
                      cause, example, names);
  };
  const std::string_view trimmed = trim(text);
  long double number = 0;
  const auto [rest, error] = std::from_chars(trimmed.begin(), trimmed.end(), number);
  if (error != std::errc() || !std::isfinite(number)) throw refuse("it starts with no number");
  if (number < 0) throw refuse("it is negative");
  const std::string suffix = lower(trim(std::string_view(rest, trimmed.end())));
  if (suffix.empty()) {
    if (number == 0) return 0;
    throw refuse("it has no unit");
  }
  for (const Unit& unit : units) {
    if (suffix.find(' ') != std::string::npos) break;
    if (unit.aliases.find(" " + suffix + " ") == std::string_view::npos) continue;
    const long double value = std::round(number * unit.factor);
    if (value > kLargestQuantity) throw refuse("it is too large");
    return static_cast<std::uint64_t>(value);
  }
  throw refuse("the unit is unknown");
}

std::string exact_quantity(std::uint64_t value, std::span<const Unit> units) {
  if (value == 0) return "0";
  const Unit* best = units.data();
  for (const Unit& unit : units) {
    if (value % unit.factor == 0) best = &unit;
  }
  return fmt::format("{}{}", value / best->factor, best->name);
}

std::string human_quantity(std::uint64_t value, std::span<const Unit> units) {
  const Unit* best = units.data();
  for (const Unit& unit : units) {
    if (value >= unit.factor) best = &unit;
  }
  const double scaled = static_cast<double>(value) / static_cast<double>(best->factor);
  const int decimals = best->factor == 1 || scaled >= 100 ? 0 : scaled >= 10 ? 1 : 2;
  return fmt::format("{:.{}f} {}", scaled, decimals, best->name);
}

}  // namespace

Bytes parse_size(std::string_view text) {
  return parse_quantity(text, kSizeUnits, "size", "200MB");
}

Duration parse_duration(std::string_view text) {
  return Duration(parse_quantity(text, kTimeUnits, "time", "30s"));
}

std::string exact_size(Bytes size) { return exact_quantity(size, kSizeUnits); }

std::string exact_duration(Duration duration) {
  return exact_quantity(duration.count(), kTimeUnits);
}

std::string human_size(Bytes size) { return human_quantity(size, kSizeUnits); }

std::string human_duration(Duration duration) {
  if (duration < Duration::zero()) return "-" + human_duration(-duration);
  return human_quantity(duration.count(), std::span(kTimeUnits).first(4));
}

}  // namespace orderfs
