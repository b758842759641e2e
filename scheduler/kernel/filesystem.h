// One mounted device. It gives files their space, turns their pages into requests, makes jobs wait
// for room in the device's queue, and wakes them when their requests complete.
//
// The queue_ methods return false, or nothing, when they have parked the job in the line for the
// queue. The job then repeats the call when it runs again.
#pragma once

#include <deque>

#include "scheduler/block/volume.h"
#include "scheduler/cache/flusher.h"
#include "scheduler/kernel/journal.h"
#include "scheduler/kernel/shared.h"

namespace orderfs::scheduler {

// On whose behalf dirty pages are written.
struct Writer {
  Cause cause = Cause::none;
  ProcessId process = 0;
  std::uint64_t age = 0;  // pages dirtied after this sequence number are not its concern
  bool waits = false;     // for the requests to complete
  bool fua = false;
};

class Filesystem final : private RequestEvents {
 public:
  Filesystem(Shared& shared, std::uint8_t device) : shared_(shared), device_(device) {}

  // Replaces the volume, which holds no request, by a new one; by none if `storage` is null.
  void mount(const Storage* storage);
  // While it is draining, nothing new enters the queue.
  void configure(const QueueSettings& queue, bool draining);
  // Forgets every job that waits here.
  void abandon();

  // Gives the file space for its whole size.
  void allocate(File& file) {
    file.extents.cover(file.size, volume_->storage().layout.extent, next_free_);
  }
  // The file's metadata has changed, so the journal has something to commit.
  void note_change(File& file, bool resized);
  // The same for a write, which may leave the file's own metadata as it is.
  void note_write(File& file, bool resized);

  // Queues one request for the dirty pages at the start of `within`, and returns its range.
  std::optional<Range> queue_write(Job& job, File& file, Range within, const Writer& writer);
  // The same whatever the queue holds, for pages that the caller then makes durable itself.
  void force_write(File& file, Range within);
  // Queues reads of the pages that the page cache lacks; of all of them if the cause is `direct`.
  bool queue_reads(Job& job, File& file, Range pages, Cause cause, ProcessId process);
  bool queue_journal_write(Job& job, Journal::Part part);
  // Queues a flush, unless the first `writes` completed writes are stable already.
  bool queue_flush(Job& job, std::uint64_t writes, Cause cause, ProcessId process);

  void wait_for_room(Job& job) { job.park(line_, Stage::queue); }
  // Runs the jobs that wait, while the queue has room for them. False if none ran.
  bool serve_line();
  Time next_event() const;

  std::uint8_t device() const { return device_; }
  Volume& volume() const { return *volume_; }
  Flusher& flusher() { return flusher_; }
  Journal& journal() { return journal_; }

 private:
  Request& make_request() override { return shared_.requests.make(); }
  void issued(Request& request) override { shared_.requests.issued(shared_.now, request); }
  bool durable(Request& request, bool on_real_device) override;
  void completed(Request& request) override;
  void recycle(Request& request) override;

  bool finds_room(Job& job, Request& request, const Writer& writer);
  bool passes_wbt(Job& job, const Writer& writer, bool has_turn);
  bool serve_throttled();
  bool serve_greedy();
  Request& new_request(RequestKind kind, Cause cause);
  Request& request_for(File& file, RequestKind kind, Range pages, Cause cause, ProcessId process);
  Request& next_write(File& file, Range within, const Writer& writer);
  void submit_write(File& file, Request& request, bool indexed);

  Shared& shared_;
  std::uint8_t device_;
  std::unique_ptr<Volume> volume_;  // null while no route leads here
  bool draining_ = false;
  Bytes next_free_ = 0;
  Flusher flusher_;
  ChunkSize chunk_size_;
  Journal journal_;
  JobList line_;  // they wait for room in the queue, or for the end of a drain
  struct Throttled {
    Job* job;
    Wbt::Urgency urgency;
  };
  std::deque<Throttled> throttled_;  // they wait for writeback throttling
  struct Greedy {
    Job* job;
    Thread thread;
  };
  std::vector<Greedy> greedy_;  // their threads have all that queue.process_size allows

  // Both are values of Requests::writes_completed().
  std::uint64_t last_write_ = 0;  // when this device last completed a write
  std::uint64_t flushed_ = 0;     // the writes up to here are stable
};

}  // namespace orderfs::scheduler
