#include "lab/host/workspace.h"

#include <fcntl.h>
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
for run in "$1"/run-*; do
  if [ -d "$run/linux" ]; then umount -l "$run/linux"; fi
  fusermount3 -u -z "$run/mount" || umount -l "$run/mount"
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

}  // namespace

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
  wall_clock().wait_uninterrupted(none_left, kQuickAnswer);
}

bool is_mounted(const std::filesystem::path& mountpoint) {
  return std::ranges::count(control::mountpoints(), mountpoint) != 0;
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

  const Fd null(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  janitor_ =
      start_program({"/bin/sh", "-c", kJanitorScript, "janitor", path_, socket_directory_}, [&] {
        return ::setsid() >= 0 && ::dup2(watched_.get(), 0) >= 0 && ::dup2(null.get(), 1) >= 0 &&
               ::dup2(null.get(), 2) >= 0;
      });
  if (janitor_ < 0) throw Error("cannot run /bin/sh: {}", errno_text(-janitor_));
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
  wall_clock().wait_uninterrupted([this] { return ::waitpid(janitor_, nullptr, WNOHANG) != 0; },
                                  std::chrono::minutes(10));
}

RunDirectory::RunDirectory(const Workspace& workspace, int number)
    : path_(workspace.path() / fmt::format("run-{}", number)),
      socket_directory_(workspace.socket_directory() / std::to_string(number)) {
  std::filesystem::create_directories(mountpoint());
  std::filesystem::permissions(path_, std::filesystem::perms(0755));
  std::filesystem::create_directory(socket_directory_);
  give_to_server(socket_directory_);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
}

RunDirectory::~RunDirectory() {
  end_orphans(0);
  try {
    if (is_mounted(mountpoint())) control::remove_mount(mountpoint(), true);
    std::filesystem::remove_all(data());
  } catch (const std::exception&) {  // the janitor tries again
  }
}

}  // namespace orderfs::lab
