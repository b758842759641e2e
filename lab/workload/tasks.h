// The user's own programs in one run: the commands that make load, and the one-off actions.
#pragma once

#include <list>

#include "lab/experiment/spec.h"
#include "lab/server/mount.h"
#include "lab/server/task.h"

namespace orderfs::lab {

// Methods throw Error and Interrupted. The destructor ends whatever still runs.
class Tasks {
 public:
  // Their output goes into `folder`.
  Tasks(const Installation& installation, Server& server, RunMount& mount, const RunSpec& spec,
        std::uint64_t seed, std::filesystem::path folder);

  // Does nothing the second time.
  void start_commands();
  // The actions count from this moment, in Unix seconds.
  void open_measurement(double begin) { opened_ = begin; }

  // Starts the actions that are due, and notices ends. Throws if anything has failed.
  void poll();
  // Whether there are commands, and all have ended.
  bool commands_ended();

  // Waits for the actions, and for the commands that have figures to print. Returns all the
  // figures. Throws if an action never came due.
  std::map<std::string, double> finish(Duration limit);

 private:
  struct Action {
    const ActionSpec* spec = nullptr;
    std::optional<Task> task;
    bool ended = false;  // and marked so in the trace
  };

  bool due(const ActionSpec& action);

  const Installation& installation_;
  Server& server_;
  RunMount& mount_;
  const RunSpec& spec_;
  std::uint64_t seed_;
  std::filesystem::path folder_;
  std::list<Task> commands_;
  std::list<Action> actions_;
  std::optional<double> opened_;
};

}  // namespace orderfs::lab
