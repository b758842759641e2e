// The device work in a stream of events, the checkpointer's part of it, and the waits for syncs.
#pragma once

#include <array>
#include <utility>

#include "base/histogram.h"
#include "stats/analysis/catalog.h"
#include "stats/analysis/device_work.h"

namespace orderfs::lab {

struct ReplayWork : stats::DeviceWork {  // of all the devices
  double seek_bytes = 0;  // from the end of each read or write to the start of the device's next
  stats::DeviceWork checkpointer;
  std::uint64_t checkpointer_calls = 0;  // its write calls
  Histogram syncs;
};

class Tally {
 public:
  // Takes any event. Requests come in order of issue.
  void add(const trace::Event& event) {
    using trace::Op;
    if (event.op == Op::process) catalog_.add(event);
    if (trace::is_request(event.op)) charge(stats::DeviceWork::of(event), event.process);
    if (event.op == Op::device_read || event.op == Op::device_write) {
      const Bytes from = std::exchange(position_[event.device], event.address + event.length);
      if (from != 0)
        work.seek_bytes += std::max(from, event.address) - std::min(from, event.address);
    }
    if (event.op == Op::write && is_checkpointer(event.process)) ++work.checkpointer_calls;
    if (trace::waits_for_durability(event.op, event.flags)) work.syncs.add(event.outcome.duration);
  }
  // For what was not yet known when its request was added.
  void charge(const stats::DeviceWork& done, ProcessId origin) {
    work += done;
    if (is_checkpointer(origin)) work.checkpointer += done;
  }

  ReplayWork work;

 private:
  bool is_checkpointer(ProcessId id) const {
    return catalog_.process(id).role == postgres::Role::checkpointer;
  }

  stats::Catalog catalog_;
  std::array<Bytes, 256> position_{};  // by device; 0 before its first request
};

}  // namespace orderfs::lab
