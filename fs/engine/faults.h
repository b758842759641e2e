// Injected faults: the ones in force, and how often each may still fire. Not thread-safe.
#pragma once

#include <algorithm>
#include <cerrno>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "control/messages.h"

namespace orderfs::fs {

using control::Fault;

class Faults {
 public:
  // Throws UsageError for a fault that makes no sense, or one too many.
  void add(const Fault& fault) {
    if (fault.error == 0 && fault.delay <= Duration::zero()) {
      throw UsageError("the fault does nothing; give --error or --delay");
    }
    if (fault.drop_dirty && (fault.on != Fault::On::sync || fault.error == 0)) {
      throw UsageError("--drop-dirty follows a failed sync; give --on sync and --error");
    }
    if (fault.delay > kLongestDelay) {
      throw UsageError("a delay may be {} at most", exact_duration(kLongestDelay));
    }
    if (fault.times == 0U) throw UsageError("--times must be 1 or more");
    if (fault.pattern.size() > kLongestPattern) {
      throw UsageError("a path pattern may have {} characters at most", kLongestPattern);
    }
    if (fault.pattern.starts_with('/')) {
      throw UsageError("the path pattern is relative to the mount; leave out the leading slash");
    }
    if (faults_.size() >= kMostFaults) {
      throw UsageError("{} faults are set already; remove them with --clear", kMostFaults);
    }
    faults_.push_back(fault);
  }
  const std::vector<Fault>& all() const { return faults_; }

  // The oldest fault on such calls that `applies`, counted as fired.
  std::optional<Fault> fire(Fault::On on, const std::function<bool(const Fault&)>& applies) {
    const auto match = std::find_if(faults_.begin(), faults_.end(), [&](const Fault& fault) {
      return fault.on == on && applies(fault);
    });
    if (match == faults_.end()) return std::nullopt;
    Fault fired = *match;
    if (match->times && --*match->times == 0) faults_.erase(match);
    return fired;
  }

 private:
  static constexpr std::size_t kMostFaults = 16;
  static constexpr std::size_t kLongestPattern = 128;
  // A caller in another pid namespace cannot be freed when it is killed, so a delay has to end.
  static constexpr Duration kLongestDelay = std::chrono::minutes(10);

  std::vector<Fault> faults_;
};

}  // namespace orderfs::fs
