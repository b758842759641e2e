// What happened in a short time: who waited, and whose work the storage had.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "stats/analysis/recorded_settings.h"
#include "stats/explain/explain.h"

namespace orderfs::stats::explain {

// What a client can wait for. A `sync` is one of a program that has no WAL, and a `silence` is the
// time between two commits of the regular clients.
enum class WaitKind : std::uint8_t { commit, sync, read, write, transaction, silence };
inline constexpr std::array kCallKinds{WaitKind::commit, WaitKind::sync, WaitKind::read,
                                       WaitKind::write};
inline constexpr std::size_t kWaitKinds = 6;

template <typename T>
struct ByKind : std::array<T, kWaitKinds> {
  T& operator[](WaitKind kind) { return this->data()[static_cast<std::size_t>(kind)]; }
  const T& operator[](WaitKind kind) const { return this->data()[static_cast<std::size_t>(kind)]; }
};

struct Wait : TimeRange {
  WaitKind kind = WaitKind::commit;
  Stage stage = Stage::none;
  bool by_host = false;  // most of it was not the model's
  FileId file = 0;
  Duration own{};  // what a transaction's script always takes, as by sleeping

  Duration delay() const { return length() - own; }
};

// Nothing shorter is ever a stall.
inline constexpr Duration kShortestStall = std::chrono::milliseconds(20);

struct Waits {
  std::uint64_t count = 0;
  Duration total{};
  Wait worst;
  std::array<std::uint32_t, 10> at_least{};  // kShortestStall, and each doubling of it

  void add(const Wait& wait) {
    ++count;
    add_time(total, wait.length());
    if (wait.delay() > worst.delay()) worst = wait;
    for (std::size_t i = 0; i < at_least.size() && wait.length() >= kShortestStall * (1 << i);
         ++i) {
      ++at_least[i];
    }
  }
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

struct Slice : TimeRange {
  ByKind<Waits> waits{};  // inside the window only; a transaction's is where it ended
  bool has_clients = false;
  bool delayed_by_fault = false;
  std::vector<Work> work;
  std::uint64_t checkpoint = 0;  // the latest to begin
  Time checkpoint_began;
  Time checkpoint_seen;  // when it was last under way
  std::shared_ptr<const RecordedSettings> settings;
};

}  // namespace orderfs::stats::explain
