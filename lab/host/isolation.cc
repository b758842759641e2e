#include "lab/host/isolation.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "lab/host/process.h"

namespace orderfs::lab {
namespace {

// Programs, their data, and the services that name users. No database keeps its socket in these.
constexpr const char* kSystemPaths =
    "/bin:/sbin:/lib:/lib64:/etc:/proc:/sys:/usr/bin:/usr/sbin:/usr/lib:/usr/lib64:/usr/libexec:"
    "/usr/share:/usr/local/bin:/usr/local/lib:/usr/local/share:/nix/store:/gnu/store:/dev/null:"
    "/dev/zero:/dev/random:/dev/urandom:/var/cache/postgresql:/var/lib/sss/pipes:/var/run/nscd:"
    "/run/systemd/userdb";

bool make_namespaces() {
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  if (::unshare(CLONE_NEWNET | (user == 0 ? 0 : CLONE_NEWUSER)) != 0) return false;
  const auto put = [](const char* path, const std::string& text) {
    const Fd file(::open(path, O_WRONLY));
    return file && write_all(file.get(), text) == 0;
  };
  if (user != 0 && !(put("/proc/self/setgroups", "deny") &&
                     put("/proc/self/uid_map", fmt::format("{0} {0} 1", user)) &&
                     put("/proc/self/gid_map", fmt::format("{0} {0} 1", group)))) {
    return false;
  }
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP;
  return ::ioctl(::socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &loopback) == 0;
}

bool leave_hosts_mounts() {
  return ::unshare(CLONE_NEWNS) == 0 &&
         ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
}

bool attach(const Fd& tree, const std::filesystem::path& place) {
  struct stat status {};
  std::error_code ignored;
  ::fstat(tree.get(), &status);
  std::filesystem::create_directories(S_ISDIR(status.st_mode) ? place : place.parent_path(),
                                      ignored);
  ::mknod(place.c_str(), S_IFREG, 0);
  return ::move_mount(tree.get(), "", AT_FDCWD, place.c_str(),
                      MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) == 0;
}

// The places are made once the old root is gone, so that no link can lead one onto the host.
bool change_root(const Paths& writable, const Paths& readable) {
  if (!leave_hosts_mounts()) return false;
  std::map<std::filesystem::path, Fd> trees;  // a directory comes before what is in it
  for (const Paths* paths : {&readable, &writable}) {
    for (const std::filesystem::path& path : *paths) {
      Fd tree(
          ::open_tree(AT_FDCWD, path.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE));
      if (!tree && paths == &readable) continue;
      mount_attr attributes{.attr_set = paths == &readable ? MOUNT_ATTR_RDONLY : 0U};
      if (::mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes,
                          sizeof attributes) != 0) {
        return false;
      }
      trees[path] = std::move(tree);
    }
  }
  if (::mount("orderfs", "/tmp", "tmpfs", MS_NOSUID, "mode=755") != 0 || ::chdir("/tmp") != 0 ||
      ::syscall(SYS_pivot_root, ".", ".") != 0 || ::umount2(".", MNT_DETACH) != 0 ||
      ::chdir("/") != 0) {
    return false;
  }
  const mode_t mask = ::umask(0);
  for (const char* directory : {"/dev", "/dev/shm", "/tmp"}) ::mkdir(directory, 01777);
  ::umask(022);
  for (const auto& [path, tree] : trees) {
    if (!attach(tree, path) && writable.contains(path)) return false;
  }
  ::umask(mask);
  return ::symlink("/proc/self/fd", "/dev/fd") == 0 && ::symlink("fd/0", "/dev/stdin") == 0 &&
         ::symlink("fd/1", "/dev/stdout") == 0 && ::symlink("fd/2", "/dev/stderr") == 0;
}

}  // namespace

const std::string& Isolation::obstacle() {
  static const std::string reason = []() -> std::string {
    try {
      const Isolation trial;
      capture({.argv = {"true"}, .enter = trial.for_server({}, {})}, kQuickAnswer);
      return "";
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      return error.what();
    }
  }();
  return reason;
}

// A child makes them, and stands still while they are opened.
Isolation::Isolation() {
  const pid_t maker = ::fork();
  if (maker == 0) ::_exit(make_namespaces() ? ::raise(SIGSTOP) : errno);
  int status = 0;
  int error = maker < 0 || ::waitpid(maker, &status, WUNTRACED) < 0 ? errno : WEXITSTATUS(status);
  if (WIFSTOPPED(status)) {
    const auto open = [&](const char* kind) {
      return Fd(::open(fmt::format("/proc/{}/ns/{}", maker, kind).c_str(), O_RDONLY | O_CLOEXEC));
    };
    if (::geteuid() != 0) users_ = open("user");
    network_ = open("net");
    error = errno;
    ::kill(maker, SIGKILL);
    ::waitpid(maker, nullptr, 0);
  }
  if (!network_) throw Error("cannot make a network namespace: {}", errno_text(error));
}

bool Isolation::join() const {
  return (!users_ || ::setns(users_.get(), CLONE_NEWUSER) == 0) &&
         ::setns(network_.get(), CLONE_NEWNET) == 0;
}

Isolation::Entry Isolation::for_command(std::filesystem::path socket) const {
  return [this, socket = std::move(socket)] {
    const auto cover = [](const std::filesystem::path& theirs, const std::filesystem::path& ours) {
      return ::mount(ours.c_str(), theirs.c_str(), nullptr, MS_BIND, nullptr) == 0 ||
             errno == ENOENT;
    };
    return join() && leave_hosts_mounts() && cover("/var/run/postgresql", socket.parent_path()) &&
           cover("/tmp" / socket.filename(), socket);
  };
}

Isolation::Entry Isolation::for_server(Paths writable, Paths readable) const {
  for (const char* list : std::initializer_list<const char*>{
           kSystemPaths, std::getenv("LD_LIBRARY_PATH"), std::getenv("LOCPATH")}) {
    for (const std::string_view path : split(list == nullptr ? "" : list, ':')) {
      if (path.starts_with('/')) readable.emplace(path);
    }
  }
  return [this, writable = std::move(writable), readable = std::move(readable)] {
    return join() && change_root(writable, readable);
  };
}

}  // namespace orderfs::lab
