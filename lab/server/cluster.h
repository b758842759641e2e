// Makes a loaded cluster once, anew or from a user's, off the mount. One seed gives one cluster.
#pragma once

#include <filesystem>

#include "lab/server/server.h"
#include "lab/spec/spec.h"

namespace orderfs::lab {

struct ClusterSite {
  const Installation* installation;  // null for a plain directory
  Server::Options place;             // its settings and its log are not used
  std::uint64_t seed = 0;
  // With this, the server draws all its random numbers from the seed, and no timer of its fires by
  // chance. Without it, only random() in data.setup follows the seed.
  std::filesystem::path clock_library;
};

// Leaves a cleanly stopped cluster at place.data, a new directory in the workspace. Each step may
// take place.limit. Throws Error and Interrupted.
void make_cluster(const DataSpec& data, const ClusterSite& site);

// A server in service recycles its WAL segments, where a new one would zero-fill each in mid-run.
// So this gives a cluster, or its copy, spare ones.
void reserve_wal(const std::filesystem::path& cluster, const DataSpec& data);

// DataSpec::variables and :shrink, as NAME=VALUE.
std::vector<std::string> script_variables(const DataSpec& data);

}  // namespace orderfs::lab
