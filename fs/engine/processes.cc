#include "fs/engine/processes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <future>
#include <thread>

#include "base/fd.h"
#include "base/text.h"
#include "trace/event.h"

namespace orderfs::fs {
namespace {

constexpr Duration kTitleLifetime = std::chrono::seconds(1);
constexpr std::uint64_t kEarlyUses = 8;
constexpr std::size_t kLongestTitle = 256;
constexpr Duration kLongestLockWait = std::chrono::milliseconds(250);

std::string read_proc(pid_t thread, const char* name, std::size_t limit) {
  const Fd fd(::open(fmt::format("/proc/{}/{}", thread, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(limit, '\0');
  const ssize_t got = fd ? ::read(fd.get(), text.data(), text.size()) : 0;
  text.resize(std::max<ssize_t>(got, 0));
  return text;
}

enum StatField { kState = 3, kFlags = 9, kThreads = 20, kStartTime = 22, kPendingSignals = 31 };

// A field of /proc/PID/stat, or "". Field 2 is the name, in parentheses, and may hold anything.
std::string stat_field(const std::string& stat, StatField wanted) {
  std::size_t at = stat.rfind(')');
  for (int field = 2; field < wanted && at != std::string::npos; ++field)
    at = stat.find(' ', at + 1);
  return at == std::string::npos ? "" : stat.substr(at + 1, stat.find(' ', at + 1) - at - 1);
}

std::string thread_name_in(const std::string& stat) {
  const std::size_t start = stat.find('(') + 1;
  return stat.substr(start, stat.rfind(')') - start);
}

// Reading a title needs the lock on the process's memory, and a thread in mmap() may hold that
// while it waits for the very request that we are serving. So another thread reads, and may be left
// behind.
std::string read_title_warily(pid_t thread) try {
  static std::atomic<pid_t> stuck = 0;
  if (stuck == thread) return "";
  std::promise<std::string> promise;
  std::future<std::string> title = promise.get_future();
  std::thread([thread, promise = std::move(promise)]() mutable {
    promise.set_value(read_proc(thread, "cmdline", kLongestTitle));
    pid_t self = thread;
    stuck.compare_exchange_strong(self, 0);
  }).detach();
  if (title.wait_for(kLongestLockWait) == std::future_status::ready) return title.get();
  stuck = thread;
  if (title.wait_for(Duration::zero()) == std::future_status::ready) stuck = 0;
  return "";
} catch (const std::system_error&) {
  return "";
}

}  // namespace

std::optional<ProcessId> Processes::find(pid_t thread, Time now) {
  const auto found = entries_.find(thread);
  if (found == entries_.end()) return std::nullopt;
  Entry& entry = found->second;
  ++entry.uses;
  if (entry.uses <= kEarlyUses || std::has_single_bit(entry.uses) ||
      now - entry.checked >= kTitleLifetime) {
    return std::nullopt;
  }
  return entry.id;
}

pid_t Processes::process_of(pid_t thread) {
  const auto process = number_after<pid_t>("\nTgid:", read_proc(thread, "status", 256));
  return process == 0 ? thread : process;
}

Processes::Identity Processes::inspect(pid_t thread, bool runs_on) {
  // The kernel's own writeback, or a caller in another pid namespace.
  if (thread == 0) return {.started = "0", .title = "unknown"};
  const std::string stat = read_proc(thread, "stat", 1024);
  Identity identity{.pid = process_of(thread), .started = stat_field(stat, kStartTime)};
  const bool at_rest = !runs_on && stat_field(stat, kThreads) == "1";
  std::string title =
      at_rest ? read_proc(thread, "cmdline", kLongestTitle) : read_title_warily(thread);
  identity.titled = !title.empty();
  if (title.empty()) title = read_proc(thread, "comm", kLongestTitle);
  std::replace(title.begin(), title.end(), '\0', ' ');
  identity.title = trim(title);
  if (identity.pid != thread) identity.title += trace::kThreadNameFollows + thread_name_in(stat);
  return identity;
}

// The kernel turns every fatal signal into a pending SIGKILL. A thread that has taken it, and now
// waits for its asynchronous I/O, has the flag PF_SIGNALED.
bool Processes::was_killed(pid_t thread) {
  constexpr unsigned long kSignaled = 0x400;
  const std::string stat = read_proc(thread, "stat", 1024);
  const auto bits = [&](StatField field) {
    return number_in<unsigned long>(stat_field(stat, field)).value_or(0);
  };
  return (bits(kPendingSignals) & 1UL << (SIGKILL - 1)) != 0 || (bits(kFlags) & kSignaled) != 0;
}

Processes::Activity Processes::activity_of(pid_t thread) {
  const std::string state = stat_field(read_proc(thread, "stat", 1024), kState);
  if (state.empty()) return has_ended(thread) ? Activity::halted : Activity::busy;
  if (state == "T" || state == "t" || state == "Z" || state == "X") return Activity::halted;
  return state == "S" ? Activity::asleep : Activity::busy;
}

bool Processes::has_ended(pid_t thread) { return ::kill(thread, 0) != 0 && errno == ESRCH; }

Processes::Update Processes::update(pid_t thread, const Identity& identity, Time now) {
  if (entries_.size() >= sweep_at_) {
    std::erase_if(entries_,
                  [](const auto& entry) { return entry.first != 0 && has_ended(entry.first); });
    sweep_at_ = std::max(sweep_at_, 2 * entries_.size());
  }
  Entry& entry = entries_[thread];
  entry.checked = now;
  const bool gone = identity.started.empty();
  const bool no_news = !identity.titled && identity.started == entry.identity.started;
  if (entry.id != 0 && (gone || no_news || identity == entry.identity)) return {entry.id, false};
  if (entry.id == 0 || identity.started != entry.identity.started) {
    entry.id = ++last_id_;
    entry.uses = 1;
  }
  entry.identity = identity;
  return {entry.id, true};
}

}  // namespace orderfs::fs
