// Follows a stall to the work that was in its way, and that work to whoever caused it.
#pragma once

#include "stats/explain/periods.h"

namespace orderfs::stats::explain {

enum class StallCause : std::uint8_t {
  checkpoint_write,
  checkpoint_sync,
  full_page_writes,
  bulk_wal,
  bulk_data,
  vacuum,
  temp_files,
  read_misses,
  wal_segments,
  writeback,
  device,
  not_io,
  host,  // it held calls that the model had let go
};
inline constexpr std::size_t kStallCauses = static_cast<std::size_t>(StallCause::host) + 1;

enum class Limit : std::uint8_t { unknown, throughput, iops, seeks, dirty, journal };

struct Finding {
  Period period;
  StallCause cause = StallCause::not_io;
  const Slice* slice = nullptr;  // the stall's last, for its settings and its checkpoint
  RecordedDevice device;         // that the clients waited for
  Limit limit = Limit::unknown;

  // The part of the work in the way that the cause accounts for.
  double share = 0;
  double checkpoint_share = 0;  // the same for a checkpoint
  Bytes bytes = 0;
  ProcessId process = 0;  // if most of it was one's
  FileId file = 0;        // the same; for WAL, the table that the process wrote

  bool unforced =
      false;  // it is only known that the bytes were dirty, and not that they were written
  double slowdown = 0;  // of a modelled device, against its best earlier self
  bool fault = false;   // an injected one delayed calls
};

Finding find_cause(const Period& period, const Timeline& timeline, const Catalog& catalog);

}  // namespace orderfs::stats::explain
