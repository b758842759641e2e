#include "lab/observe/watched_server.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "lab/host/process.h"
#include "lab/spec/server_settings.h"
#include "postgres/config_file.h"

namespace orderfs::lab {
namespace {

constexpr int kOldestVersion = 15;

// The settings of logging and of locales have no bearing on writes.
constexpr const char* kFactsQuery = R"(
  SELECT json_build_object(
    'version', current_setting('server_version_num')::int / 10000,
    'database', current_database(),
    'size', pg_database_size(current_database()),
    'standby', pg_is_in_recovery(),
    'timeout', (SELECT setting::int FROM pg_settings WHERE name = 'checkpoint_timeout'),
    'directory', coalesce((SELECT setting FROM pg_settings WHERE name = 'data_directory'), ''),
    'pids', ARRAY(SELECT pid FROM pg_stat_activity WHERE usesysid IS NULL
                     AND coalesce(inet_server_addr() = inet_client_addr(), true)),
    'settings', (SELECT json_object_agg(lower(name), current_setting(name)) FROM pg_settings
                  WHERE source NOT IN ('default', 'override', 'client', 'session', 'environment variable')
                    AND setting IS DISTINCT FROM boot_val AND context <> 'internal'
                    AND category NOT LIKE 'Reporting%' AND category NOT LIKE '%Locale%')))";

// A time that the server does not track is null.
constexpr const char* kSampleQuery = R"(
  SELECT json_build_object(
    'epoch', concat_ws(' ', pg_postmaster_start_time(), d.reset, d.databases, w.stats_reset, c.stats_reset, s.reset),
    'time', extract(epoch FROM clock_timestamp()),
    'clients', (SELECT count(*) FROM pg_stat_activity WHERE datid IS NOT NULL AND usesysid IS NOT NULL) - 1,
    'commits', d.commits, 'reads', d.reads, 'read_bytes', d.reads * current_setting('block_size')::int,
    'read_ms', nullif(d.read_ms, 0), 'wal_bytes', w.wal_bytes,
    'wal_syncs', s.syncs, 'wal_sync_ms', nullif(s.ms, 0),
    'checkpoints_begun', c.begun, 'checkpoint_ms', c.ms, 'checkpoint_buffers', c.buffers)
  FROM pg_stat_wal w,
       (SELECT sum(xact_commit + xact_rollback) commits, sum(blks_read) reads, sum(blk_read_time) read_ms,
               max(stats_reset) reset, sum(datid::int8) databases FROM pg_stat_database) d,
       ({}) c (begun, ms, buffers, stats_reset), ({}) s (syncs, ms, reset))";

nlohmann::json ask_server(const std::string& query) {
  Launch psql{.argv = {"psql", "-XqAtw", "--set=ON_ERROR_STOP=1", "--command=" + query}};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::string_view(*variable).starts_with("PG")) psql.environment.emplace_back(*variable);
  }
  psql.environment.insert(psql.environment.begin(), "PGCLIENTENCODING=UTF8");
  return nlohmann::json::parse(capture(psql, kQuickAnswer));
}

}  // namespace

ServerFacts read_server_facts() {
  const nlohmann::json found = ask_server(kFactsQuery);
  ServerFacts facts{.version = found["version"],
                    .database = found["database"],
                    .size = found["size"],
                    .own_processes = found["pids"],
                    .data_directory = found["directory"],
                    .checkpoint_timeout = std::chrono::seconds(found["timeout"].get<int>())};
  if (facts.version < kOldestVersion)
    throw Error("this is PostgreSQL {}, and observe needs {} or later", facts.version,
                kOldestVersion);
  if (found["standby"] == true) throw Error("this server is a standby; observe its primary");
  for (const auto& [name, value] : found["settings"].items()) {
    if (runner_settings().contains(name)) continue;
    if (postgres::is_harmless(name, value) && !postgres::leads_outside(name) &&
        name.find('.') == std::string::npos && !name.ends_with("_libraries") &&
        !name.ends_with("_path")) {
      facts.settings[name] = value;
    } else {
      facts.left_out.push_back(name);
    }
  }
  return facts;
}

Sample sample_server(int version) {
  const char* checkpoints =
      version < 17 ? "SELECT checkpoints_timed + checkpoints_req, checkpoint_write_time + "
                     "checkpoint_sync_time, buffers_checkpoint, stats_reset FROM pg_stat_bgwriter"
                   : "SELECT num_timed + num_requested, write_time + sync_time, buffers_written, "
                     "stats_reset FROM pg_stat_checkpointer";
  const char* syncs = version < 18 ? "SELECT wal_sync, wal_sync_time, stats_reset FROM pg_stat_wal"
                                   : "SELECT sum(fsyncs), sum(fsync_time), max(stats_reset) FROM "
                                     "pg_stat_io WHERE object = 'wal' AND context = 'normal'";
  const nlohmann::json found =
      ask_server(fmt::format(fmt::runtime(kSampleQuery), checkpoints, syncs));
  Sample sample{found["epoch"]};
  for (const auto& [name, value] : found.items()) {
    if (value.is_number()) sample.counters[name] = value;
  }
  return sample;
}

}  // namespace orderfs::lab
