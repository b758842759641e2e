// A trace as slices of 100 ms: who waited in each, and whose work the storage had. A time without
// events has none. When there are too many, neighbours that are far from any long wait become one,
// so memory is bounded and stalls keep their detail.
#pragma once

#include <span>

#include "stats/analysis/recorded_settings.h"
#include "stats/explain/explain.h"

namespace orderfs::stats::explain {

// What a client can wait for. A `sync` is one of a program that has no WAL, and a `silence` is the
// time between two commits of the regular clients.
enum class WaitKind : std::uint8_t { commit, sync, read, write, transaction, silence };
// From the one that tells most about a load.
inline constexpr std::array kWaitKinds{WaitKind::transaction, WaitKind::commit, WaitKind::sync,
                                       WaitKind::read,        WaitKind::write,  WaitKind::silence};
template <typename T>
using ByKind = ByEnum<WaitKind, kWaitKinds.size(), T>;

inline constexpr Duration kSliceWidth = std::chrono::milliseconds(100);
inline constexpr Duration kShortestStall = std::chrono::milliseconds(20);
inline constexpr Duration kLeadUp = std::chrono::seconds(2);  // in which a cause is looked for

struct Wait : TimeRange {
  WaitKind kind = WaitKind::commit;
  Stage stage = Stage::none;
  bool by_host = false;  // most of it was not the model's
  FileId file = 0;
  Duration own{};  // what a transaction's script always takes, as by sleeping

  Duration delay() const { return length() - own; }
};

struct Waits {
  std::uint64_t count = 0;
  Duration total{};
  Wait worst;
  std::array<std::uint32_t, 10> at_least{};  // kShortestStall, and each doubling of it

  void add(const Wait& wait);
  void operator+=(const Waits& more);
};

enum class Task : std::uint8_t {
  wal,
  new_segment,
  checkpoint_write,
  checkpoint_sync,  // also the pages of others that its syncs force out
  vacuum,
  temporary,
  read,
  data,    // any other writes
  kernel,  // the journal, and what the flusher writes of files that are not the server's
};

// The file with most of the bytes, if one has over half of them (Boyer and Moore's vote).
struct MainFile {
  FileId id = 0;
  Bytes lead = 0;

  void operator+=(const MainFile& other) {
    const bool same = other.id == id;
    if (other.lead > lead) id = other.id;
    lead = same ? lead + other.lead : std::max(lead, other.lead) - std::min(lead, other.lead);
  }
};

// One process's part in one task. Process 0 stands for the many whose parts are small.
struct Work {
  Task task = Task::data;
  std::uint8_t device = 0;
  ProcessId process = 0;
  // At the device. Where that is not modelled, these are presumed from syncs, hints and slow reads.
  Duration busy{};
  Bytes bytes = 0;
  Time until;
  // By its calls:
  Bytes written = 0;
  std::uint64_t flushes = 0;  // of the WAL
  MainFile file;

  std::uint64_t key() const {
    return std::uint64_t{process} << 16 | device << 8 | static_cast<std::uint8_t>(task);
  }
  Work& operator+=(const Work& other) {
    add_time(busy, other.busy);
    bytes += other.bytes;
    until = std::max(until, other.until);
    written += other.written;
    flushes += other.flushes;
    file += other.file;
    return *this;
  }
};

// The latest checkpoint to begin.
struct CheckpointSeen {
  std::uint64_t number = 0;
  Time began;
  Time seen;  // when it was last under way
};

struct Slice : TimeRange {
  ByKind<Waits> waits{};  // a call's is where it began, and a transaction's where it ended
  bool has_clients = false;
  bool delayed_by_fault = false;
  std::vector<Work> work;
  CheckpointSeen checkpoint;
  std::shared_ptr<const RecordedSettings> settings;
};

// Adds `work` to the entry with its key. Once there are `most`, a new process counts as process 0.
void add_work(std::vector<Work>& list, Work work, std::size_t most);

class Slices {
 public:
  Slices();

  // Makes the slice of `time` the latest, unless a later one is. It inherits what lasts.
  void reach(Time time);
  Slice& latest() { return slices_.back(); }
  void add(const Work& work);
  // To the slice of `time`, or the last one before it.
  void add(const Wait& wait, Time time);
  // Before anything is read.
  void close();

  const std::vector<Slice>& all() const { return slices_; }
  std::span<const Slice> during(TimeRange range) const;

 private:
  void compact();

  std::vector<Slice> slices_;
  std::array<std::uint16_t, 4096> places_{};  // by a hash of a key: where it may be in the latest
};

}  // namespace orderfs::stats::explain
