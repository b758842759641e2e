// PostgreSQL as a subject. Its checker is check-postgres.sh.
#include "base/embedded.h"
#include "base/text.h"
#include "lab/crash/subject.h"
#include "lab/server/cluster.h"
#include "lab/server/source_copy.h"
#include "postgres/cluster_files.h"
#include "postgres/config_file.h"

namespace orderfs::lab::crash {

std::span<const EmbeddedFile> shipped_checkers();

namespace {

Server::Options place_of(const Subject& subject, const std::filesystem::path& data) {
  const auto& sockets = subject.workspace.socket_directory();
  return {data, sockets, subject.folder / "log", {}, {}, std::chrono::hours(1), subject.reach};
}

void make_test_cluster(const Subject& subject, const Options& options, const Installation& build) {
  DataSpec data{
      .kind = DataKind::none, .wal_segment = kMiB, .checksums = true, .from = options.from};
  check_source_version(build, data);
  if (!data.from.empty()) {
    for (const postgres::ClusterFile& file : postgres::files_to_copy(data.from)) {
      if (postgres::is_wal_segment(file)) data.wal_segment = std::max(data.wal_segment, file.size);
    }
  }
  make_cluster(data, {&build, place_of(subject, subject.data)});
  // In the file, recovery has them too.
  std::string text = read_file(subject.data / "postgresql.conf");
  if (build.major_version() >= 15) text += "allow_in_place_tablespaces = on\n";
  for (const auto& [name, value] : options.settings) text += postgres::config_line(name, value);
  write_file(subject.data / "postgresql.conf", text);
  // The checker takes a file that is no newer than this one for unchanged.
  write_file(subject.data / "PG_VERSION", read_file(subject.data / "PG_VERSION"));
}

void play_script(const Subject& subject, const Options& options, const Installation& build) {
  const DataSpec data;
  Server server(build, data, place_of(subject, subject.mountpoint));
  subject.run(server.client("psql", {"-XqAt", "--set=ON_ERROR_STOP=1", "--file=" + options.sql}));
  write_all(subject.output, "the script has ended\n");
  server.shut_down();
  write_all(subject.output, "the server has stopped\n");
}

// What the tables hold in the end, they must hold in every state after those two lines. Asking the
// recorded server would set hint bits, and the writes of those would hide a missing sync.
void expect_tables(History& history, const std::string& output) {
  for (const std::string_view line : split(output, '\n')) {
    const bool logged = line.starts_with("table: ");
    if (!logged && !line.starts_with("unlogged table: ")) continue;
    history.lines[history.lines.size() - (logged ? 2 : 1)].append(line).append("\n");
  }
}

}  // namespace

void prepare_postgres(Subject& subject, const Options& options) {
  const Installation build(Installation::locate(options.pg_bin, {}));
  build.check({.server = options.settings});
  if (subject.isolated) subject.reach = build.directories(options.settings);
  if (!options.from.empty()) subject.read_only = {options.from};
  const bool is_new = options.from.empty() && options.sql.empty();
  const std::string script(shipped_checkers().front().content);
  subject.checker.argv = {"sh", "-c", script, "check", build.server(), is_new ? "new" : "old"};
  subject.checker.account = subject.program.account = server_account();
  if (is_new) {
    std::filesystem::create_directory(subject.data);
    std::filesystem::permissions(subject.data, std::filesystem::perms::owner_all);
    return give_to_server(subject.data);
  }
  make_test_cluster(subject, options, build);
  if (options.sql.empty()) return;
  subject.play = [&subject, &options, build] { play_script(subject, options, build); };
  subject.learn = expect_tables;
}

}  // namespace orderfs::lab::crash
