#include "stats/analysis/recorded_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace orderfs::stats {
namespace {

constexpr std::size_t kMostSettings = 1000;
constexpr std::size_t kLongestSetting = 1024;  // a key or a value

}  // namespace

std::string what_if_in(std::string_view lines) {
  RecordedSettings settings;
  settings.apply(lines);
  return settings.all().contains(kWhatIfKey) ? settings.all().at(kWhatIfKey) : "";
}

std::string what_if_warning(const std::string& what_if) {
  return fmt::format(
      "This is the what-if '{}': orderfs rewrote the checkpointer's writes, and no server made "
      "them "
      "that way.",
      what_if);
}

std::string RecordedSettings::apply(std::string_view lines) {
  std::string changes;
  for (const std::string_view line : split(lines, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string key(line.substr(0, std::min(equals, kLongestSetting)));
    if (values_.size() == kMostSettings && !values_.contains(key)) continue;
    values_[key] = line.substr(equals + 1, kLongestSetting);
    changes += fmt::format("{}{}", changes.empty() ? "" : " ", line);
  }
  real_ = {value("device") == "real"};
  // Route i is device i + 1. A route that was removed leaves its other keys behind.
  for (const std::string& route : split_list(value("routes"))) {
    real_.push_back(value(fmt::format("route.{}.device", route)) == "real");
  }
  return changes;
}

std::string_view RecordedSettings::value(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::string_view() : found->second;
}

}  // namespace orderfs::stats
