#include "lab/crash/subject.h"

#include <fcntl.h>
#include <unistd.h>

#include "control/client.h"
#include "lab/crash/directory.h"
#include "lab/crash/image.h"
#include "lab/runner/worker.h"
#include "lab/server/mount.h"

namespace orderfs::lab::crash {
namespace {

bool is_runnable(const std::string& name) {
  return ::access(name.c_str(), X_OK) == 0 && !std::filesystem::is_directory(name);
}

// With the environment that the user gave us, and by a name that holds in its own directory.
Launch users_launch(const Subject& subject, std::vector<std::string> words) {
  if (!words.empty() && is_runnable(words[0])) words[0] = std::filesystem::absolute(words[0]);
  const std::string place = subject.mountpoint;
  Launch launch{.argv = std::move(words), .directory = place};
  launch.environment = {"ORDERFS_MOUNT=" + place, "PWD=" + place};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::string_view(*variable).starts_with("PG")) launch.environment.emplace_back(*variable);
  }
  return launch;
}

void run_on_mount(Subject& subject, const Options& options, const std::filesystem::path& log) {
  const std::filesystem::path pipe = trace::output_pipe_for(log);
  ::mkfifo(pipe.c_str(), 0600);
  const Fd output(subject.output = ::open(pipe.c_str(), O_RDWR | O_CLOEXEC));
  RunSpec spec;
  spec.machine.short_cut = false;
  spec.machine.durability = scheduler::Durability::backing_cache;
  RunMount mount(spec, subject.data, subject.mountpoint, subject.folder / "", wall_clock(),
                 {"--changes", log});
  mount.settings();  // once it answers, it has the pipe
  std::filesystem::remove(pipe);
  ::fchmod(output.get(), 0622);  // any user may open /dev/stdout again
  // On most mounts, sync and syncfs arrive only through the shim.
  const std::string shim = subject.folder / "shim.so";
  std::filesystem::copy_file(control::shim_path(), shim);
  const char* others = std::getenv("LD_PRELOAD");
  subject.program.preload = others == nullptr ? shim : others + (":" + shim);
  ::setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 0);

  Worker worker([&] {
    if (subject.play) return subject.play();
    if (subject.isolated && !subject.read_only.empty()) enter_namespaces(subject.read_only);
    subject.run(subject.program);
  });
  const auto has_ended = [&] {
    mount.check();
    const bool ended = !worker.running();
    refuse_beyond(options.max_size, std::filesystem::file_size(log));
    return ended;
  };
  if (!wall_clock().wait_until(has_ended, options.time_to_run())) {
    throw Error("{}; see --time", TimedOut("the program", options.time_to_run()).what());
  }
  if (const std::string failure = worker.failure(); !failure.empty()) throw Error("{}", failure);
  mount.unmount(kQuickAnswer);
}

}  // namespace

void Subject::run(Launch launch) const {
  launch.log = "/dev/null";  // so only the end of its messages is kept
  launch.enter = [this, enter = launch.enter] {
    return ::dup2(output, STDOUT_FILENO) >= 0 && (!enter || enter());
  };
  Process process(launch);
  if (process.wait(Duration::max()) == 0) return;
  const std::string cause = process.complaint();
  const bool astray = !launch.directory.empty() && cause.find("No such file") != std::string::npos;
  throw Error("{} failed: {}{}", launch.name(), cause,
              astray ? "; it starts in a new directory, so give it whole paths" : "");
}

void prepare(Subject& subject, const Options& options) {
  std::filesystem::create_directories(subject.mountpoint);
  std::filesystem::permissions(subject.folder, std::filesystem::perms(0755));
  subject.program = users_launch(subject, options.program);
  const std::string& check = options.check;
  const bool is_command = check.find_first_of(" \n") != std::string::npos && !is_runnable(check);
  subject.checker = users_launch(subject, {check});
  if (is_command) subject.checker.argv = {"sh", "-c", check};
  if (check == "postgres") return prepare_postgres(subject, options);
  std::filesystem::create_directory(subject.data);
  if (options.from.empty()) return;
  subject.read_only = copy_directory(options.from, subject.data, subject.mountpoint);
}

History record(Subject& subject, const Options& options) {
  const std::filesystem::path log = subject.folder / "changes";
  log_directory(subject.data, log);
  run_on_mount(subject, options, log);
  History history = load_history(log, options.block);
  Image(history, {history.end(), {}}).write(subject.mountpoint);
  if (log_directory(subject.data, "/dev/null") != log_directory(subject.mountpoint, "/dev/null")) {
    refuse_gaps("it does not lead to the program's files; did a write fail, or bypass the mount?");
  }
  empty_directory(subject.data);
  empty_directory(subject.mountpoint);
  return history;
}

}  // namespace orderfs::lab::crash
