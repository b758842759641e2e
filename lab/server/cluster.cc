#include "lab/server/cluster.h"

#include <regex>

#include "base/text.h"
#include "lab/host/virtual_clock.h"
#include "lab/host/workspace.h"
#include "lab/server/source_copy.h"
#include "lab/server/task.h"
#include "lab/spec/read_spec.h"
#include "postgres/cluster_files.h"
#include "postgres/config_file.h"

namespace orderfs::lab {
namespace {

constexpr std::size_t kSegmentName = 24;  // letters

void run_initdb(const Installation& installation, const DataSpec& data,
                const std::filesystem::path& cluster, Duration limit) {
  std::filesystem::create_directory(cluster);
  give_to_server(cluster);
  Launch launch{.argv = {installation.program("initdb"), "--no-sync", "--auth=trust", "--no-locale",
                         "--encoding=UTF8", "--username=postgres",
                         fmt::format("--wal-segsize={}", data.wal_segment / kMiB), cluster},
                .account = server_account()};
  if (data.checksums) {
    launch.argv.emplace_back("--data-checksums");
  } else if (capture({{launch.argv.front(), "--help"}}, kQuickAnswer).find("--no-data-checksums") !=
             std::string::npos) {
    launch.argv.emplace_back("--no-data-checksums");  // they are on by default since 18
  }
  capture(launch, limit);
}

void load_tables(const Server& server, const DataSpec& data, Duration limit) {
  const std::vector<std::string> variables = script_variables(data);
  if (data.kind == DataKind::order_entry) {
    server.users_sql(shipped_sql("order-entry.sql"), variables);
  } else if (data.kind == DataKind::pgbench && data.shrunken()) {
    server.users_sql(shipped_sql("pgbench-shrunken.sql"), variables);
  } else if (data.kind == DataKind::pgbench) {
    capture(server.client("pgbench", {"-i", "-q", "-s", std::to_string(data.scale), "-F",
                                      std::to_string(data.variables.at("fillfactor"))}),
            limit);
  }
}

void run_setup(const Server& server, const DataSpec& data, std::uint64_t seed, Duration limit) {
  try {
    // On the script's first line, so that messages keep their line numbers.
    server.users_sql(
        fmt::format("SET seed = {}; {}", static_cast<double>(seed) / 0x1p32, data.setup),
        script_variables(data));
  } catch (const Interrupted&) {
    throw;
  } catch (const TimedOut&) {
    throw TimedOut("data.setup", limit);
  } catch (const Error& error) {
    throw Error("data.setup: {}", error.what());
  }
  if (data.setup_command) {
    const auto command = start_task(*data.setup_command, server, seed, "");
    if (!server.clock().wait_until([&] { return command->ended(); }, limit))
      throw TimedOut(data.setup_command->name, limit);
  }
  server.sql(R"(SELECT 'CREATE EXTENSION IF NOT EXISTS pg_prewarm SCHEMA pg_catalog'
                  FROM pg_available_extensions WHERE name = 'pg_prewarm' \gexec)");
}

// Other programs draw their own random numbers, and need not run on the virtual clock.
bool setup_runs_programs(const DataSpec& data) {
  static const std::regex program(R"(\\(!|ir?\b|include)|`|\bprogram\b)", std::regex::icase);
  return data.setup_command || std::regex_search(data.setup, program);
}

// Starts the server for `work`, and stops it cleanly.
void with_server(const DataSpec& data, const ClusterSite& site, const char* log, bool on_clock,
                 const std::function<void(const Server&)>& work) {
  Server::Options place = site.place;
  place.log = place.data.native() + log;
  place.settings = {{"fsync", "off"},
                    {"autovacuum", "off"},
                    {"maintenance_work_mem", "256MB"},
                    {"checkpoint_completion_target", "0"},
                    {"min_wal_size", exact_size(2 * data.wal_segment)},
                    {"max_wal_size", exact_size(std::max(kGiB, 2 * data.wal_segment))}};
  if (data.from.empty() && data.setup.empty() && !data.setup_command) {
    place.settings.insert({{"wal_level", "minimal"}, {"max_wal_senders", "0"}});
  }
  place.settings.insert(data.libraries.begin(), data.libraries.end());
  std::optional<VirtualClock> clock;
  if (on_clock && !site.clock_library.empty()) {
    ClockHost::Options options{.cpu = {.statement = std::chrono::microseconds(1)},
                               .seed = site.seed};
    options.limits.turn = options.limits.instant = place.limit;
    place.clock = &clock.emplace(options, site.clock_library);
  }
  Server server(*site.installation, data, place);
  work(server);
  server.shut_down();
}

// The copy has no links, through which a run could write to the source.
void make_directory(const DataSpec& data, const ClusterSite& site) {
  const Server::Options& place = site.place;
  std::filesystem::create_directory(place.data);
  if (!data.from.empty()) {
    capture({{"cp", "--recursive", "--dereference", "--preserve=mode,timestamps",
              "--no-target-directory", data.from, place.data}},
            place.limit);
  }
  if (!data.setup_command) return;
  Launch launch{.directory = place.data};
  std::optional<Isolation> isolation;
  if (place.reach) launch.enter = isolation.emplace().for_client();
  const auto command = start_task(*data.setup_command, launch, site.seed, "");
  if (!wall_clock().wait_until([&] { return command->ended(); }, place.limit))
    throw TimedOut(data.setup_command->name, place.limit);
}

}  // namespace

std::vector<std::string> script_variables(const DataSpec& data) {
  std::vector<std::string> variables{fmt::format("shrink={}", data.shrink)};
  for (const auto& [name, value] : data.variables) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

// Nobody reads what a spare segment holds, so these are holes, and cost nothing to copy.
void reserve_wal(const std::filesystem::path& cluster, const DataSpec& data) {
  std::string last;
  for (const auto& entry : std::filesystem::directory_iterator(cluster / "pg_wal")) {
    if (entry.path().filename().native().size() == kSegmentName)
      last = std::max(last, entry.path().filename().string());
  }
  const std::uint64_t in_each_log = 4 * kGiB / data.wal_segment;
  const auto part = [&](std::size_t at) {
    return number_in<std::uint64_t>(last.substr(at, 8), 16).value_or(0);
  };
  const std::uint64_t first = part(8) * in_each_log + part(16);
  const std::uint64_t count = std::max<Bytes>(2, data.wal_reserve / data.wal_segment);
  for (std::uint64_t number = first + 1; number < first + count; ++number) {
    const std::filesystem::path spare = cluster / "pg_wal" /
                                        fmt::format("{}{:08X}{:08X}", last.substr(0, 8),
                                                    number / in_each_log, number % in_each_log);
    write_file(spare, "");
    std::filesystem::resize_file(spare, data.wal_segment);
    std::filesystem::permissions(spare, std::filesystem::perms(0600));
    give_to_server(spare);
  }
}

void make_cluster(const DataSpec& data, const ClusterSite& site) {
  if (site.installation == nullptr) return make_directory(data, site);
  const Installation& installation = *site.installation;
  const Server::Options& place = site.place;
  const std::string cluster = place.data;
  if (data.from.empty()) {
    run_initdb(installation, data, cluster, place.limit);
  } else {
    copy_source(installation, data, cluster);
  }
  // On a command line, anybody could read them.
  std::string settings = read_file(place.data / "postgresql.conf");
  for (const auto& [name, value] : data.hidden) settings += postgres::config_line(name, value);
  write_file(place.data / "postgresql.conf", settings);
  if (!data.from.empty()) recover_source(installation, data, place);

  with_server(data, site, ".load.log", !setup_runs_programs(data), [&](const Server& server) {
    load_tables(server, data, place.limit);
    run_setup(server, data, site.seed, place.limit);
  });
  with_server(data, site, ".analyze.log", true, [&](const Server& server) {
    // A user's cluster keeps its dead rows and its statistics, which may be the very question.
    if (data.from.empty()) server.sql("VACUUM (FREEZE, ANALYZE, SKIP_LOCKED)");
    server.sql("CHECKPOINT; SELECT pg_switch_wal()");  // so the last checkpoint opens a segment
  });
  const std::string control =
      capture({{installation.program("pg_controldata"), "-D", cluster}}, kQuickAnswer);
  const std::string current =
      postgres::labelled_value(control, "Latest checkpoint's REDO WAL file:");
  for (const auto& entry : std::filesystem::directory_iterator(place.data / "pg_wal")) {
    const std::string name = entry.path().filename();
    if (name.size() == kSegmentName && name > current) std::filesystem::remove(entry);
  }
}

}  // namespace orderfs::lab
