#include "lab/run/bench.h"

#include <algorithm>
#include <set>

#include "control/shim_path.h"
#include "lab/server/cluster.h"
#include "lab/server/source_copy.h"
#include "lab/stack/real_filesystem.h"
#include "lab/workload/load.h"
#include "lab/workload/tasks.h"

namespace orderfs::lab {

const Installation& Bench::installation(const RunSpec& spec) {
  const std::filesystem::path bin = Installation::locate(spec.pg_bin, spec.server);
  return installations_.try_emplace(bin, bin).first->second;
}

void Bench::check(const Plan& plan) {
  std::set<std::pair<const Installation*, ServerSettings>> checked;
  std::vector<const RunSpec*> scripts_checked;
  for (int row = 0; row < std::ssize(plan.specs); ++row) {
    for (int arm = 0; arm < std::ssize(plan.specs[row]); ++arm) {
      const RunSpec& spec = plan.specs[row][arm];
      try {
        const Installation& server = installation(spec);
        clock_library(spec);
        if (spec.stack != Stack::model) check_real_filesystem(spec.stack);
        check_source_version(server, spec.data);
        Tasks::check_programs(server, spec);
        if (checked.emplace(&server, spec.server).second) server.check(spec.server);
        const auto same_scripts = [&](const RunSpec* other) {
          return other->pg_bin == spec.pg_bin && other->groups == spec.groups;
        };
        if (std::any_of(scripts_checked.begin(), scripts_checked.end(), same_scripts)) continue;
        Load::check_scripts(server, spec, workspace_.socket_directory());
        scripts_checked.push_back(&spec);
      } catch (const UsageError& error) {
        throw UsageError("arm {}: {}", plan.label(row, arm), error.what());
      }
    }
  }
  copy_of(control::shim_path(), "shim.so");
  check_room(plan);
}

// The least that is needed: the largest cluster, and its copy.
void Bench::check_room(const Plan& plan) const {
  Bytes needed = 0;
  for (const PlannedRun& run : plan.runs) {
    needed = std::max(needed, 2 * plan.spec(run).data.cluster_size());
  }
  const Bytes available = std::filesystem::space(workspace_.path()).free;
  if (needed <= available) return;
  throw Error("a cluster and its copy need about {}, and {} has {} free; give another --work-dir",
              human_size(needed), workspace_.path().parent_path().string(), human_size(available));
}

// A copy, because the server's user may be unable to read the original. The work directory is the
// better place, since /tmp may be noexec; but LD_PRELOAD cannot name a path with a space or a
// colon.
std::filesystem::path Bench::copy_of(const std::filesystem::path& library, const char* name) {
  std::filesystem::path copy = workspace_.socket_directory() / name;
  if (workspace_.path().string().find_first_of(" :") == std::string::npos) {
    copy = workspace_.path() / name;
  }
  if (!std::filesystem::exists(copy)) {
    std::filesystem::copy_file(library, copy);
    std::filesystem::permissions(copy, std::filesystem::perms(0755));
  }
  return copy;
}

std::filesystem::path Bench::clock_library(const RunSpec& spec) {
  return spec.clock == ClockKind::wall ? "" : copy_of(control::clock_library_path(), "clock.so");
}

const Bench::Cluster* Bench::find_cluster(const RunSpec& spec) {
  for (const Cluster& cluster : clusters_) {
    if (cluster.installation == &installation(spec) && cluster.data == spec.data) return &cluster;
  }
  return nullptr;
}

RunKit Bench::prepare(const RunSpec& spec, const std::function<void()>& before_loading) {
  if (find_cluster(spec) == nullptr) {
    before_loading();
    const auto path = workspace_.path() / fmt::format("cluster-{}", ++clusters_made_);
    make_cluster(installation(spec), spec.data, workspace_, path, spec.measure.step_limit);
    clusters_.push_back({&installation(spec), spec.data, path});
  }
  return {.installation = installation(spec),
          .cluster = find_cluster(spec)->path,
          .shim = copy_of(control::shim_path(), "shim.so"),
          .clock_library = clock_library(spec)};
}

void Bench::keep_clusters_of(const std::vector<const RunSpec*>& specs) {
  std::set<const Cluster*> needed;
  for (const RunSpec* spec : specs) needed.insert(find_cluster(*spec));
  clusters_.remove_if([&](const Cluster& cluster) {
    if (!needed.contains(&cluster)) std::filesystem::remove_all(cluster.path);
    return !needed.contains(&cluster);
  });
}

}  // namespace orderfs::lab
