// The settings in force at a point of a trace. They are kept as recorded, in text, because a trace
// may come from a release with other settings. Only this class knows what their values mean.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace orderfs::stats {

// A replay that rewrote its calls lists this among its first settings.
inline constexpr const char* kWhatIfKey = "what-if";
// Its value in the text of a `set` event, or "".
std::string what_if_in(std::string_view lines);
// The sentence that goes with every figure of such a replay.
std::string what_if_warning(const std::string& what_if);

struct RecordedDevice {
  std::string route;  // empty for the data device
  std::string noun = "disk";
  bool modelled = false;  // if not, the rest is not known
  bool rotates = false;
  double slowdown = 1;
  // For writes, before the slowdown:
  double member_rate = 1;  // bytes a second
  double rate = 1;         // of all the members
  double iops = 1;
  double cost = 0;  // seconds for a small read, and a large write and its flush
};

class RecordedSettings {
 public:
  // Takes the text of a `set` event, and returns what it set as "KEY=VALUE KEY=VALUE".
  std::string apply(std::string_view lines);

  const std::map<std::string, std::string>& all() const { return values_; }
  std::string_view value(const std::string& key) const;  // empty if it is not set
  std::string_view policy() const { return value("policy"); }
  bool modelled() const { return !policy().empty() && policy() != "passthrough"; }
  bool backing_cache() const { return value("durability") == "backing-cache"; }
  bool is_real(std::uint8_t device) const { return device < real_.size() && real_[device]; }
  RecordedDevice device(std::uint8_t number) const;

 private:
  std::map<std::string, std::string> values_;
  std::vector<bool> real_;  // by device
};

}  // namespace orderfs::stats
