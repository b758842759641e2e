// The steps from a timeline to an episode: when clients waited, whose work was in their way, and
// what to say and to try about it.
#pragma once

#include "stats/explain/timeline.h"

namespace orderfs::stats::explain {

// A time in which clients waited far longer than usual.
struct Period : TimeRange {
  Wait worst;                   // a transaction, if any was slow
  std::optional<Wait> call;     // the worst of those that account for it; if none, no I/O does
  std::vector<TimeRange> held;  // when such calls waited, in order and apart
  Duration held_time{};
  bool only_commits = true;  // were among them
  bool throttled = false;    // some waited at the dirty limit
  bool by_host = false;
  CheckpointSeen checkpoint;
};

// The shortest delay of this kind that is a stall. Duration::max() if there is none.
Duration stall_threshold(const Timeline& timeline, WaitKind kind);
// In order of time, without those that held up no client, as in a shutdown.
std::vector<Period> find_periods(const Timeline& timeline);

// Those before `device` are somebody's work. The `host` held calls that the model had let go.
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
  host
};
template <typename T>
using ByCause = ByEnum<StallCause, static_cast<std::size_t>(StallCause::host) + 1, T>;

enum class Limit : std::uint8_t { unknown, throughput, iops, seeks };

struct Finding : Period {
  StallCause cause = StallCause::not_io;
  RecordedDevice device;  // that the clients waited for
  Limit limit = Limit::unknown;
  double slowdown = 1;    // of a modelled device, against a while before
  bool fault = false;     // an injected one delayed calls
  bool unforced = false;  // the bytes are only known to have been dirty, and not to be written

  // Of the work in the way:
  double share = 0;
  double checkpoint_share = 0;
  bool checkpoint_follows = false;  // from the cause, whose work then includes the checkpoint's
  Bytes bytes = 0;
  bool of_sorts = false;    // temporary files, and not temporary tables
  bool by_backend = false;  // and not by the server's own processes
  ProcessId process = 0;    // if most of the cause's was one's
  FileId file = 0;          // the same; for WAL, the table that the process wrote

  // What the server says, by its log or its marks. Each is empty if it says nothing.
  std::string checkpoint_cause;  // "time", "wal", "immediate", ...
  std::string vacuumed;          // the table of an autovacuum that was under way
  std::string lock;              // "process 12 still waiting for ShareLock on transaction 7"
};

// `finding` has its period, and what the server says.
void find_cause(Finding& finding, const Timeline& timeline, const Catalog& catalog);

// Fills in the cause, who and the limit, and adds the sentences about them.
void describe(const Finding& finding, const Catalog& catalog, const postgres::RelationNames& names,
              Episode& episode);
// `data` is the size of the files that were read.
std::vector<std::string> advise(const Finding& finding, const Summary& summary, Bytes data);

}  // namespace orderfs::stats::explain
