#include <fcntl.h>
#include <sys/stat.h>

#include "control/shim_path.h"
#include "lab/crash/directory.h"
#include "lab/crash/image.h"
#include "lab/crash/subject.h"
#include "lab/runner/worker.h"
#include "lab/server/mount.h"

namespace orderfs::lab::crash {
namespace {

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
    throw Error("the program did not finish in {}; raise --time",
                human_duration(options.time_to_run()));
  }
  if (const std::string failure = worker.failure(); !failure.empty()) throw Error("{}", failure);
  mount.unmount(kQuickAnswer);
}

}  // namespace

History record(Subject& subject, const Options& options) {
  const std::filesystem::path log = subject.folder / "changes";
  log_directory(subject.data, log);
  run_on_mount(subject, options, log);
  History history = load_history(log, options.block);
  Image(history, {history.end(), {}}).write(subject.mountpoint);
  if (log_directory(subject.data, "/dev/null") != log_directory(subject.mountpoint, "/dev/null")) {
    refuse_gaps(
        "it does not lead to what the program left; did a write fail, or go behind the mount?");
  }
  empty_directory(subject.data);
  empty_directory(subject.mountpoint);
  return history;
}

}  // namespace orderfs::lab::crash
