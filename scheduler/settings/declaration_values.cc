// Reads, spells, checks and scales the value of one setting.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "scheduler/settings/declarations.h"

namespace orderfs::scheduler {
namespace {

constexpr std::size_t kLongestLabel = 200;

template <typename T>
T parse_number(std::string_view text) {
  const std::optional<T> number = number_in<T>(text);
  if (!number) {
    const char* advice = text.ends_with('%') ? "; write a share like 0.5"
                         : text.find(',') != std::string_view::npos
                             ? "; write it like 3000 or 0.5, with no comma"
                             : "";
    throw UsageError("'{}' is not a {}{}", printable(text),
                     std::is_integral_v<T> ? "whole number from 0 to 4294967295" : "number",
                     advice);
  }
  return *number;
}

template <typename T>
T parse_as(std::string_view text, bool rate = false) {
  if constexpr (std::is_same_v<T, Bytes>) {
    return rate ? parse_rate(text) : parse_size(text);
  } else if constexpr (std::is_same_v<T, Duration>) {
    return parse_duration(text);
  } else {
    return parse_number<T>(text);
  }
}

bool parse_switch(const std::string& word) {
  if (word == "on" || word == "true" || word == "yes" || word == "1") return true;
  if (word == "off" || word == "false" || word == "no" || word == "0") return false;
  throw UsageError("'{}' is neither on nor off", printable(word));
}

}  // namespace

bool Declaration::per_device() const {
  return key.starts_with("layout.") || key.starts_with("queue.") ||
         key.starts_with("controller.") || key.starts_with("device");
}

bool Declaration::used_by(DeviceKind device) const {
  return devices.empty() || std::find(devices.begin(), devices.end(), device) != devices.end();
}

void Declaration::set(Settings& settings, std::string_view value) const {
  value = trim(value);
  std::string word = lower(value);
  const auto store = [&]<typename T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      *target = parse_switch(word);
    } else if constexpr (std::is_same_v<T, std::string>) {
      *target = printable(value).substr(0, kLongestLabel);
    } else if constexpr (std::is_enum_v<T>) {
      const auto choice = std::find(choices.begin(), choices.end(), word);
      if (choice == choices.end()) {
        const std::string hint = suggestion(word, choices);
        throw UsageError("'{}' is not one of {}{}", printable(value), allowed(), hint);
      }
      *target = static_cast<T>(choice - choices.begin());
    } else {
      T quantity{};
      if (word != range.zero || range.zero.empty())
        quantity = parse_as<T>(value, key.ends_with("rate"));
      const bool in_range =
          quantity >= parse_as<T>(range.least) && quantity <= parse_as<T>(range.most);
      if (!in_range && (range.zero.empty() || quantity != T{})) {
        throw UsageError("'{}' is out of range: use {}", printable(value), allowed());
      }
      *target = quantity;
    }
  };
  std::visit(store, field(settings));
}

std::string Declaration::get(const Settings& settings) const {
  const auto spell = [&]<typename T>(const T* value) -> std::string {
    if constexpr (std::is_same_v<T, bool>) {
      return *value ? "on" : "off";
    } else if constexpr (std::is_enum_v<T>) {
      return std::string(word_for(*value));
    } else if constexpr (std::is_same_v<T, Bytes>) {
      return exact_size(*value) + (key.ends_with("rate") ? "/s" : "");
    } else if constexpr (std::is_same_v<T, Duration>) {
      return exact_duration(*value);
    } else {
      return fmt::format("{}", *value);
    }
  };
  return std::visit(spell, field(const_cast<Settings&>(settings)));
}

std::string Declaration::allowed() const {
  if (!choices.empty()) return fmt::format("{}", fmt::join(choices, ", "));
  Settings probe;
  const Field kind = field(probe);
  if (std::holds_alternative<bool*>(kind)) return "on, off";
  if (std::holds_alternative<std::string*>(kind)) return "a name or a file";
  const char* unit = std::holds_alternative<Bytes*>(kind) && key.ends_with("rate") ? "/s" : "";
  return fmt::format("{}{} to {}{}{}", range.least, unit, range.most, unit,
                     range.zero.empty() ? "" : fmt::format(", or 0 ({})", range.zero));
}

void Declaration::scale(Settings& settings, double factor) const {
  // Sizes and periods stop at the ends of their range. A factor that did would falsify the rest.
  const auto multiply = [&]<typename T>(T* value) {
    if constexpr (std::is_same_v<T, double>) {
      set(settings, fmt::format("{}", *value * factor));
    } else if constexpr (std::is_same_v<T, Bytes>) {
      if (*value == 0) return;
      const double size = std::min(static_cast<double>(*value) * factor, 0x1p60);
      *value = std::clamp(static_cast<Bytes>(std::round(size / kKiB)) * kKiB,
                          parse_size(range.least), parse_size(range.most));
    } else if constexpr (std::is_same_v<T, std::uint32_t>) {
      if (*value == 0) return;
      *value =
          static_cast<T>(std::clamp(std::round(*value * factor), parse_number<double>(range.least),
                                    parse_number<double>(range.most)));
    } else if constexpr (std::is_same_v<T, Duration>) {
      if (*value == Duration::zero()) return;
      const double micros = std::min(to_seconds(*value) * factor * 1e6, 1e15);
      *value = std::clamp<Duration>(std::chrono::microseconds(std::llround(micros)),
                                    parse_duration(range.least), parse_duration(range.most));
    }
  };
  std::visit(multiply, field(settings));
}

}  // namespace orderfs::scheduler
