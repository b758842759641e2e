#include "lab/server/source_copy.h"

#include "base/text.h"
#include "lab/host/workspace.h"
#include "lab/spec/read_spec.h"
#include "postgres/cluster_files.h"
#include "postgres/config_file.h"

namespace orderfs::lab {
namespace {

void write_for_server(const std::filesystem::path& path, std::string_view content) {
  write_file(path, content);
  give_to_server(path);
}

void copy_cluster_files(const std::filesystem::path& source, const std::filesystem::path& cluster) {
  using std::filesystem::perms;
  refuse_running(source);
  const std::vector<postgres::ClusterFile> files = postgres::files_to_copy(source);
  const auto hand_over = [](const std::filesystem::path& path, perms mode) {
    std::filesystem::permissions(path, mode);
    give_to_server(path);
  };
  std::filesystem::create_directory(cluster);
  std::filesystem::permissions(cluster, perms::owner_all);
  for (const postgres::ClusterFile& file : files) {
    throw_if_interrupted();
    std::error_code error;
    if (file.directory) {
      std::filesystem::create_directory(cluster / file.path, error);
    } else {
      std::filesystem::copy_file(source / file.path, cluster / file.path, error);
    }
    if (error) throw Error("cannot copy {}: {}", (source / file.path).string(), error.message());
    hand_over(cluster / file.path,
              file.directory ? perms::owner_all : perms::owner_read | perms::owner_write);
  }
  give_to_server(cluster);
  // A server on another host, or one that has started since, shows only in this way.
  if (postgres::files_to_copy(source) != files) {
    throw Error("{} changed while it was copied; is a server running in it?", source.string());
  }
}

// With no archive, no standby to wait for, and no primary to follow.
void write_configuration(const Installation& installation, const std::filesystem::path& cluster,
                         const std::string& control) {
  std::string settings = "shared_buffers = 128MB\n";
  if (!std::filesystem::is_empty(cluster / "pg_tblspc")) {
    settings += "allow_in_place_tablespaces = on\n";
  }
  // Recovery needs room for the transactions that were left prepared, and for their locks.
  for (const auto& [name, label] :
       {std::pair{"max_prepared_transactions", "max_prepared_xacts setting:"},
        {"max_locks_per_transaction", "max_locks_per_xact setting:"}}) {
    settings += postgres::config_line(name, postgres::labelled_value(control, label));
  }
  // And for the replication origins: those that the last checkpoint saved, and any in the WAL.
  constexpr Bytes kSavedOriginSize = 16;
  constexpr Bytes kNewOrigins = 1000;
  const auto saved = cluster / "pg_logical/replorigin_checkpoint";
  const char* origins = "max_active_replication_origins";
  settings +=
      fmt::format("{} = {}\n", installation.knows(origins) ? origins : "max_replication_slots",
                  kNewOrigins + (std::filesystem::exists(saved)
                                     ? std::filesystem::file_size(saved) / kSavedOriginSize
                                     : 0));
  write_for_server(cluster / "postgresql.conf", settings);
  write_for_server(cluster / "postgresql.auto.conf", "");
  write_for_server(cluster / "pg_hba.conf",
                   "local all all trust\nlocal replication all trust\n"
                   "host all all all trust\nhost replication all all trust\n");
  write_for_server(cluster / "pg_ident.conf", "");
}

std::uint64_t start_of_recovery(const std::filesystem::path& cluster, const std::string& control) {
  return postgres::parse_wal_position(
      std::filesystem::exists(cluster / "backup_label")
          ? postgres::labelled_value(read_file(cluster / "backup_label"), "START WAL LOCATION:")
          : postgres::labelled_value(control, "Latest checkpoint's REDO location:"));
}

}  // namespace

void check_source_version(const Installation& installation, const DataSpec& data) {
  if (data.from.empty()) return;
  const std::string theirs = postgres::major_version_of(data.from);
  const int ours = installation.major_version();
  if (theirs == std::to_string(ours)) return;
  throw UsageError(
      "data.from: {} is a cluster of PostgreSQL {}, and the server in {} is version {}; "
      "give pg_bin a server of the cluster's version",
      data.from.string(), printable(theirs), installation.bin().string(), ours);
}

Paths telling_files(const std::filesystem::path& source) {
  Paths files{source / "global/pg_control"};
  for (const postgres::ClusterFile& file : postgres::files_to_copy(source)) {
    if (postgres::is_wal_segment(file)) files.insert(source / file.path);
  }
  return files;
}

void copy_source(const Installation& installation, const DataSpec& data,
                 const std::filesystem::path& cluster) {
  copy_cluster_files(data.from, cluster);
  const std::string control =
      capture({{installation.program("pg_controldata"), "-D", cluster}}, kQuickAnswer);
  if (postgres::wal_creates_tablespace(cluster, start_of_recovery(cluster, control))) {
    throw Error(
        "the WAL of {} creates a tablespace, and recovering a copy would write to that place; "
        "take a new backup, or stop the server cleanly",
        data.from.string());
  }
  write_configuration(installation, cluster, control);
}

// In single-user mode no background worker starts, so a subscription is off before it can connect.
// That mode also ignores ALTER DATABASE, and may enter template0, which every cluster has.
void recover_source(const Installation& installation, const DataSpec& data,
                    const Server::Options& place) {
  // A statement that fails, because its object exists, does not stop the next.
  Launch launch{.argv = {installation.server(), "--single", "-D", place.data, "-c", "fsync=off"},
                .account = server_account(),
                .input = R"(
UPDATE pg_catalog.pg_subscription SET subenabled = false
SELECT 'subscriptions on: ' || count(*) FROM pg_catalog.pg_subscription WHERE subenabled
CREATE ROLE postgres
ALTER ROLE postgres SUPERUSER LOGIN CONNECTION LIMIT -1
)",
                .secrets = secrets_of(data)};
  if (data.database == "postgres") launch.input += "CREATE DATABASE postgres TEMPLATE template0\n";
  installation.add_arguments(launch, data.libraries);
  launch.argv.emplace_back("template0");
  std::optional<Isolation> isolation;
  if (place.reach) launch.enter = isolation.emplace().for_server({place.data}, *place.reach);
  Process server(launch);
  if (server.wait(place.limit) != 0 ||
      server.output().find("\"subscriptions on: 0\"") == std::string::npos) {
    throw Error("the copy of {} does not recover: {}", data.from.string(), server.complaint());
  }
}

}  // namespace orderfs::lab
