#include "control/client.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/escape.h"
#include "control/messages.h"

namespace orderfs::control {
namespace {

Error unreachable(const std::filesystem::path& path, int error) {
  if (error == ENOTCONN || error == ECONNABORTED) {
    return Error("the daemon of {} is gone; clear the mount with: orderfs unmount {}",
                 path.native(), shell_path(path.native()));
  }
  if (error == ENOTTY || error == ENOSYS || error == EINVAL) {
    return Error("{} is not an orderfs mount", path.native());
  }
  if (error == EPROTO) return Error("an older orderfs serves {}; use that one", path.native());
  return Error("cannot reach {}: {}", path.native(), errno_text(error));
}

std::filesystem::path find_library(const char* name, const char* variable) {
  if (const char* chosen = std::getenv(variable); chosen != nullptr && *chosen != '\0') {
    if (::access(chosen, R_OK) != 0) {
      throw Error("cannot read {}, {}: {}", variable, chosen, errno_text(errno));
    }
    return std::filesystem::absolute(chosen);
  }
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const auto& place : {folder, folder.parent_path() / "lib/orderfs"}) {
    std::filesystem::path library = place / name;
    if (::access(library.c_str(), R_OK) == 0) return library;
  }
  throw Error("{} is neither in {} nor in ../lib/orderfs; name it in {}", name, folder.native(),
              variable);
}

}  // namespace

Client::Client(const std::filesystem::path& path)
    : path_(path), fd_(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!fd_) throw unreachable(path, errno);
}

nlohmann::ordered_json Client::command(orderfs_command command, const std::string& text) const {
  orderfs_control message{ORDERFS_PROTOCOL_VERSION, command, 0,
                          static_cast<std::uint32_t>(text.size())};
  if (text.size() > sizeof message.text) {
    throw UsageError("the command is longer than {} bytes; split it", sizeof message.text);
  }
  text.copy(message.text, text.size());
  if (::ioctl(fd_.get(), ORDERFS_IOC_CONTROL, &message) != 0) throw unreachable(path_, errno);
  const std::string_view reply(message.text,
                               std::min<std::size_t>(message.length, sizeof message.text));
  if (message.status == 2) throw UsageError("{}", reply);
  if (message.status != 0) throw Error("{}", reply);
  return nlohmann::ordered_json::parse(reply);
}

pid_t Client::daemon_pid() const {
  const auto ids = command(ORDERFS_COMMAND_IDENTIFY);
  if (ids.at("caller_tid") != ::gettid()) {
    throw Error("the daemon of {} is in another pid namespace; run the command there",
                path_.native());
  }
  return ids.at("daemon_pid");
}

void Client::mark(const std::string& text) const {
  orderfs_mark message{ORDERFS_PROTOCOL_VERSION, ORDERFS_MARK_USER,
                       static_cast<std::uint32_t>(text.size())};
  check_mark(text);
  text.copy(message.text, text.size());
  if (::ioctl(fd_.get(), ORDERFS_IOC_MARK, &message) != 0) throw unreachable(path_, errno);
}

void Client::sync() const {
  const orderfs_call call{ORDERFS_PROTOCOL_VERSION, ORDERFS_CALL_SYNCFS};
  const int result = ::ioctl(fd_.get(), ORDERFS_IOC_CALL, &call);
  if (result < ORDERFS_CALL_ANSWERED) throw unreachable(path_, result < 0 ? errno : ENOTTY);
  if (const int error = result & ORDERFS_CALL_ERRNO_MASK) {
    throw Error("cannot sync {}: {}", path_.native(), errno_text(error));
  }
}

std::filesystem::path flush_trace(const std::filesystem::path& mountpoint) {
  return from_hex(Client(mountpoint).command(ORDERFS_COMMAND_FLUSH_TRACE).at("path_hex"));
}

ExitWatch::ExitWatch(pid_t process)
    : process_(process), pidfd_(static_cast<int>(::syscall(SYS_pidfd_open, process, 0))) {}

void ExitWatch::terminate() const {
  if (pidfd_) ::syscall(SYS_pidfd_send_signal, pidfd_.get(), SIGTERM, nullptr, 0);
}

void ExitWatch::wait() const {
  pollfd exit{pidfd_.get(), POLLIN, 0};
  // Without pidfd_open (before Linux 5.3), poll() only sleeps.
  while (::poll(&exit, 1, 20) <= 0 && (::kill(process_, 0) == 0 || errno != ESRCH)) {
  }
}

std::filesystem::path shim_path() { return find_library("liborderfs-shim.so", "ORDERFS_SHIM"); }

std::filesystem::path clock_library_path() {
  return find_library("liborderfs-clock.so", "ORDERFS_CLOCK_LIBRARY");
}

}  // namespace orderfs::control
