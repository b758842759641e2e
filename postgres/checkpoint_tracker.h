// Finds the checkpoints of one server in a stream of events.
//
// The patched server marks them. A stock server's are read off its checkpointer's calls:
//
//   opens pg_logical/snapshots    the checkpoint begins
//   writes a relation or SLRU     the first starts the write phase
//   syncs a relation or SLRU      the first starts the sync phase; there may be none
//   writes and syncs pg_control   it may have ended: restartpoints do this more than once
//   opens pg_wal                  it did end, at the last of those
//
// Either way, the counts are of what the trace shows. What the server claims is kept beside them.
#pragma once

#include <optional>
#include <string>

#include "postgres/paths.h"
#include "postgres/roles.h"
#include "trace/event.h"

namespace orderfs::postgres {

struct Checkpoint {
  // begin <= write_begin <= sync_begin <= sync_end <= end. A phase that it lacks is empty.
  Time begin;
  Time write_begin;
  Time sync_begin;
  Time sync_end;
  Time end;

  std::uint64_t buffers_written = 0;  // relation pages that the checkpointer wrote
  std::uint64_t slru_pages_written = 0;
  std::uint64_t files_synced = 0;  // relation and SLRU segments
  Duration longest_sync{};

  bool marked = false;  // by the patched server, which alone supplies the rest
  std::string cause;    // "time", "wal", "immediate", "shutdown", ...
  std::string kind;     // "checkpoint" or "restartpoint"
  std::optional<bool> sorted;
  std::optional<std::uint64_t> server_buffers_chosen;
  std::optional<std::uint64_t> server_buffers_written;
  std::optional<std::uint64_t> server_files_synced;

  Duration write_time() const { return sync_begin - write_begin; }
  Duration sync_time() const { return sync_end - sync_begin; }
};

class CheckpointTracker {
 public:
  enum class Phase : std::uint8_t { idle, preparing, writing, syncing };
  enum class Step : std::uint8_t {
    none,
    began,    // if one was under way, it never ended
    may_end,  // if the next other step is `ended`, this event was the checkpoint's last
    ended,    // with a mark, at this event; else at the last `may_end`
  };

  // `role` is that of the event's process, and `kind` that of its file.
  Step observe(const trace::Event& event, Role role, FileKind kind) {
    const bool relevant =
        role == Role::checkpointer || event.process == owner_ || event.op == trace::Op::mark;
    return relevant ? follow(event, role, kind) : Step::none;
  }

  Phase phase() const { return phase_; }
  // The checkpoint under way, as if it ended at `now`.
  Checkpoint so_far(Time now) const;
  // The latest that is over: after `ended`, that one; after `began`, one that never ended.
  const Checkpoint& last() const { return last_; }
  // A checkpointer went on after another had begun: more than one server uses the mount.
  bool saw_several_servers() const { return several_servers_; }

 private:
  Step follow(const trace::Event& event, Role role, FileKind kind);
  Step follow_mark(const trace::Event& event);
  Step follow_call(const trace::Event& event, FileKind kind);
  Step begin(const trace::Event& event);
  Step end(Time when);
  void reach(Phase phase, Time when);

  Phase phase_ = Phase::idle;
  Checkpoint current_;
  Checkpoint last_;
  Bytes relation_bytes_ = 0;
  std::optional<Time> control_written_;
  ProcessId owner_ = 0;
  std::optional<ProcessId> displaced_;
  bool several_servers_ = false;
};

}  // namespace orderfs::postgres
