#include "clock/watchdog.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "base/text.h"
#include "clock/baton.h"

namespace orderfs {
namespace {

struct WaitingCall {
  long number;
  const char* name;
  bool on_descriptor = false;  // on a file it waits for the host or the daemon, which is in order
};

// System calls that wait for time to pass or for another program.
// clang-format off
#define CALL(name, ...) {SYS_##name, #name, __VA_ARGS__}
constexpr WaitingCall kWaitingCalls[] = {
    CALL(futex), CALL(nanosleep), CALL(clock_nanosleep),
    CALL(ppoll), {SYS_pselect6, "pselect"}, CALL(epoll_pwait), CALL(epoll_pwait2),
#ifdef SYS_poll  // newer architectures lack these four
    CALL(poll), CALL(select), CALL(epoll_wait), CALL(pause),
#endif
    CALL(wait4), CALL(waitid),
    {SYS_rt_sigsuspend, "sigsuspend"}, {SYS_rt_sigtimedwait, "sigtimedwait"},
    CALL(flock), CALL(fcntl), CALL(semop), {SYS_semtimedop, "semop"},
    CALL(msgrcv), CALL(msgsnd), {SYS_mq_timedreceive, "mq_receive"}, {SYS_mq_timedsend, "mq_send"},
    CALL(io_getevents), CALL(io_uring_enter),
    CALL(accept), {SYS_accept4, "accept"}, CALL(connect),
    {SYS_recvfrom, "recv"}, CALL(recvmsg), CALL(recvmmsg),
    {SYS_sendto, "send"}, CALL(sendmsg), CALL(sendmmsg),
    CALL(read, true), CALL(readv, true), CALL(write, true), CALL(writev, true),
    CALL(splice, true), CALL(sendfile, true)};
#undef CALL
// clang-format on

std::string task_path(const clock_slot& slot, std::string_view name) {
  return fmt::format("/proc/{}/task/{}/{}", slot.process, slot.thread, name);
}

std::string first_line(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

std::string participant_name(const clock_slot& slot) {
  std::string title = title_of(slot).substr(0, 60);
  if (title.empty()) title.assign(slot.program, ::strnlen(slot.program, sizeof slot.program));
  return fmt::format("'{}' (pid {})", printable(trim(title)), slot.process);
}

// The call that the thread sleeps in, if it is one that should have been on the clock.
std::optional<std::string> waiting_call(const clock_slot& slot) {
  const std::string status = first_line(task_path(slot, "stat"));
  if (status.find(") S ", status.rfind(')')) == std::string::npos) return std::nullopt;
  const std::string function = first_line(task_path(slot, "wchan"));
  if (function == "wait_for_partner" || function == "fifo_open") return "the opening of a FIFO";
  std::istringstream words(first_line(task_path(slot, "syscall")));
  long number = 0;
  std::uint64_t descriptor = 0;
  if (!(words >> number >> std::hex >> descriptor)) {
    // Reading that takes the right to trace the process. The kernel's function is the next best.
    const bool for_file = function.size() < 2 || function.starts_with("request_wait") ||
                          function.find("fuse") != std::string::npos;
    return for_file ? std::nullopt : std::optional(function);
  }
  for (const WaitingCall& call : kWaitingCalls) {
    if (call.number != number) continue;
    if (!call.on_descriptor) return call.name;
    std::error_code ignored;
    const std::string target =
        std::filesystem::read_symlink(task_path(slot, fmt::format("fd/{}", descriptor)), ignored);
    if (target.empty() || target.starts_with('/')) break;
    return fmt::format("{} on {}", call.name, target.substr(0, target.find(":[")));
  }
  return std::nullopt;
}

}  // namespace

std::string title_of(const clock_slot& slot) {
  std::string title = first_line(task_path(slot, "cmdline"));
  std::replace(title.begin(), title.end(), '\0', ' ');
  return title;
}

Duration Watchdog::Stillness::after(std::uint64_t value) {
  length = value == last ? length + kPeriod : Duration::zero();
  last = value;
  return length;
}

void Watchdog::refuse_stranger(const clock_slot& slot) {
  baton_fail(&page_,
             "%s did not load the clock's library; it is linked statically, is set-user-id, or "
             "was started without LD_PRELOAD",
             participant_name(slot).c_str());
}

void Watchdog::look() {
  const std::uint64_t turns = CLOCK_LOAD(page_.turns);
  const std::uint32_t holder = CLOCK_LOAD(page_.holder) % CLOCK_SLOTS;
  const clock_slot& slot = page_.slots[holder];
  const Duration turn = turn_.after(turns + CLOCK_LOAD(page_.file_calls));
  const Duration instant = instant_.after(CLOCK_LOAD(page_.now));
  if (holder == CLOCK_HOST) return;

  if (turn > limits_.turn || instant > limits_.instant) {
    return baton_fail(&page_, "time has stood still for %s of real time, while %s runs or spins",
                      human_duration(instant).c_str(), participant_name(slot).c_str());
  }
  if (!slot.joined) {
    if (turn > limits_.joining) refuse_stranger(slot);
    return;
  }
  const auto excused = [&] {
    return slot.process == page_.daemon || CLOCK_LOAD(slot.asleep) ||
           CLOCK_LOAD(slot.in_file_call) || CLOCK_LOAD(page_.turns) != turns;
  };
  if (excused()) return;
  const std::optional<std::string> call = waiting_call(slot);
  if (!call || excused()) return;
  unseen_waits_ += kPeriod;
  if (unseen_waits_ >= limits_.unseen_waits) {
    baton_fail(&page_, "%s waits in %s, by a way that the clock does not know",
               participant_name(slot).c_str(), call->c_str());
  }
}

}  // namespace orderfs
