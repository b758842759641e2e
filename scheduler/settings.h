// Every setting of the machine, and its spelling as KEY=VALUE.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace orderfs::scheduler {

struct Settings {
  std::string policy = "passthrough";
  std::string durability = "host";  // or "backing-cache"
  struct Cache {
    Bytes size = 0;  // 0: unlimited, and reads never miss
    Bytes dirty_limit = 256 * kMiB;
  } cache;

  bool passthrough() const { return policy == "passthrough"; }
};

struct Assignment {
  std::string key;
  std::string value;
  friend bool operator==(const Assignment&, const Assignment&) = default;
};

// Splits "KEY=VALUE". Throws UsageError.
Assignment parse_assignment(std::string_view text);

// `base` with the changes made in order, then checked as a whole. Throws UsageError.
Settings with(Settings base, std::span<const Assignment> changes);

// Every setting, spelt so that with(Settings{}, list(s)) gives s again.
std::vector<Assignment> list(const Settings& settings);

// A built-in profile or a TOML file, as assignments that set everything but `durability`.
// Throws UsageError.
std::vector<Assignment> load_profile(const std::string& name_or_path);

// The shortest time in which the data device can serve a request; 0 for the real device.
Duration fastest_service(const Settings& settings);

}  // namespace orderfs::scheduler
