// What a device did. The statistics, a run's figures and a replay all count it with this.
#pragma once

#include "trace/event.h"

namespace orderfs::stats {

struct DeviceWork {
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  std::uint64_t flushes = 0;
  std::uint64_t destages = 0;
  Bytes read_bytes = 0;
  Bytes written_bytes = 0;
  Duration busy{};  // the medium's time

  // Of those that the queue issued. A destage moves bytes that a write has already brought.
  std::uint64_t requests() const { return reads + writes + flushes; }
  Bytes bytes() const { return read_bytes + written_bytes; }

  // Of one event, and nothing unless it is a request.
  static DeviceWork of(const trace::Event& event) {
    using trace::Op;
    const Duration busy = event.outcome.service;
    if (event.op == Op::device_read) return {.reads = 1, .read_bytes = event.length, .busy = busy};
    if (event.op == Op::device_flush) return {.flushes = 1, .busy = busy};
    if (event.op == Op::destage) return {.destages = 1, .busy = busy};
    if (event.op != Op::device_write) return {};
    return {.writes = 1, .written_bytes = event.length, .busy = busy};
  }

  DeviceWork& operator+=(const DeviceWork& other) {
    reads += other.reads;
    writes += other.writes;
    flushes += other.flushes;
    destages += other.destages;
    read_bytes += other.read_bytes;
    written_bytes += other.written_bytes;
    add_time(busy, other.busy);
    return *this;
  }
};

}  // namespace orderfs::stats
