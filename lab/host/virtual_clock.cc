#include "lab/host/virtual_clock.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cassert>

#include "lab/host/process.h"

namespace orderfs::lab {
namespace {

ClockHost::Options open_to_server(ClockHost::Options options) {
  if (const auto account = server_account()) options.shared = account->uid;
  return options;
}

}  // namespace

CoreLease::CoreLease(std::span<const int> cores)
    : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  assert(!cores.empty());
  if (!socket_) throw Error("cannot reserve a core: {}", errno_text(errno));
  for (int tenant = 0;; ++tenant) {
    for (const int core : cores) {
      sockaddr_un address{.sun_family = AF_UNIX};
      fmt::format_to(&address.sun_path[1], "orderfs core {} tenant {}", core, tenant);
      if (::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
        core_ = core;
        return;
      }
      if (errno != EADDRINUSE) throw Error("cannot reserve a core: {}", errno_text(errno));
    }
  }
}

// Neither setting needs a privilege, and a refusal costs only speed. Under SCHED_BATCH a process
// that is handed the baton does not preempt the one that is about to sleep.
VirtualClock::VirtualClock(ClockHost::Options options, std::filesystem::path library)
    : host(open_to_server(options)), library_(std::move(library)), cpu_(options.cpu) {
  ::sched_getaffinity(0, sizeof cpus_before_, &cpus_before_);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(lease_.core(), &one);
  ::sched_setaffinity(0, sizeof one, &one);
  const sched_param none{};
  if (policy_before_ == SCHED_OTHER) ::sched_setscheduler(0, SCHED_BATCH, &none);
}

VirtualClock::~VirtualClock() {
  const sched_param none{};
  if (policy_before_ == SCHED_OTHER) ::sched_setscheduler(0, SCHED_OTHER, &none);
  ::sched_setaffinity(0, sizeof cpus_before_, &cpus_before_);
}

CpuLoad VirtualClock::cpu_load() const {
  const std::chrono::microseconds tick(1);
  return {.busy = static_cast<std::uint64_t>(host.account().cpu_busy / tick),
          .all = static_cast<std::uint64_t>(now() / tick * cpu_.cores)};
}

// The runner looks at a slowed machine that much less often.
void VirtualClock::nap(Duration /*waited*/) {
  host.sleep(from_seconds(to_seconds(kPollPeriod) * std::max(1.0, cpu_.slowdown)),
             throw_if_interrupted);
}

bool VirtualClock::wait_uninterrupted(const std::function<bool()>& done, Duration limit) {
  // The run is lost by now, and its programs stop more surely by themselves.
  if (std::uncaught_exceptions() > 0) host.release();
  try {
    for (const Duration start = now(); host.running(); host.sleep(kPollPeriod)) {
      if (done()) return true;
      if (now() - start > limit) return false;
    }
  } catch (const Error&) {  // the next wait_until() throws it again
  }
  return wall_clock().wait_uninterrupted(done, limit);
}

void VirtualClock::equip(Launch& launch) const {
  if (launch.part == Part::daemon) {
    launch.argv.insert(launch.argv.end(), {"--virtual-clock", host.id()});
    return;
  }
  launch.environment.push_back(ORDERFS_CLOCK_VARIABLE "=" + host.id());
  launch.preload = library_.native() + (launch.preload.empty() ? "" : ":") + launch.preload;
}

void VirtualClock::started(pid_t child, const Launch& launch) {
  if (launch.part == Part::daemon) return host.admit_daemon(child);
  host.admit(child, launch.name(), launch.part == Part::server);
}

}  // namespace orderfs::lab
