#include "lab/server/cluster.h"

#include <fcntl.h>
#include <unistd.h>

#include "lab/experiment/read_spec.h"
#include "lab/server/server.h"
#include "lab/server/source_copy.h"
#include "lab/server/task.h"

namespace orderfs::lab {
namespace {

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
    server.sql(shipped_sql("order-entry.sql"), variables);
  } else if (data.kind == DataKind::pgbench && data.shrunken) {
    server.sql(shipped_sql("pgbench-shrunken.sql"), variables);
  } else if (data.kind == DataKind::pgbench) {
    capture(server.client("pgbench", {"-i", "-q", "-s", std::to_string(data.scale), "-F",
                                      std::to_string(data.variables.at("fillfactor"))}),
            limit);
  }
}

void run_setup(const Installation& installation, const Server& server, const DataSpec& data,
               Duration limit) {
  try {
    server.sql(data.setup, script_variables(data));
  } catch (const Interrupted&) {
    throw;
  } catch (const TimedOut&) {
    throw TimedOut("data.setup", limit);
  } catch (const Error& error) {
    throw Error("data.setup: {}", error.what());
  }
  if (data.setup_command) {
    Task command(*data.setup_command, installation, server, 1, "");
    if (!wait_until([&] { return command.ended(); }, limit))
      throw TimedOut(command.spec().name, limit);
  }
  server.sql(R"(SELECT 'CREATE EXTENSION IF NOT EXISTS pg_prewarm'
                  FROM pg_available_extensions WHERE name = 'pg_prewarm' \gexec)");
  // A user's cluster keeps its dead rows and its statistics, which may be the very question.
  if (data.from.empty()) server.sql("VACUUM (FREEZE, ANALYZE)");
}

// A server in service recycles its WAL segments. A new one would zero-fill each in mid-run.
void reserve_wal(const Server& server, const DataSpec& data) {
  server.sql(R"(SELECT 'SELECT pg_logical_emit_message(false, '''', ''''), pg_switch_wal()'
                  FROM generate_series(1, :segments) \gexec)",
             {fmt::format("segments={}", data.wal_reserve / data.wal_segment)});
}

}  // namespace

std::vector<std::string> script_variables(const DataSpec& data) {
  std::vector<std::string> variables;
  variables.reserve(data.variables.size());
  for (const auto& [name, value] : data.variables) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

void make_cluster(const Installation& installation, const DataSpec& data,
                  const Workspace& workspace, const std::filesystem::path& cluster,
                  Duration limit) {
  if (data.from.empty()) {
    run_initdb(installation, data, cluster, limit);
  } else {
    copy_source(installation, data, cluster, limit);
  }
  // The last checkpoint keeps min_wal_size of old segments for reuse, and no more than
  // max_wal_size.
  const std::string wal = exact_size(std::max(data.wal_reserve, 2 * data.wal_segment));
  Server::Options options{
      .data = cluster,
      .socket_directory = workspace.socket_directory(),
      .log = cluster.string() + ".load.log",
      .settings = {{"fsync", "off"},
                   {"autovacuum", "off"},
                   {"maintenance_work_mem", "256MB"},
                   {"min_wal_size", exact_size(2 * data.wal_segment)},
                   {"max_wal_size", exact_size(std::max(kGiB, 2 * data.wal_segment))}},
      .limit = limit,
      .database = data.database};
  if (!data.libraries.empty()) options.settings["shared_preload_libraries"] = data.libraries;
  Server loading(installation, options);
  load_tables(loading, data, limit);
  run_setup(installation, loading, data, limit);
  loading.shut_down();

  options.log = cluster.string() + ".wal.log";
  options.settings["min_wal_size"] = options.settings["max_wal_size"] = wal;
  Server reserving(installation, options);
  reserve_wal(reserving, data);
  reserving.shut_down();
}

void restore_cluster(const std::filesystem::path& cluster, const std::filesystem::path& copy,
                     bool flush, Duration limit) {
  // Shared or missing blocks would make the first write to each page a different kind of write.
  capture({{"cp", "--archive", "--no-target-directory", "--reflink=never", "--sparse=never",
            cluster, copy}},
          limit);
  if (!flush) return;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(copy)) {
    const Fd file(::open(entry.path().c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    if (file && ::fsync(file.get()) != 0) {
      throw Error("cannot sync {}: {}", entry.path().string(), errno_text(errno));
    }
  }
}

}  // namespace orderfs::lab
