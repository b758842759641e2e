// What the daemon keeps for one client thread. It needs the engine's lock, but for what the reader
// allows, the ids and `harmless`.
#pragma once

#include <atomic>
#include <vector>

#include "fs/engine/surroundings.h"
#include "fs/shortcut/ring_reader.h"
#include "fs/shortcut/shared_memory.h"
#include "trace/writer.h"

namespace orderfs::fs {

struct Ring {
  Ring(SharedMemory<orderfs_ring> memory, Duration zero, pid_t its_thread, pid_t its_process)
      : shared(std::move(memory)),
        reader(*shared.memory, zero),
        thread(its_thread),
        process(its_process) {}

  // A call that is in the trace without its outcome.
  struct Begun {
    Time start;     // as the ring has it
    Time recorded;  // as the trace has it
    trace::Writer::Handle record = 0;
  };

  SharedMemory<orderfs_ring> shared;
  RingReader reader;
  const pid_t thread;
  const pid_t process;
  ProcessId id = 0;  // in the trace
  std::optional<Begun> begun;
  std::atomic<std::uint64_t> harmless = 0;  // a call that need not be awaited again

  // For the sweeper.
  std::uint32_t swept = 0;  // events taken by then
  unsigned checks = 0;      // of the thread's title
  Time checked;
};

// A transfer that may be running although its lease no longer covers it.
struct Straggler {
  std::shared_ptr<Ring> ring;
  RingReader::OpenCall call;
};

// Returns when none of them can take effect unseen (invariant 5 of control/short_cut.h). `asker`
// is the thread whose request is being served. Call it without the engine's lock.
void stop_stragglers(std::vector<Straggler> stragglers, pid_t asker, WorkerPool& workers);

}  // namespace orderfs::fs
