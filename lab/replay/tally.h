// The device work in a stream of events, the checkpointer's part of it, and the waits for syncs.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "stats/analysis/device_work.h"

namespace orderfs::lab {

class Tally {
 public:
  struct Figures : stats::DeviceWork {  // of all the devices
    double seek_bytes = 0;  // from the end of each read or write to the start of the device's next
    std::uint64_t checkpointer_calls = 0;  // its write calls
    std::uint64_t checkpointer_writes = 0;
    Duration checkpointer_busy{};
    std::uint64_t syncs = 0;
    Duration sync_time{};
    Duration longest_sync{};
  };

  // A whole event of any kind.
  void add(const trace::Event& event);

  // Or its parts, as they become known. Requests come in order of issue.
  void name_process(const trace::Event& definition);
  void add_request(const trace::Event& request);
  void add_service(Duration service, ProcessId origin);
  void add_call(trace::Op op, std::uint8_t flags, ProcessId process, Duration duration);

  // Counts from 0 again.
  void restart() { figures_ = {}; }
  const Figures& figures() const { return figures_; }

 private:
  bool is_checkpointer(ProcessId id) const {
    return id < checkpointers_.size() && checkpointers_[id];
  }

  Figures figures_;
  std::vector<bool> checkpointers_;
  std::array<Bytes, 256> position_{};  // by device; 0 before its first request
};

}  // namespace orderfs::lab
