#include "lab/host/workspace.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/processes.h"
#include "control/mount_table.h"
#include "lab/host/process.h"

namespace orderfs::lab {
namespace {

// The janitor is a shell and not a fork of the runner, so that it survives when somebody kills
// every process called orderfs.
constexpr const char* kJanitorScript = R"(
trap '' HUP INT TERM
read -r _
for station in "$1"/run-*; do
  if [ -d "$station/linux" ]; then umount -l "$station/linux"; fi
  fusermount3 -u -z "$station/mount" || umount -l "$station/mount"
done
rm -rf --one-file-system "$1" "$2"
)";

std::filesystem::path make_unique_directory(const std::filesystem::path& parent, const char* stem,
                                            const char* advice = "") {
  std::string path = std::filesystem::absolute(parent) / fmt::format("{}.XXXXXX", stem);
  if (::mkdtemp(path.data()) == nullptr) {
    throw Error("cannot make a directory in {}: {}{}", parent.string(), errno_text(errno), advice);
  }
  return std::filesystem::canonical(path);
}

// Kills this process's children, which after PR_SET_CHILD_SUBREAPER include all its orphans.
void end_orphans(pid_t spared) {
  const auto none_left = [spared] {
    bool none = true;
    for (const ListedProcess& process : list_processes()) {
      if (process.parent != ::getpid() || process.pid == spared) continue;
      ::kill(process.pid, SIGKILL);
      ::waitpid(process.pid, nullptr, WNOHANG);
      none = false;
    }
    return none;
  };
  wait_uninterrupted(none_left, kQuickAnswer);
}

}  // namespace

bool is_mounted(const std::filesystem::path& mountpoint) {
  const std::vector<std::filesystem::path> all = control::mountpoints();
  return std::find(all.begin(), all.end(), mountpoint) != all.end();
}

void sync_tree(const std::filesystem::path& directory) {
  const auto sync = [](const std::filesystem::path& path) {
    const Fd file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (file && ::fsync(file.get()) != 0 && errno != EINVAL) {
      throw Error("cannot sync {}: {}", path.string(), errno_text(errno));
    }
  };
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) sync(entry);
  sync(directory);
}

void give_to_server(const std::filesystem::path& directory) {
  const std::optional<Account> account = server_account();
  if (account && ::chown(directory.c_str(), account->uid, account->gid) != 0) {
    throw Error("cannot give {} to {}: {}", directory.string(), account->name, errno_text(errno));
  }
}

Workspace::Workspace(const std::filesystem::path& parent)
    : path_(make_unique_directory(parent, "orderfs-run", "; give another --work-dir")) {
  try {
    socket_directory_ = make_unique_directory("/tmp", "orderfs-socket");
    give_to_server(socket_directory_);
    std::filesystem::permissions(path_, std::filesystem::perms(0755));
    const std::optional<Account> account = server_account();
    if (Process({.argv = {"test", "-x", path_}, .account = account}).wait(kQuickAnswer) != 0) {
      throw Error("the server's user{} cannot enter {}; give another --work-dir",
                  account ? ", " + account->name + "," : "", parent.string());
    }
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);  // orphans become our children, for end_orphans()
    start_janitor();
  } catch (const std::exception&) {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
    std::filesystem::remove_all(socket_directory_, ignored);
    throw;
  }
}

void Workspace::start_janitor() {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text(errno));
  watched_.reset(ends[0]);
  lifeline_.reset(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, watched_.get(), 0);
  posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const char* argv[] = {
      "sh", "-c", kJanitorScript, "janitor", path_.c_str(), socket_directory_.c_str(), nullptr};
  const int error =
      ::posix_spawn(&janitor_, "/bin/sh", &actions, &attributes, const_cast<char**>(argv), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run /bin/sh: {}", errno_text(error));
  ::fcntl(lifeline_.get(), F_SETFD, 0);
}

Workspace::~Workspace() {
  end_orphans(janitor_);
  try {
    if (::waitpid(janitor_, nullptr, WNOHANG) != 0) start_janitor();  // somebody has killed it
  } catch (const Error&) {
    return;
  }
  write_all(lifeline_.get(), "\n");
  // Past the limit, the janitor finishes on its own.
  wait_uninterrupted([this] { return ::waitpid(janitor_, nullptr, WNOHANG) != 0; },
                     std::chrono::minutes(10));
}

Station::Station(const Workspace& workspace, int number)
    : path_(workspace.path() / fmt::format("run-{}", number)),
      socket_directory_(workspace.socket_directory() / std::to_string(number)) {
  std::filesystem::create_directories(mountpoint());
  std::filesystem::permissions(path_, std::filesystem::perms(0755));
  std::filesystem::create_directory(socket_directory_);
  give_to_server(socket_directory_);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Station::~Station() {
  end_orphans(0);
  try {
    if (is_mounted(mountpoint())) control::remove_mount(mountpoint(), true);
    std::filesystem::remove_all(data());
  } catch (const std::exception&) {  // the janitor tries again
  }
}

}  // namespace orderfs::lab
