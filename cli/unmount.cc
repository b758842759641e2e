// The two commands that take a mount away: unmount and crash.
#include <sys/statfs.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "control/client.h"
#include "control/messages.h"
#include "control/mount_table.h"
#include "fs/mount_options.h"

namespace orderfs::cli {
namespace {

// Prints a daemon's list of bytes that did not reach the backing files.
void print_unlanded(std::FILE* out, const nlohmann::ordered_json& list) {
  for (const auto& file : list.at("files")) {
    const int error = file.at("error");
    fmt::print(out, "  {:>12} bytes  {}{}\n", file.at("bytes").get<Bytes>(),
               printable(file.at("path").get<std::string>()),
               error == 0 ? "" : " (" + errno_text(error) + ")");
  }
  const std::size_t unlisted = list.at("file_count").get<std::size_t>() - list.at("files").size();
  if (unlisted > 0) fmt::print(out, "  and {} more files, none with more bytes\n", unlisted);
}

struct UnmountArguments {
  std::string mountpoint;
  bool force = false;
};

bool daemon_is_gone(const std::filesystem::path& mountpoint) {
  struct statfs status {};
  return ::statfs(mountpoint.c_str(), &status) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

int run_unmount(const UnmountArguments& arguments) {
  const std::filesystem::path mountpoint = control::resolve(arguments.mountpoint);
  const auto mounts = control::mountpoints();
  if (std::find(mounts.begin(), mounts.end(), mountpoint) == mounts.end()) {
    throw Error("{} is not an orderfs mountpoint", arguments.mountpoint);
  }
  if (daemon_is_gone(mountpoint)) {
    control::remove_mount(mountpoint, true);
    fmt::print("cleared {}: its daemon had died, and unsynced writes may be lost\n",
               printable(mountpoint.native()));
    return 0;
  }

  const control::ExitWatch daemon(control::Client(mountpoint).daemon_pid());
  // Drained first, so that bytes which cannot be written are still held when we find out.
  const auto refused = control::Client(mountpoint).command(ORDERFS_COMMAND_DRAIN);
  if (refused.at("file_count") != 0 && !arguments.force) {
    print_unlanded(stderr, refused);
    throw Error(
        "these bytes cannot be written, so {} stays mounted and holds them; remove the cause and "
        "try again, or give them up with --force",
        mountpoint.native());
  }
  control::remove_mount(mountpoint, false);
  daemon.terminate();  // a copy of the mount in another namespace would keep it waiting
  daemon.wait();

  const std::filesystem::path trace = control::from_hex(refused.at("trace_hex"));
  std::error_code ignored;
  if (const auto list = fs::unwritten_list_for(trace); std::filesystem::exists(list, ignored)) {
    throw Error("unmounted, but unsynced bytes could not be written and are lost: {}",
                trim(read_file(list)));
  }
  fmt::print("unmounted {}\ntrace: {}\n", printable(mountpoint.native()),
             printable(trace.native()));
  return 0;
}

const Registration kUnmount([] {
  const auto given = std::make_shared<UnmountArguments>();
  return Command{"unmount",
                 "Write all that is held, complete the trace and unmount",
                 "orderfs unmount pgdata",
                 {{"MOUNTPOINT", &given->mountpoint, "The mount", "", true},
                  {"--force", &given->force, "Give up bytes that the backing directory refuses"}},
                 [given] { return run_unmount(*given); }};
});

struct CrashArguments {
  std::string mountpoint;
  std::string survive;
  bool tear = false;
  std::optional<long> seed;
  std::string at_mark;
  std::string at_checkpoint;
  bool json = false;
};

double parse_share(const std::string& text) {
  const double share = number_in<double>(text).value_or(-1);
  if (share < 0 || share > 1) {
    throw UsageError("--survive takes a share from 0 to 1, such as 0.5, not '{}'", text);
  }
  return share;
}

control::CrashRequest crash_request_of(const CrashArguments& arguments) {
  control::CrashRequest request;
  request.cut.tear = arguments.tear;
  request.cut.seed = static_cast<std::uint64_t>(arguments.seed.value_or(1));
  // A seed or a tear means nothing unless something survives.
  request.cut.survival = !arguments.survive.empty()         ? parse_share(arguments.survive)
                         : arguments.tear || arguments.seed ? 0.5
                                                            : 0;
  if (!arguments.at_mark.empty() && !arguments.at_checkpoint.empty()) {
    throw UsageError("give --at-mark or --at-checkpoint, not both");
  }
  const std::string& phase = arguments.at_checkpoint;
  if (!arguments.at_mark.empty()) {
    request.at = {ORDERFS_MARK_USER, arguments.at_mark};
  } else if (!phase.empty()) {
    request.at = {phase == "begin"   ? ORDERFS_MARK_CHECKPOINT_BEGIN
                  : phase == "write" ? ORDERFS_MARK_CHECKPOINT_WRITE
                  : phase == "sync"  ? ORDERFS_MARK_CHECKPOINT_SYNC
                                     : ORDERFS_MARK_CHECKPOINT_END};
  }
  return request;
}

int run_crash(const CrashArguments& arguments) {
  const control::CrashRequest request = crash_request_of(arguments);
  std::optional<control::Client> client(arguments.mountpoint);
  const control::ExitWatch daemon(client->daemon_pid());
  if (!arguments.at_checkpoint.empty()) {
    fmt::print(stderr, "waiting for the patched server's next checkpoint; Ctrl-C gives up\n");
  }
  const auto lost = client->command(ORDERFS_COMMAND_CRASH, control::encode_crash(request));
  client.reset();
  daemon.wait();
  if (arguments.json) {
    fmt::print("{}\n", lost.dump(2));
    return 0;
  }
  fmt::print("power cut: lost {} of unsynced writes in {} file(s)\n", human_size(lost.at("bytes")),
             lost.at("file_count").get<std::size_t>());
  print_unlanded(stdout, lost);
  return 0;
}

const Registration kCrash([] {
  const auto given = std::make_shared<CrashArguments>();
  return Command{
      "crash",
      "Cut the power: drop what is not durable, and take the mount away",
      "orderfs crash pgdata --survive 0.5 --tear --seed 7",
      {{"MOUNTPOINT", &given->mountpoint, "The mount", "", true},
       {"--survive", &given->survive,
        "The chance that a write in flight lands (default: 0; 0.5 with --tear or --seed)", "SHARE"},
       {"--tear", &given->tear, "A write that lands stops at a random sector"},
       {"--seed", &given->seed, "Seed for both choices (default: 1)", "N"},
       {"--at-mark", &given->at_mark, "Wait for a mark with this text", "TEXT"},
       {"--at-checkpoint",
        &given->at_checkpoint,
        "Wait for this phase of a patched server",
        "",
        false,
        {"begin", "write", "sync", "end"}},
       {"--json", &given->json, "Print the losses as JSON"}},
      [given] { return run_crash(*given); }};
});

}  // namespace
}  // namespace orderfs::cli
