// What an experiment's runs share: the workspace, the servers' builds and the loaded clusters.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "lab/experiment/plan.h"
#include "lab/run/one_run.h"
#include "lab/server/installation.h"
#include "lab/server/workspace.h"

namespace orderfs::lab {

class Bench {
 public:
  // Throws Error.
  explicit Bench(const std::filesystem::path& work_directory) : workspace_(work_directory) {}

  // Finds each arm's server, and has it and pgbench judge the settings and the scripts. Also checks
  // for the shim, and for room in the work directory. Throws UsageError and Error.
  void check(const Plan& plan);

  // Makes the run's cluster unless an earlier run needed the same. Throws Error: no run could do
  // without it.
  RunKit prepare(const RunSpec& spec, const std::function<void()>& before_loading);

  // Removes all other clusters.
  void keep_clusters_of(const std::vector<const RunSpec*>& specs);

  const Workspace& workspace() const { return workspace_; }

 private:
  struct Cluster {
    const Installation* installation;
    DataSpec data;
    std::filesystem::path path;
  };

  const Installation& installation(const RunSpec& spec);
  const Cluster* find_cluster(const RunSpec& spec);
  void check_room(const Plan& plan) const;
  std::filesystem::path copy_of(const std::filesystem::path& library, const char* name);
  std::filesystem::path clock_library(const RunSpec& spec);

  Workspace workspace_;
  std::map<std::filesystem::path, Installation> installations_;
  std::list<Cluster> clusters_;
  int clusters_made_ = 0;
};

}  // namespace orderfs::lab
