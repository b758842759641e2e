#include "lab/runner/setups.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "control/client.h"
#include "lab/results/folder.h"
#include "lab/run/shrink_check.h"
#include "lab/server/source_copy.h"
#include "lab/server/task.h"
#include "lab/stack/real_stack.h"
#include "lab/workload/load.h"

namespace orderfs::lab {
namespace {

std::vector<const TaskSpec*> programs_of(const RunSpec& spec) {
  std::vector<const TaskSpec*> tasks;
  if (spec.data.setup_command) tasks.push_back(&*spec.data.setup_command);
  for (const TaskSpec& command : spec.commands) tasks.push_back(&command);
  for (const ActionSpec& action : spec.actions) {
    if (!action.task.words.empty()) tasks.push_back(&action.task);
  }
  return tasks;
}

Paths files_under(const std::filesystem::path& directory) {
  Paths files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file()) files.insert(entry);
  }
  return files;
}

// A light copy gets its spare WAL segments by itself, so runs that differ in those share a cluster.
DataSpec shared_data(const RunSpec& spec) {
  DataSpec data = spec.data;
  if (!spec.on_hosts_disk()) data.wal_reserve = 0;
  return data;
}

void check_isolation(const DataSpec& data) {
  if (data.from.empty() || !data.isolate || Isolation::obstacle().empty()) return;
  throw Error(
      "a copy of {} could reach other servers, because this host allows no namespaces ({}); run as "
      "root, or if none of its triggers and jobs leads outside, set data.isolate = false",
      data.from.string(), Isolation::obstacle());
}

}  // namespace

const Installation* Setups::installation(const RunSpec& spec) {
  if (!spec.has_server()) return nullptr;
  const std::filesystem::path bin = Installation::locate(spec.pg_bin, spec.server);
  return &installations_.try_emplace(bin, bin).first->second;
}

void Setups::check_spec(const RunSpec& spec) {
  const Installation* server = installation(spec);
  clock_library(spec);
  if (spec.stack != Stack::model) check_real_filesystem(spec.stack);
  if (server == nullptr) return identify(spec);
  check_source_version(*server, spec.data);
  check_isolation(spec.data);
  if (settings_checked_.emplace(server, spec.server, spec.data.hidden).second) server->check(spec);
  identify(spec);
  const auto same_scripts = [&](const RunSpec* other) {
    return other->pg_bin == spec.pg_bin && other->groups == spec.groups;
  };
  if (std::ranges::any_of(scripts_checked_, same_scripts)) return;
  Load::check_scripts(*server, spec, workspace_.socket_directory());
  scripts_checked_.push_back(&spec);
}

void Setups::check(const Plan& plan) {
  for (int row = 0; row < std::ssize(plan.specs); ++row) {
    for (int arm = 0; arm < std::ssize(plan.specs[row]); ++arm) {
      try {
        check_spec(plan.specs[row][arm]);
      } catch (const UsageError& error) {
        throw UsageError("arm {}: {}", plan.label(row, arm), error.what());
      }
    }
  }
  for (const RunSpec& probe : plan.probes) check_spec(probe);
  seed_ = plan.seed;
  identity_.add("orderfs", version_and_model());
  for (const auto& [name, path] : plan.inputs) {
    identity_.add_files(kInputPrefix + name, {path});
    if (name.starts_with('/')) named_files_.insert(name);
  }
  copy_of(control::shim_path(), "shim.so");
  check_room(plan);
}

void Setups::identify(const RunSpec& spec) {
  const Installation* server = installation(spec);
  for (const TaskSpec* task : programs_of(spec)) {
    identity_.add_files("program " + task->words.front(), {program_of(*task, server)});
  }
  if (!spec.data.from.empty() && sources_.insert(spec.data.from).second) {
    identity_.add_files("data " + spec.data.from.string(), server == nullptr
                                                               ? files_under(spec.data.from)
                                                               : telling_files(spec.data.from));
  }
  if (server == nullptr) return;
  identity_.add_files(std::string(trim("server " + spec.pg_bin)), server->programs());
  for (const std::filesystem::path& library : server->libraries(spec.server)) {
    identity_.add_files("library " + library.filename().string(), {library});
    named_files_.insert(library);
  }
  // So short a digest shows a change, and is no help in guessing a value.
  for (const auto& [name, value] : spec.data.hidden) {
    identity_.add(fmt::format("server.{} of {}", name,
                              std::filesystem::path(spec.include).filename().string()),
                  "digest " + digest_of(value).substr(0, 3));
  }
}

// The least that is needed: the largest cluster, and its copy.
void Setups::check_room(const Plan& plan) const {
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
std::filesystem::path Setups::copy_of(const std::filesystem::path& library, const char* name) {
  std::filesystem::path copy = workspace_.socket_directory() / name;
  if (workspace_.path().string().find_first_of(" :") == std::string::npos) {
    copy = workspace_.path() / name;
  }
  if (!std::filesystem::exists(copy)) {
    std::filesystem::copy_file(library, copy);
    std::filesystem::permissions(copy, std::filesystem::perms(0755));
    named_files_.insert(copy);
  }
  return copy;
}

std::filesystem::path Setups::clock_library(const RunSpec& spec) {
  return spec.clock == ClockKind::wall ? "" : copy_of(control::clock_library_path(), "clock.so");
}

Reach Setups::reach(const RunSpec& spec) {
  if (!spec.data.isolate || !Isolation::obstacle().empty()) return std::nullopt;
  Paths paths = named_files_;
  if (spec.has_server()) paths.merge(installation(spec)->directories(spec.server));
  return paths;
}

const Setups::Cluster* Setups::find_cluster(const RunSpec& spec) {
  for (const Cluster& cluster : clusters_) {
    if (cluster.installation == installation(spec) && cluster.data == shared_data(spec) &&
        cluster.whole == spec.on_hosts_disk())
      return &cluster;
  }
  return nullptr;
}

std::filesystem::path Setups::with_site(const RunSpec& spec,
                                        const std::function<void(const ClusterSite&)>& work) {
  auto path = workspace_.path() / fmt::format("cluster-{}", ++clusters_made_);
  try {
    work({installation(spec),
          {.data = path,
           .socket_directory = workspace_.socket_directory(),
           .limit = spec.measure.step_limit,
           .reach = reach(spec)},
          seed_,
          clock_library(spec)});
  } catch (const Interrupted&) {
    throw;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    throw Error("{}", failure_text(error, spec));
  }
  return path;
}

void Setups::try_clusters(const Plan& plan, const std::function<void()>& before_loading) {
  std::vector<const RunSpec*> tried;
  for (const PlannedRun& run : plan.runs) {
    if (run.repeat > 1) break;
    const RunSpec& spec = plan.spec(run);
    if (!spec.data.from.empty()) prepare(spec, before_loading);
    const auto alike = [&](const RunSpec* other) {
      return other->data == spec.data &&
             std::ranges::equal(other->groups, spec.groups, {}, &ClientGroup::scripts,
                                &ClientGroup::scripts);
    };
    if (!needs_shrink_check(spec) || std::ranges::any_of(tried, alike)) continue;
    before_loading();
    with_site(spec, [&](const ClusterSite& site) { check_shrinking(spec, site); });
    tried.push_back(&spec);
  }
}

RunSetup Setups::prepare(const RunSpec& spec, const std::function<void()>& before_loading) {
  if (find_cluster(spec) == nullptr) {
    before_loading();
    const std::filesystem::path path =
        with_site(spec, [&](const ClusterSite& site) { make_cluster(spec.data, site); });
    if (spec.has_server() && spec.on_hosts_disk()) reserve_wal(path, spec.data);
    clusters_.push_back({installation(spec), shared_data(spec), spec.on_hosts_disk(), path});
  }
  return {.installation = installation(spec),
          .cluster = find_cluster(spec)->path,
          .shim = copy_of(control::shim_path(), "shim.so"),
          .clock_library = clock_library(spec),
          .reach = reach(spec)};
}

void Setups::keep_clusters_of(const std::vector<const RunSpec*>& specs) {
  std::set<const Cluster*> needed;
  for (const RunSpec* spec : specs) needed.insert(find_cluster(*spec));
  clusters_.remove_if([&](const Cluster& cluster) {
    if (!needed.contains(&cluster)) std::filesystem::remove_all(cluster.path);
    return !needed.contains(&cluster);
  });
}

}  // namespace orderfs::lab
