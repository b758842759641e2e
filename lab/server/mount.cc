#include "lab/server/mount.h"

#include <future>
#include <nlohmann/json.hpp>

#include "control/client.h"
#include "control/messages.h"
#include "control/mount_table.h"
#include "lab/host/workspace.h"

namespace orderfs::lab {
namespace {

// Read at the start, since a rebuild during a long experiment adds " (deleted)" to the link.
const std::string own_program = [] {
  std::error_code no_proc;
  return std::filesystem::read_symlink("/proc/self/exe", no_proc);
}();

Launch daemon_launch(const RunSpec& spec, const std::filesystem::path& backing,
                     const std::filesystem::path& mountpoint, const std::string& prefix,
                     Clock& clock, const std::vector<std::string>& more_options) {
  Launch launch{.argv = {own_program, "mount", "-f", backing, mountpoint, "--trace",
                         std::filesystem::absolute(prefix + "trace")},
                .log = prefix + "mount.log",
                .stop_signal = SIGTERM,
                .part = Part::daemon,
                .clock = &clock};
  launch.argv.insert(launch.argv.end(), more_options.begin(), more_options.end());
  // Every setting is given one by one. The profile is named only so that the trace shows its name.
  if (!spec.profile.empty()) launch.argv.insert(launch.argv.end(), {"--profile", spec.profile});
  for (const scheduler::Assignment& setting : scheduler::list(spec.machine)) {
    if (setting.key.ends_with("profile")) continue;
    launch.argv.insert(launch.argv.end(), {"--set", setting.key + "=" + setting.value});
  }
  return launch;
}

}  // namespace

RunMount::RunMount(const RunSpec& spec, const std::filesystem::path& backing,
                   const std::filesystem::path& mountpoint, const std::string& prefix, Clock& clock,
                   const std::vector<std::string>& more_options)
    : mountpoint_(mountpoint),
      daemon_(daemon_launch(spec, backing, mountpoint, prefix, clock, more_options)) {
  if (!wall_clock().wait_until([&] { return !daemon_.running() || is_mounted(mountpoint); },
                               kQuickAnswer) ||
      !daemon_.running()) {
    throw Error("cannot mount: {}", daemon_.complaint());
  }
}

void RunMount::check() {
  if (!daemon_.running()) throw Error("the mount's daemon ended: {}", daemon_.complaint());
}

// A dying daemon fails its callers a moment before it can be reaped.
void RunMount::check_after_failure() {
  wall_clock().wait_until([this] { return !daemon_.running(); }, std::chrono::seconds(1));
  check();
}

// A call into a mount has no time limit of its own, and returns only if the daemon answers or dies.
// So another thread makes it, and this one kills a daemon that it cannot wait for.
void RunMount::ask(const std::function<void()>& request, Duration limit) {
  check();
  std::future<void> answer = std::async(std::launch::async, request);
  const auto answered = [&] {
    daemon_.running();  // ends a suspended daemon
    return answer.wait_for(std::chrono::milliseconds(10)) == std::future_status::ready;
  };
  try {
    if (!wall_clock().wait_until(answered, limit)) throw TimedOut("a command to the mount", limit);
  } catch (const Error&) {
    daemon_.signal(SIGKILL);
    throw;
  }
  try {
    answer.get();
  } catch (const Error&) {
    check_after_failure();
    throw;
  }
}

stats::TextMap RunMount::settings() {
  nlohmann::ordered_json status;
  ask([&] { status = control::Client(mountpoint_).command(ORDERFS_COMMAND_STATUS); }, kQuickAnswer);
  return status.at("settings").get<stats::TextMap>();
}

void RunMount::set_policy(scheduler::PolicyKind policy, Duration limit) {
  const std::string request =
      control::encode_set({.assignments = {{"policy", std::string(word_for(policy))}}});
  ask([&] { control::Client(mountpoint_).command(ORDERFS_COMMAND_SET, request); }, limit);
}

void RunMount::mark(const std::string& text) {
  ask([&] { control::Client(mountpoint_).mark(text); }, kQuickAnswer);
}

std::size_t RunMount::inject(const std::optional<control::Fault>& fault) {
  const std::string request = control::encode_fault({.add = fault});
  nlohmann::ordered_json reply;
  ask([&] { reply = control::Client(mountpoint_).command(ORDERFS_COMMAND_FAULT, request); },
      kQuickAnswer);
  return reply.at("faults").size();
}

void RunMount::cut_power() {
  ask(
      [&] {
        control::Client(mountpoint_).command(ORDERFS_COMMAND_CRASH, control::encode_crash({}));
      },
      kQuickAnswer);
  if (!wall_clock().wait_until([this] { return !daemon_.running(); }, kQuickAnswer))
    throw TimedOut("the power cut", kQuickAnswer);
}

void RunMount::unmount(Duration limit) {
  const auto drain_and_remove = [this] {
    control::Client(mountpoint_).command(ORDERFS_COMMAND_DRAIN);
    control::remove_mount(mountpoint_, false);
  };
  ask(drain_and_remove, limit);
  daemon_.signal(SIGTERM);  // a copy of the mount in another namespace would keep it waiting
  // It fails if there are bytes that it could not write.
  if (daemon_.wait(limit) != 0) throw Error("the mount failed: {}", daemon_.complaint());
}

}  // namespace orderfs::lab
