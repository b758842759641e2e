// What a trace holds: events in order of their start. Enumerators are stored by value: add to
// them and to their names (names.h), and never renumber.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/io.h"

namespace orderfs::trace {

// What a trace says about itself.
struct Header {
  std::string program_version;
  bool replayed = false;       // virtual time: no duration in it was measured
  bool virtual_clock = false;  // real programs made the calls, and all times are modelled
  bool reads_traced = false;   // every read reached the daemon
  std::int64_t started_unix_ns = 0;
  std::string directory;  // the backing directory
};

enum class Op : std::uint8_t {
  // Definitions. Each comes before the first use of its id, and again when the name changes.
  file,     // file; text: path relative to the mount ("." is the root); length: size
  process,  // process; offset: pid; text: title (arguments joined by spaces)

  // The application's calls.
  read,
  write,
  fsync,
  fdatasync,
  syncfs,
  hint,       // sync_file_range (detail: flags), or with kFadvise posix_fadvise (detail: advice);
              // length 0 runs to the end of the file
  truncate,   // offset: the new size
  fallocate,  // detail: mode
  create,
  rename,  // text: the new path; `file` definitions for all that moved follow
  unlink,
  opendir,
  remove,  // the file has no name and no descriptor left
  land,    // its held bytes were made durable with no modelled wait

  // Notes.
  mark,    // detail: orderfs_mark_kind; text
  set,     // text: KEY=VALUE lines. The first event of a trace lists every setting, later ones
           // list what changed
  fault,   // an injected fault fired on `file`; text says which
  crash,   // the power was cut
  lost,    // length: how many events are missing here
  sample,  // gauges

  // The model's requests. detail: Cause.
  device_read,
  device_write,
  device_flush,
  destage,
};

enum Flag : std::uint8_t {
  kShim = 1,         // came by the shim's ioctl
  kDirect = 2,       // O_DIRECT
  kSynchronous = 4,  // a write that was durable when it returned (WriteMode::sync)
  kMapped = 8,       // the kernel's writeback of a shared mapping
  kFadvise = 16,
  kDirectory = 32,   // `file` is a directory
  kUnfinished = 64,  // the trace ends before the outcome; set by the reader
  kReplaces = 128,   // a rename over another file, which starts the writeback of `file`
};

// What is known only when a call or a request ends.
struct Outcome {
  Duration duration{};        // calls: measured, from arrival to reply; requests: from issue
  Duration late{};            // calls that the model delayed: the reply's time less the model's
  Duration service{};         // requests: the medium's time
  Stage stage = Stage::none;  // calls: `none` unless the model delayed it
  std::uint8_t error = 0;     // errno
};

struct Event {
  Time time;
  Op op = Op::mark;
  std::uint8_t flags = 0;
  std::uint8_t detail = 0;
  std::uint8_t device = 0;  // requests
  ProcessId process = 0;    // for a request, its origin
  FileId file = 0;
  std::uint32_t parts = 0;  // requests
  Bytes offset = 0;
  Bytes length = 0;
  Bytes address = 0;      // requests
  Duration queue_wait{};  // requests: from entering the queue to `time`
  Outcome outcome;

  // Borrowed. The writer copies them. Those from a reader are valid until its next event.
  std::string_view text;
  const Gauges* gauges = nullptr;
};

constexpr bool is_request(Op op) { return op >= Op::device_read && op <= Op::destage; }
constexpr bool is_sync(Op op) { return op == Op::fsync || op == Op::fdatasync || op == Op::syncfs; }

// A sync, or a write under O_SYNC or O_DSYNC.
constexpr bool waits_for_durability(Op op, std::uint8_t flags) {
  return is_sync(op) || (op == Op::write && (flags & kSynchronous) != 0);
}

// Such a call that is known to have succeeded.
constexpr bool makes_durable(const Event& event) {
  return waits_for_durability(event.op, event.flags) && event.outcome.error == 0 &&
         (event.flags & kUnfinished) == 0;
}

inline Event request_event(const DeviceRequest& request) {
  constexpr Op kOps[] = {Op::device_read, Op::device_write, Op::device_flush, Op::destage};
  return {.time = request.issued,
          .op = kOps[static_cast<int>(request.kind)],
          .detail = static_cast<std::uint8_t>(request.cause),
          .device = request.device,
          .process = request.origin,
          .file = request.file,
          .parts = request.parts,
          .offset = request.range.offset,
          .length = request.range.length,
          .address = request.address,
          .queue_wait = request.issued - request.queued};
}

// The text of a `process` event. It is the title, which is the arguments joined by spaces. For a
// thread other than the main one, a null byte and the thread's name follow.
inline constexpr char kThreadNameFollows = '\0';

constexpr std::string_view title_of(const Event& process) {
  return process.text.substr(0, process.text.find(kThreadNameFollows));
}

// Empty for a main thread.
constexpr std::string_view thread_name_of(const Event& process) {
  const std::size_t title = title_of(process).size();
  return title == process.text.size() ? std::string_view() : process.text.substr(title + 1);
}

}  // namespace orderfs::trace
