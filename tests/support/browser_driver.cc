#include "tests/support/browser_driver.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"

namespace orderfs::test {

BrowserProcess::BrowserProcess(const std::filesystem::path& home, std::vector<std::string> command,
                               const std::vector<int>& inherited)
    : log_(home / "log") {
  command.insert(command.begin(), {"env", "HOME=" + home.string()});
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, log_.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  int number = 3;
  for (const int fd : inherited) posix_spawn_file_actions_adddup2(&actions, fd, number++);
  const int error = ::posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run the browser: {}", errno_text(error));
}

// Its driver has asked it to end.
BrowserProcess::~BrowserProcess() {
  for (int waits = 0; ::waitpid(pid_, nullptr, WNOHANG) == 0; ++waits) {
    if (waits == 500) ::kill(pid_, SIGKILL);
    ::usleep(20'000);
  }
}

void BrowserProcess::read_more(const Fd& from, std::string& unread) const {
  constexpr int kPatienceMs = 90'000;
  pollfd wanted{.fd = from.get(), .events = POLLIN};
  char buffer[65536];
  const ssize_t length =
      ::poll(&wanted, 1, kPatienceMs) == 1 ? ::read(from.get(), buffer, sizeof buffer) : 0;
  if (length <= 0) throw Error("the browser does not answer: {}", read_file(log_));
  unread.append(buffer, length);
}

}  // namespace orderfs::test
