// Which process a thread id belongs to, and their names. Not thread-safe, but for the static
// methods.
//
// A process may retitle itself after its first call, and pids are reused, so an answer is checked
// again at its first 8 uses, at the 16th, 32nd... and when it is a second old. Other calls never
// touch /proc.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <unordered_map>

#include "base/io.h"

namespace orderfs::fs {

class Processes {
 public:
  struct Identity {
    pid_t pid = 0;
    std::string started;  // tells a reused id from its last owner
    std::string title;    // with the name of the thread, as a trace has them
    bool titled = false;  // otherwise the title is only the name of the program
    friend bool operator==(const Identity&, const Identity&) = default;
  };
  struct Update {
    ProcessId id = 0;
    bool changed = false;  // the trace needs a definition
  };

  // Nothing if it is time to inspect() the thread and update().
  std::optional<ProcessId> find(pid_t thread, Time now);

  // `runs_on` says that the thread does not wait for the request that names it.
  static Identity inspect(pid_t thread, bool runs_on);
  static pid_t process_of(pid_t thread);
  // Whether a signal is ending the thread. Like inspect(), it only reads /proc.
  static bool was_killed(pid_t thread);
  // A halted thread is stopped or dead, and so in no system call. A busy one runs, or waits for a
  // disk.
  enum class Activity : std::uint8_t { busy, asleep, halted };
  static Activity activity_of(pid_t thread);
  static bool has_ended(pid_t thread);
  Update update(pid_t thread, const Identity& identity, Time now);

 private:
  struct Entry {
    ProcessId id = 0;
    std::uint64_t uses = 0;
    Time checked;
    Identity identity;
  };

  std::unordered_map<pid_t, Entry> entries_;
  std::size_t sweep_at_ = 1024;
  ProcessId last_id_ = 0;
};

}  // namespace orderfs::fs
