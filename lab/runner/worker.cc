#include "lab/runner/worker.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "lab/host/process.h"
#include "lab/host/workspace.h"

namespace orderfs::lab {

Worker::Worker(const std::function<void()>& work)
    : complaint_(::memfd_create("complaint", MFD_CLOEXEC)) {
  const pid_t runner = ::getpid();
  if (!complaint_ || (pid_ = ::fork()) < 0) {
    throw Error("cannot start a process for the run: {}", errno_text(errno));
  }
  if (pid_ > 0) return;
  // It never returns: the objects up the stack are the runner's to destroy.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  try {
    if (::prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && ::getppid() == runner) work();
  } catch (const std::exception& error) {
    write_all(complaint_.get(), error.what());
  }
  if (::waitpid(-1, nullptr, WNOHANG) >= 0) end_orphans(0);
  ::_exit(0);
}

Worker::~Worker() {
  interrupt();
  // Its server and its daemon may each take the time that Process::stop() allows.
  if (wall_clock().wait_uninterrupted([this] { return !running(); }, 5 * kQuickAnswer)) return;
  ::kill(pid_, SIGKILL);
}

void Worker::interrupt() {
  if (running()) ::kill(pid_, SIGTERM);
}

bool Worker::running() {
  int status = 0;
  if (!status_ && ::waitpid(pid_, &status, WNOHANG) != 0) status_ = status;
  return !status_;
}

std::string Worker::failure() const {
  if (status_ && WIFSIGNALED(*status_)) {
    return fmt::format("a signal ended the run's process ({})", ::strsignal(WTERMSIG(*status_)));
  }
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(0, ::pread(complaint_.get(), text.data(), text.size(), 0)));
  return text;
}

}  // namespace orderfs::lab
