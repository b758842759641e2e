// Turns events and transactions into slices, and keeps what is usual. Not thread-safe.
#pragma once

#include "base/histogram.h"
#include "stats/explain/logs.h"
#include "stats/explain/slices.h"

namespace orderfs::stats::explain {

// What a real device of modest speed would need for these bytes in sequence.
inline Duration presumed_time(Bytes bytes) { return Duration(20 * std::min(bytes, kTiB)); }

class Timeline {
 public:
  // Of one kind of wait, inside the window.
  struct Usual {
    Histogram each;
    Histogram worst_of_second;
    Histogram total_of_second;
    std::optional<Time> under_way;  // when the load had made a few, inside the window or not
  };
  // Over the whole trace.
  struct Process {
    Bytes written = 0;
    std::uint64_t flushes = 0;
    std::uint64_t scattered_reads = 0;
    std::array<std::pair<FileId, Bytes>, 2> ends{};  // of its latest read, and write but on the WAL
    Time last_commit;
    bool vacuums = false;

    bool regular() const { return flushes >= 5 || scattered_reads >= 50; }
  };

  Timeline(const Window& window, const trace::Header& header,
           const std::vector<std::filesystem::path>& latency_logs);

  void add(const trace::Event& event, const Summarizer& summarizer);
  void close();

  const Slices& slices() const { return slices_; }
  const Usual& usual(WaitKind kind) const { return usual_[kind]; }
  const Process& process(ProcessId id) const {
    return *processes_.find(processes_.find(id) ? id : 0);
  }
  Bytes data_size() const { return data_size_; }  // of the files that were read
  std::uint8_t device_of(FileId id) const { return files_.find(id) ? files_.find(id)->device : 0; }
  const Process& steadiest() const { return *steadiest_; }  // it has the most commits
  bool virtual_time() const { return virtual_time_; }
  TimeRange window() const { return {walk_.begin(), walk_.end()}; }

 private:
  struct File {
    std::uint8_t device = 0;
    bool new_segment = false;
    bool temporary = false;
    Bytes unread = 0;         // its size, until it is first read
    std::vector<Work> dirty;  // without a model: what no sync or hint has sent to the device
  };

  void reach(Time time);
  void add_transactions(Time until);
  void add_wait(const Wait& wait, Time time);
  Work work_of(const trace::Event& event, const Summarizer& summarizer);
  void add_request(const trace::Event& event, const Summarizer& summarizer);
  void add_call(const trace::Event& event, const Summarizer& summarizer);
  void note_wait(const trace::Event& event, const Catalog& catalog, bool of_wal, bool scattered);
  void presume_work(const trace::Event& event, Work work, bool scattered);
  const RecordedSettings& settings() { return *slices_.latest().settings; }

  WindowWalk walk_;
  bool virtual_time_;
  bool modelled_ = false;
  Bytes data_size_ = 0;
  PgbenchLogs logs_;
  Slices slices_;
  ByKind<Usual> usual_{};
  ByKind<std::uint64_t> seen_{};
  ByKind<Waits> second_{};
  Time second_ends_;
  std::optional<Time> last_commit_;  // of a regular client
  IdTable<Process> processes_;
  const Process* steadiest_ = &processes_[0];
  IdTable<File> files_;
  std::array<std::vector<Work>, 256> unflushed_;  // by device: its writes since its last flush
};

}  // namespace orderfs::stats::explain
