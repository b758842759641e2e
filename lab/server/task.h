// A user's program or SQL, running against a server. Times are on the run's clock.
#pragma once

#include <map>
#include <optional>

#include "lab/experiment/task_spec.h"
#include "lab/server/server.h"

namespace orderfs::lab {

// Methods throw Error and Interrupted. The destructor ends the program.
class Task {
 public:
  // Starts it. Its output goes to `log`.
  Task(const TaskSpec& spec, const Installation& installation, const Server& server,
       std::uint64_t seed, const std::filesystem::path& log);

  const TaskSpec& spec() const { return spec_; }
  // Throws if it has failed. Its duration is as exact as the calls of this are frequent.
  bool ended();
  // Adds its duration and the figures in its output, if it has ended by itself.
  void add_figures(std::map<std::string, double>& figures) const;

  // The file that it runs. Throws UsageError if there is none.
  static std::filesystem::path program(const TaskSpec& spec, const Installation& installation);

 private:
  const TaskSpec& spec_;
  Duration started_;
  Process process_;
  std::optional<Duration> took_;
};

}  // namespace orderfs::lab
