#include "tests/support/programs.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "tests/support/temp_dir.h"

namespace orderfs::test {

std::filesystem::path source_dir() { return ORDERFS_SOURCE_DIR; }
std::filesystem::path build_dir() { return ORDERFS_BUILD_DIR; }
std::string orderfs_path() { return build_dir() / "orderfs"; }

Finished run(const std::vector<std::string>& command, int seconds) {
  std::vector<std::string> words{"timeout", "--foreground", "-k", "10", std::to_string(seconds)};
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const TempDir dir;
  const std::string out = dir / "out";
  const std::string err = dir / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run {}: {}", command.front(), errno_text(error));
  int status = 0;
  while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out, kGiB),
          read_file(err)};
}

Finished run_orderfs(std::vector<std::string> arguments, int seconds) {
  arguments.insert(arguments.begin(), orderfs_path());
  return run(arguments, seconds);
}

std::string output_of(const Finished& finished) {
  if (finished.status != 0) {
    throw Error("exit status {}: {}{}", finished.status, finished.err, finished.out);
  }
  return finished.out;
}

}  // namespace orderfs::test
