#include <fmt/chrono.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/command.h"
#include "control/mount_table.h"
#include "fs/commands/commands.h"
#include "fs/daemon/daemon.h"
#include "postgres/data_directory.h"
#include "scheduler/settings/profiles.h"

namespace orderfs::cli {
namespace {

struct MountArguments {
  std::string directory;
  std::string mountpoint;
  std::string trace;
  std::string trace_limit;
  std::string profile;
  std::vector<std::string> settings;
  std::string reads;
  std::string virtual_clock;
  std::string changes;
  bool allow_other = false;
  bool foreground = false;
};

constexpr Bytes kDefaultTraceLimit = kGiB;

std::filesystem::path default_trace(const std::filesystem::path& mountpoint) {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home != '/') {
    const passwd* user = ::getpwuid(::geteuid());
    home = user != nullptr ? user->pw_dir : "/";
  }
  const std::filesystem::path folder = state != nullptr && *state == '/'
                                           ? std::filesystem::path(state)
                                           : std::filesystem::path(home) / ".local/state";
  return folder / "orderfs" /
         fmt::format("{}-{:%Y%m%d-%H%M%S}-{}.trace", mountpoint.filename().native().substr(0, 100),
                     fmt::localtime(std::time(nullptr)), ::getpid());
}

scheduler::Settings settings_of(const MountArguments& arguments) {
  std::vector<scheduler::Assignment> changes;
  if (!arguments.profile.empty()) changes.push_back({"profile", arguments.profile});
  for (const std::string& text : arguments.settings)
    changes.push_back(scheduler::parse_assignment(text));
  return scheduler::with({}, scheduler::expand_profiles(changes));
}

fs::MountOptions options_of(const MountArguments& arguments) {
  fs::MountOptions options{.settings = settings_of(arguments)};
  const bool limited_cache = options.settings.cache.size != 0;
  if (limited_cache && arguments.reads == "cached") {
    throw UsageError(
        "a limited cache.size or machine.ram needs --reads traced; drop --reads, or set "
        "cache.size=0");
  }
  options.trace_reads = limited_cache || arguments.reads == "traced";
  options.virtual_clock = arguments.virtual_clock;
  if (!options.virtual_clock.empty()) {
    if (!arguments.foreground) throw UsageError("--virtual-clock needs --foreground");
    options.trace_reads = true;  // what the kernel has cached depends on the host
  }
  if (!arguments.changes.empty()) options.changes = std::filesystem::absolute(arguments.changes);
  options.allow_other = arguments.allow_other || ::geteuid() == 0;
  options.trace_limit = !arguments.trace_limit.empty() ? parse_size(arguments.trace_limit)
                        : arguments.trace.empty()      ? kDefaultTraceLimit
                                                       : 0;
  options.directory = fs::mountable_directory(arguments.directory);
  options.mountpoint = arguments.mountpoint.empty() ? options.directory
                                                    : fs::mountable_directory(arguments.mountpoint);
  const std::filesystem::path trace = arguments.trace.empty()
                                          ? default_trace(options.mountpoint)
                                          : std::filesystem::absolute(arguments.trace);
  std::error_code error;
  options.trace = std::filesystem::weakly_canonical(trace, error);
  if (error) throw Error("cannot use {} for the trace: {}", trace.native(), error.message());
  return options;
}

// Its open files would bypass the mount, and its new ones would not.
void refuse_running_server(const std::filesystem::path& directory) {
  if (const auto server = postgres::running_server(directory)) {
    throw Error("a server (pid {}) is running in {}; stop it, mount, and start it again",
                server->pid, server->directory.native());
  }
}

void announce_mount(const fs::MountOptions& options) {
  const std::string limit =
      options.trace_limit == 0 ? "" : fmt::format(" (up to {})", exact_size(options.trace_limit));
  fmt::print("mounted {}, policy {}\ntrace: {}{}\n", printable(options.mountpoint.native()),
             word_for(options.settings.policy), printable(options.trace.native()), limit);
  if (const std::string assumed = scheduler::assumed_memory(options.settings); !assumed.empty()) {
    fmt::print("{}\n", assumed);
  }
  if (options.trace_reads) {
    fmt::print(
        "--reads traced: a page that is read through mmap is seen only once; before Linux 6.6, "
        "shared mmap fails with ENODEV, except of *-shm and *shmem/* files\n");
  }
  std::fflush(stdout);
}

int run_mount(const MountArguments& arguments) {
  const fs::MountOptions options = options_of(arguments);
  fs::check_arrangement(options);
  refuse_running_server(options.directory);
  refuse_running_server(options.mountpoint);
  if (arguments.trace.empty()) {
    std::error_code error;
    std::filesystem::create_directories(options.trace.parent_path(), error);
    if (error) {
      throw Error("cannot create {}: {}; give --trace a file", options.trace.parent_path().native(),
                  error.message());
    }
  }

  std::vector<std::string> warnings = fs::warnings_about(options.settings);
  for (const postgres::Symlink& link : postgres::symlinked_storage(options.directory)) {
    // A relative link is followed from the mountpoint.
    const auto target = (options.mountpoint / link.path).parent_path() / link.target;
    if (control::is_within(target.lexically_normal(), options.mountpoint)) continue;
    warnings.push_back(fmt::format(
        "{} is a symlink to {}, outside the mount: its writes are not recorded, held or cut by a "
        "crash; mount a directory that covers both",
        link.path.native(), link.target.native()));
  }
  const auto mounted = [&](fs::Mounted mount) {
    announce_mount(options);
    if (!mount.takes_syncfs && options.virtual_clock.empty()) {
      warnings.push_back(fmt::format(
          "the kernel cannot pass syncfs or sync to this mount, so without the shim they save "
          "nothing; use: orderfs sync {}",
          shell_path(options.mountpoint.native())));
    }
    for (const std::string& warning : warnings)
      fmt::print(stderr, "warning: {}\n", printable(warning));
  };
  if (arguments.foreground) {
    fs::serve_mount(options, mounted);
  } else {
    mounted(fs::spawn_mount(options));
  }
  return 0;
}

const Registration kMount([] {
  const auto given = std::make_shared<MountArguments>();
  return Command{
      "mount",
      "Mount a directory, over itself or elsewhere, and start recording",
      "orderfs mount pgdata --profile hdd-7200 --set policy=deadline --trace run.trace",
      {{"DIR", &given->directory, "The backing directory", "", true},
       {"MOUNTPOINT", &given->mountpoint, "Where it appears (default: over DIR)"},
       {"--trace", &given->trace, "Record here (default: in ~/.local/state/orderfs)", "FILE"},
       {"--trace-limit", &given->trace_limit,
        "Count events as lost past this size (default: 1GB, or none with --trace)", "SIZE"},
       {"--profile", &given->profile, "The machine to model; see orderfs profiles", "NAME|FILE"},
       {"--set", &given->settings, "Change a setting; see orderfs settings", "KEY=VALUE"},
       {"--reads",
        &given->reads,
        "Let the kernel serve reads (cached, the default) or record each",
        "",
        false,
        {"cached", "traced"}},
       {"--allow-other", &given->allow_other, "Let other users in (always so for root)"},
       {"--virtual-clock", &given->virtual_clock, "The clock to join; orderfs run gives it", "ID"},
       {"--changes", &given->changes, "Log every change here; orderfs crash-test gives it", "FILE"},
       {"-f,--foreground", &given->foreground, "Stay in the foreground until unmounted"}},
      [given] { return run_mount(*given); }};
});

}  // namespace
}  // namespace orderfs::cli
