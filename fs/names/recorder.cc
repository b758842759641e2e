#include "fs/names/recorder.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <fstream>

#include "base/error.h"
#include "base/text.h"

namespace orderfs::fs {

Recorder::Recorder(const std::filesystem::path& log) {
  if (log.empty()) return;
  log_.reset(::open(log.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  output_.reset(::open(trace::output_pipe_for(log).c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (!log_ || !output_) throw Error("cannot log to {}: {}", log.native(), errno_text(errno));
  reader_ = std::jthread([this](const std::stop_token& stop) {
    for (pollfd pipe{output_.get(), POLLIN, 0}; !stop.stop_requested();) {
      if (::poll(&pipe, 1, 20) <= 0) continue;
      const Lock lock(mutex_);
      take_output();
    }
  });
}

Recorder::~Recorder() {
  reader_ = {};
  add({.kind = Kind::end});
}

void Recorder::add(const trace::Change& change, std::string_view name, std::string_view data) {
  if (!log_) return;
  const Lock lock(mutex_);
  take_output();
  whole_ = whole_ && write_all(log_.get(), trace::record_of(change, name, data)) == 0;
}

// One read empties a pipe of any size that a user may give it. A loop might never end.
void Recorder::take_output() {
  static std::string buffer(kMiB, '\0');
  const ssize_t got = ::read(output_.get(), buffer.data(), buffer.size());
  if (got <= 0) return;
  const std::string_view text(buffer.data(), got);
  whole_ = whole_ && write_all(log_.get(), trace::record_of({Kind::output}, {}, text)) == 0;
}

void Recorder::write(pid_t thread, const trace::Change& change, std::string_view data, bool syncs) {
  add(change, {}, data);
  if (!log_ || !syncs) return;
  const Lock lock(mutex_);
  // The kernel may have split the write.
  expected_.try_emplace(thread, Range{change.offset, 0}).first->second.length += data.size();
}

void Recorder::sync(pid_t thread, ino_t inode, bool data_only) {
  if (!log_) return;
  Range range;
  if (const Lock lock(mutex_); const auto entry = expected_.extract(thread)) range = entry.mapped();
  add({data_only ? Kind::fdatasync : Kind::fsync, inode, range.offset, range.length});
}

void Recorder::syncfs(pid_t thread) {
  while (log_ && thread > 1) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/status", thread)), status, '\0');
    thread = number_after<pid_t>("\nPPid:", status);
    if (thread == ::getppid()) return add({Kind::syncfs});
  }
}

}  // namespace orderfs::fs
