// What an experiment's runs share: the workspace, the servers' builds and the loaded clusters.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "lab/experiment/plan.h"
#include "lab/host/workspace.h"
#include "lab/run/identity.h"
#include "lab/run/one_run.h"
#include "lab/server/cluster.h"

namespace orderfs::lab {

class Setups {
 public:
  // Throws Error.
  explicit Setups(const std::filesystem::path& work_directory) : workspace_(work_directory) {}

  // Finds each arm's server, and has it and pgbench judge the settings and the scripts. Also checks
  // for the shim, for isolation, and for room in the work directory. Throws UsageError and Error.
  void check(const Plan& plan);

  // Refuses what only a cluster can show: a copy of data.from that will not run, and data or
  // scripts that do not shrink. Throws UsageError and Error.
  void try_clusters(const Plan& plan, const std::function<void()>& before_loading);

  // Makes the run's cluster unless an earlier run needed the same. Throws Error: no run could do
  // without it.
  RunSetup prepare(const RunSpec& spec, const std::function<void()>& before_loading);

  // Removes all other clusters.
  void keep_clusters_of(const std::vector<const RunSpec*>& specs);

  const Workspace& workspace() const { return workspace_; }
  // Of the plan that was checked.
  const Identity& identity() const { return identity_; }

 private:
  struct Cluster {
    const Installation* installation;
    DataSpec data;
    bool whole;  // it has its spare WAL segments
    std::filesystem::path path;
  };

  // Null with no server.
  const Installation* installation(const RunSpec& spec);
  void check_spec(const RunSpec& spec);
  void identify(const RunSpec& spec);
  Reach reach(const RunSpec& spec);
  // For `work`, with a new place for a cluster, which it returns.
  std::filesystem::path with_site(const RunSpec& spec,
                                  const std::function<void(const ClusterSite&)>& work);
  const Cluster* find_cluster(const RunSpec& spec);
  void check_room(const Plan& plan) const;
  std::filesystem::path copy_of(const std::filesystem::path& library, const char* name);
  std::filesystem::path clock_library(const RunSpec& spec);

  Workspace workspace_;
  std::map<std::filesystem::path, Installation> installations_;
  std::list<Cluster> clusters_;
  int clusters_made_ = 0;
  std::uint64_t seed_ = 0;
  std::set<std::tuple<const Installation*, ServerSettings, ServerSettings>> settings_checked_;
  std::vector<const RunSpec*> scripts_checked_;
  Identity identity_;
  Paths sources_;      // of data.from, once they are in the identity
  Paths named_files_;  // that an isolated server may read
};

}  // namespace orderfs::lab
