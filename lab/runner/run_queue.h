// Keeps as many runs going as the host has room for, each in a worker of its own, and says how
// they fare.
#pragma once

#include <list>

#include "lab/results/folder.h"
#include "lab/runner/host_share.h"
#include "lab/runner/progress_bar.h"
#include "lab/runner/setups.h"
#include "lab/runner/worker.h"

namespace orderfs::lab {

// What the queues of one command share.
struct Runners {
  Setups& setups;
  HostShare host;
  ProgressBar bar;
};

// Methods throw Error and Interrupted.
class RunQueue {
 public:
  // `ended` of all the `runs` are in the folder already.
  RunQueue(Runners& runners, const ResultsFolder& folder, int ended, int runs);
  ~RunQueue();

  void wait_for_room(const RunSpec& spec);
  // It keeps the clusters of `upcoming` runs, and of those under way.
  void start(const RunSpec& spec, const PlannedRun& run, const std::string& arm,
             const stats::Guesses& machine, std::vector<const RunSpec*> upcoming);
  // Returns how many runs have failed.
  int wait_for_all();

  // Returns a line to say, or "".
  std::function<std::string(const stats::RunResult&)> on_end;

 private:
  struct Job {
    int number = 0;
    RunSpec spec;
    stats::RunResult blank;  // says which run it is, and has no figures
    Progress progress;
    std::optional<Worker> worker;
  };

  void check_identity(bool learning) const;
  void work(const RunSetup& setup, Job& job, bool learning);
  void wait_until_jobs(const std::function<bool()>& allow);
  void conclude(Job& job);
  void draw(const std::string& own_activity);

  Setups& setups_;
  HostShare& host_;
  ProgressBar& bar_;
  const ResultsFolder& folder_;
  std::list<Job> jobs_;
  int ended_;
  int runs_;
  int started_ = 0;
  int first_repeat_ = 0;
  int failed_ = 0;
  int published_ = 0;
  Duration modelled_{};  // of the runs that have ended
};

}  // namespace orderfs::lab
