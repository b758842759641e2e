// Somebody's own server, of which an experiment is given a backup.
#pragma once

#include <fmt/format.h>

#include "tests/support/postgres.h"

namespace orderfs::lab {

class SourceCluster {
 public:
  explicit SourceCluster(std::vector<std::string> settings = {}) {
    std::filesystem::permissions(top.path(), std::filesystem::perms::all);
    live.initdb(top / "live");
    settings.insert(settings.end(), {"fsync=off", "max_prepared_transactions=2"});
    live.start(top / "live", {settings});
  }

  std::string sql_in(const std::string& database, const std::vector<std::string>& commands) const {
    std::vector<std::string> words{"-XqAt", "-v", "ON_ERROR_STOP=1", "dbname='" + database + "'"};
    for (const std::string& command : commands) words.insert(words.end(), {"-c", command});
    return test::output_of(live.tool("psql", words));
  }

  // As a command for psql, so that a session can be open meanwhile.
  std::string backup_command() const {
    return fmt::format("\\! {}/pg_basebackup -D {} --checkpoint=fast --no-sync",
                       test::stock_postgres_bin().string(), (top / "backup").string());
  }

  // The start of an experiment on the backup.
  std::string experiment() const {
    return fmt::format(R"(
        repeats = 1
        pg_bin = "stock"
        clock = "virtual"
        cpu.statement = "1ms"
        machine = {{ profile = "sata-ssd", ram = "1GB" }}
        server.shared_buffers = "16MB"
        data.from = "{}"
        data.reserve_wal = false
        )",
                       (top / "backup").string());
  }

  test::TempDir top;
  test::Postgres live{test::stock_postgres_bin()};
};

}  // namespace orderfs::lab
