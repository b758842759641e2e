// The mount of one run. The daemon is this same program, as a child process.
#pragma once

#include <filesystem>

#include "control/messages.h"
#include "lab/host/process.h"
#include "lab/spec/spec.h"
#include "stats/results/results.h"

namespace orderfs::lab {

// Methods throw Error and Interrupted. The destructor ends the daemon.
class RunMount {
 public:
  // Returns when the mount answers. The paths of the trace and of the daemon's log start with
  // `prefix`.
  RunMount(const RunSpec& spec, const std::filesystem::path& backing,
           const std::filesystem::path& mountpoint, const std::string& prefix, Clock& clock,
           const std::vector<std::string>& more_options = {});

  // Throws if the daemon has ended.
  void check();
  // For a failure that the daemon's death would explain. If it has died, throws that instead.
  void check_after_failure();
  // As the daemon reports them.
  stats::TextMap settings();
  void set_policy(scheduler::PolicyKind policy, Duration limit);
  void mark(const std::string& text);
  // Returns how many faults have yet to fire.
  std::size_t inject(const std::optional<control::Fault>& fault);
  // Drops all that is not durable, and ends the mount.
  void cut_power();
  // Returns when all is in the backing directory, and the trace is complete.
  void unmount(Duration limit);

 private:
  void ask(const std::function<void()>& request, Duration limit);

  std::filesystem::path mountpoint_;
  Process daemon_;
};

}  // namespace orderfs::lab
