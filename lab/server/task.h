// A user's program or SQL, running against a server. Times are on the run's clock.
#pragma once

#include <map>
#include <memory>

#include "lab/server/server.h"
#include "lab/spec/spec.h"

namespace orderfs::lab {

// Methods throw Error and Interrupted. The destructor ends the program.
class Task {
 public:
  virtual ~Task() = default;
  // Throws if it has failed. Its duration is as exact as the calls of this are frequent.
  virtual bool ended() = 0;
  // Adds its duration and the figures in its output, if it has ended by itself.
  virtual void add_figures(std::map<std::string, double>& figures) const = 0;
};

// Its output goes to `log`.
std::unique_ptr<Task> start_task(const TaskSpec& spec, const Server& server, std::uint64_t seed,
                                 const std::filesystem::path& log);

// The same with no server. It starts in place.directory.
std::unique_ptr<Task> start_task(const TaskSpec& spec, Launch place, std::uint64_t seed,
                                 const std::filesystem::path& log);

// The file that a task runs, with or without a server. Throws UsageError if there is none.
std::filesystem::path program_of(const TaskSpec& spec, const Installation* installation);

}  // namespace orderfs::lab
