#include "base/units.h"

#include <array>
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
                                          {"us", 1'000, " us µs μs "},
                                          {"ms", 1'000'000, " ms "},
                                          {"s", 1'000'000'000, " s sec second seconds "},
                                          {"min", 60'000'000'000, " min minute minutes "},
                                          {"h", 3'600'000'000'000, " h hour hours "}}};

// Keeps sums of a few quantities inside a signed 64-bit integer.
constexpr long double kLargestQuantity = 0x1p60L;

constexpr std::string_view kBitsAdvice =
    "it may mean bits; give bytes, with a capital B (8 bits are 1 byte)";

// The letters at the end of `text`.
std::string_view unit_of(std::string_view text) {
  const std::size_t last_digit = text.find_last_of("0123456789.");
  return last_digit == std::string_view::npos ? "" : trim(text.substr(last_digit + 1));
}

bool names_bits(std::string_view unit) {
  const std::string folded = lower(unit);
  return folded.find("bit") != std::string::npos || folded.ends_with("bps") ||
         (unit.ends_with('b') && unit != folded);
}

std::uint64_t parse_quantity(std::string_view text, std::span<const Unit> units,
                             std::string_view kind, std::string_view example) {
  const auto refuse = [&](std::string_view cause) {
    std::string names;
    for (const Unit& unit : units)
      names += fmt::format("{}{}", names.empty() ? "" : ", ", unit.name);
    return UsageError("'{}' is not a {}: {}; write it like {} (units: {})", printable(text), kind,
                      cause, example, names);
  };
  std::string_view rest = trim(text);
  const long double number = take_number<long double>(rest).value_or(NAN);
  if (std::isnan(number)) throw refuse("it starts with no number");
  if (number < 0) throw refuse("it is negative");
  const std::string suffix = lower(trim(rest));
  if (suffix.starts_with(','))
    throw refuse("it has a comma; use a point for a fraction, and nothing between thousands");
  if (suffix.empty()) {
    if (number == 0) return 0;
    throw refuse("it has no unit");
  }
  for (const Unit& unit : units) {
    if (suffix.find(' ') != std::string::npos) break;
    if (unit.aliases.find(" " + suffix + " ") == std::string_view::npos) continue;
    const long double value = std::round(number * unit.factor);
    if (value > kLargestQuantity) throw refuse("it is too large");
    // Many settings read 0 as "unlimited" or "off".
    if (value == 0 && number != 0) throw refuse("it is too small to tell from 0");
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
  if (names_bits(unit_of(text)))
    throw UsageError("'{}' is not a size: {}", printable(text), kBitsAdvice);
  return parse_quantity(text, kSizeUnits, "size", "200MB");
}

Bytes parse_rate(std::string_view text) {
  std::string_view size = trim(text);
  if (lower(size).ends_with("/s")) size.remove_suffix(2);
  if (const std::string_view unit = unit_of(size); names_bits(unit) || unit.ends_with('b')) {
    throw UsageError("'{}' is not a rate: {}, like 600MB/s", printable(text), kBitsAdvice);
  }
  return parse_quantity(size, kSizeUnits, "rate", "200MB/s");
}

Duration parse_duration(std::string_view text) {
  return Duration(parse_quantity(text, kTimeUnits, "time", "30s"));
}

std::optional<double> quantity_in(std::string_view text) {
  if (const std::optional<double> number = number_in<double>(trim(text))) return number;
  try {
    return lower(text).find('b') == std::string::npos ? to_seconds(parse_duration(text))
                                                      : static_cast<double>(parse_rate(text));
  } catch (const UsageError&) {
    return std::nullopt;
  }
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
