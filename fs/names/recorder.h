// Adds to the log of changes (trace/change_log.h). Thread-safe. In it these hold:
//
// 1. A call is logged before it returns, and after all that was printed before it began.
// 2. Callers wait for the log's disk. If a record is lost all the same, the log has no `end`.
#pragma once

#include <map>
#include <thread>

#include "base/fd.h"
#include "base/io.h"
#include "base/mutex.h"
#include "trace/change_log.h"

namespace orderfs::fs {

class Recorder {
 public:
  using Kind = trace::Change::Kind;

  // With no log it does nothing. Throws Error.
  explicit Recorder(const std::filesystem::path& log);
  ~Recorder();
  bool is_on() const { return static_cast<bool>(log_); }

  void add(const trace::Change& change, std::string_view name = {}, std::string_view data = {});
  // If it `syncs`, the thread's next sync is this write's, and covers no more.
  void write(pid_t thread, const trace::Change& change, std::string_view data, bool syncs);
  void sync(pid_t thread, ino_t inode, bool data_only);
  // Anybody on the host may call sync, so it counts only from those whom our parent has started.
  void syncfs(pid_t thread);

 private:
  void take_output() REQUIRES(mutex_);

  Fd log_;
  Fd output_;
  Mutex mutex_;
  bool whole_ GUARDED_BY(mutex_) = true;
  std::map<pid_t, Range> expected_ GUARDED_BY(mutex_);
  std::jthread reader_;  // so that a program which only prints does not fill the pipe
};

}  // namespace orderfs::fs
