// The machine model: page cache, layout, queue, controller and device, as one deterministic state
// machine. It has no clock, thread or page content. Not thread-safe.
//
// The life of a written range, and what the listener is told:
//
//   write()          on_writeback        on_issue            on_durable
//   ───────► dirty ──────────────► queued ───────► in the ──────────────► durable
//            ▲   │                 (a segment)     controller or device
//            └───┘ a rewrite is absorbed
//
// 1. Every dirty byte becomes part of exactly one segment, unless discard() takes it first.
// 2. Every segment is named in exactly one on_durable, even if discard() has emptied it.
// 3. Segments that overlap become durable oldest first.
// 4. A sync is done only after on_durable for every version of the file present at the call.
// 5. Every ticket gets exactly one on_done, possibly before the call that carried it returns.
// 6. The times of on_issue, on_complete and on_done never fall, and never pass the latest `now`.
// 7. The outcome depends on the calls and their times only, not on how often advance() is called.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/io.h"
#include "scheduler/settings/settings.h"

namespace orderfs::scheduler {

using Ticket = std::uint64_t;     // the caller's name for a call that may have to wait
using SegmentId = std::uint64_t;  // rises with age: a later version has a larger id

// Called from inside Machine's methods; must not call back into the Machine.
class Listener {
 public:
  virtual ~Listener() = default;

  // The dirty bytes in `range`, which is page-aligned, are now the immutable `segment`.
  virtual void on_writeback(SegmentId segment, FileId file, Range range) = 0;

  // These segments go to stable storage now, in this order. If `real_request` is not 0 the device
  // is the real one, and the model waits for complete(real_request).
  virtual void on_durable(FileId file, std::span<const SegmentId> segments,
                          std::uint64_t real_request) = 0;

  virtual void on_issue(const DeviceRequest& request) = 0;
  // `service` is the medium's time spent on it, as in Gauges::busy; 0 if a cache absorbed it.
  virtual void on_complete(const DeviceRequest& request, Time when, Duration service) = 0;

  // The call may return at `when`.
  virtual void on_done(Ticket ticket, Time when, Stage waited_for) = 0;
};

struct Call {
  Time now;
  Ticket ticket = 0;
  ProcessId process = 0;
  FileId file = 0;
};

struct WriteMode {
  bool direct = false;  // O_DIRECT: past the page cache
  bool sync = false;    // O_SYNC or O_DSYNC with no separate sync to follow: durable when done
};

// Every method that takes a time first advances to it. Times never fall.
//
// Under `passthrough` nothing waits and no request is issued: a write is made durable and done
// inside its call. A switch to `passthrough` does the same to all that is held or parked.
class Machine {
 public:
  Machine(const Settings& settings, Listener& listener);
  ~Machine();

  // Introduces a file before its first use, or gives it a new path (relative to the mount).
  void name_file(FileId file, std::string_view path, Bytes size);
  // The file has no name and no descriptor left: discards all of it. The id is not used again.
  void remove_file(Time now, FileId file);

  // The bytes are accepted at once; throttling delays the ticket only.
  void write(const Call& call, Range range, WriteMode mode);
  void read(const Call& call, Range range, bool direct);
  // fsync, or fdatasync. The file may be a directory.
  void sync(const Call& call, bool data_only);
  // syncfs: call.file is ignored.
  void sync_all(const Call& call);
  // `flags` are SYNC_FILE_RANGE_*, and `advice` is POSIX_FADV_*.
  void sync_file_range(const Call& call, Range range, unsigned flags);
  void fadvise(const Call& call, Range range, int advice);

  // Truncate or punch: forgets the whole pages inside `range`. Segments keep their course (2).
  void discard(Time now, FileId file, Range range);
  // Makes all that is held for `file` (0: for every file) durable inside this call, with no
  // modelled wait and `real_request` 0. The device is still charged for the work.
  void land(Time now, FileId file);

  // Takes effect under load. A new layout, controller or device first drains the old one.
  void apply(Time now, const Settings& settings);
  // The real device has finished what on_durable handed it.
  void complete(Time now, std::uint64_t real_request);

  void advance(Time now);
  // When advance() next has something to do; nothing when the machine is at rest.
  std::optional<Time> next_event() const;

  const Settings& settings() const;
  Gauges gauges() const;
  // The segments that are issued or in a volatile cache and not yet durable, oldest first.
  std::vector<SegmentId> in_flight() const;

 private:
  std::unique_ptr<class Kernel> kernel_;
};

}  // namespace orderfs::scheduler
