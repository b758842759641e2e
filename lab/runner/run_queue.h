// Keeps as many runs going as the host has room for, each in a worker of its own, and says how
// they fare. Runs start in the plan's order.
#pragma once

#include <list>

#include "lab/results/folder.h"
#include "lab/runner/host_share.h"
#include "lab/runner/progress_bar.h"
#include "lab/runner/setups.h"
#include "lab/runner/worker.h"

namespace orderfs::lab {

class RunQueue {
 public:
  RunQueue(const Plan& plan, Setups& setups, ResultsFolder& folder, HostShare& host,
           ProgressBar& bar)
      : plan_(plan), setups_(setups), folder_(folder), host_(host), bar_(bar) {}
  ~RunQueue();

  // Returns how many runs failed. Throws Error and Interrupted.
  int carry_out_all(const std::vector<PlannedRun>& runs);

 private:
  struct Job {
    int number = 0;
    const RunSpec* spec = nullptr;
    stats::RunResult blank;  // says which run it is, and has no figures
    Progress progress;
    std::optional<Worker> worker;
  };

  void drop_spent_clusters(std::span<const PlannedRun> to_start);
  void start(const PlannedRun& run, int number);
  void check_identity(bool learning) const;
  void work(const RunSpec& spec, const RunSetup& setup, Job& job, bool learning);
  void wait_until_jobs(const std::function<bool()>& allow);
  void conclude(Job& job);
  void draw(const std::string& own_activity);

  const Plan& plan_;
  Setups& setups_;
  ResultsFolder& folder_;
  HostShare& host_;
  ProgressBar& bar_;
  std::list<Job> jobs_;
  int runs_ = 0;
  int first_repeat_ = 0;
  int ended_ = 0;
  int failed_ = 0;
  int published_ = 0;
  Duration modelled_{};  // of the runs that have ended
};

}  // namespace orderfs::lab
