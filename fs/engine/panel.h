// The engine's control panel: what a user can do to the machine as a whole. Thread-safe.
#pragma once

#include "control/messages.h"
#include "fs/engine/calls.h"

namespace orderfs::fs {

using control::Unlanded;

struct EngineStatus {
  Duration uptime{};
  scheduler::Settings settings;
  Gauges gauges;
  Bytes held = 0;
  std::uint64_t waiting_calls = 0;
  CallCounts calls;
  Core::DeviceWork device;
  Histogram lateness;
  std::vector<Unlanded> failed;
  std::vector<Fault> faults;
};

class Panel {
 public:
  struct Change {
    std::string key;
    std::string from;
    std::string to;
  };

  // Records the first settings.
  Panel(Core& core, Files& files, Calls& calls);

  // `check` may refuse the new settings by throwing. A `mark` is recorded just before the change,
  // at the same instant.
  std::vector<Change> change_settings(std::span<const scheduler::Assignment> assignments,
                                      const std::function<void(const scheduler::Settings&)>& check,
                                      const std::optional<std::string>& mark = std::nullopt);
  EngineStatus status();
  // Records the gauges as they are now, for someone who is about to read the trace.
  void sample();

  // Lands all that is held, and returns what the backing files refused.
  std::vector<Unlanded> drain();
  // Runs the model to rest without waiting for the clock. Later calls pass straight through.
  void stop_modelling();

  // Throws Error if a power cut would make no sense now.
  void check_can_cut_power();
  // Fails all waiting and later calls, and returns what was lost. Throws as the check does.
  std::vector<Unlanded> cut_power(const control::PowerCut& cut);

 private:
  void refuse_pointless_cut() REQUIRES(core_.mutex);
  bool at_rest() REQUIRES(core_.mutex);
  std::vector<Unlanded> unlanded(bool failed_only) REQUIRES(core_.mutex);

  Core& core_;
  Files& files_;
  Calls& calls_;
  bool modelling_ GUARDED_BY(core_.mutex) = true;
};

}  // namespace orderfs::fs
