// The statistics of real servers, against what the servers log and what strace sees.
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <future>
#include <sstream>
#include <thread>

#include "base/fd.h"
#include "stats/analysis/summarize.h"
#include "tests/support/mount.h"
#include "tests/support/postgres.h"

using namespace orderfs;
using namespace std::chrono_literals;

namespace {

namespace files = std::filesystem;

const std::vector<std::string> kHoldingMachine{"--profile", "nvme", "--set",
                                               "durability=backing-cache"};

files::path stock_bin_under_test() {
  const char* chosen = std::getenv("ORDERFS_PG_BIN");
  return chosen != nullptr ? chosen : test::stock_postgres_bin();
}

std::vector<std::string> lines_with(const std::string& text, const std::string& words) {
  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(words) != std::string::npos) found.push_back(line);
  }
  return found;
}

std::uint64_t number_after(const std::string& line, const std::string& words) {
  return std::stoull(line.substr(line.rfind(words) + words.size()));
}

template <typename Condition>
void await(Condition condition) {
  for (int i = 0; i < 1200 && !condition(); ++i) std::this_thread::sleep_for(50ms);
  REQUIRE(condition());
}

// Returns the summary, once each logged checkpoint has been compared with it. It keeps only the
// checkpoints of the server in `cluster`.
stats::Summary compare_with_log(test::Mount& mount, const test::Postgres& server,
                                const std::string& cluster = ".") {
  if (mount.is_mounted()) mount.unmount();
  stats::Summary summary = stats::summarize(mount.trace());
  std::erase_if(summary.checkpoints, [&](const auto& one) { return one.cluster() != cluster; });
  CHECK(summary.unfinished_checkpoints.size() <= 1);  // a test stops one server abruptly
  const std::vector<std::string> logged = lines_with(server.log(), "point complete: wrote ");
  INFO(server.log());
  CHECK(summary.lost_events == 0);
  REQUIRE(summary.checkpoints.size() == logged.size());
  std::uint64_t buffers_seen = 0;
  std::uint64_t buffers_logged = 0;
  for (std::size_t i = 0; i < logged.size(); ++i) {
    CAPTURE(logged[i]);
    const stats::CheckpointSummary& checkpoint = summary.checkpoints[i];
    const std::uint64_t buffers = number_after(logged[i], "complete: wrote ");
    CHECK(checkpoint.files_synced == number_after(logged[i], "sync files="));
    CHECK(checkpoint.buffers_written <= buffers);
    if (checkpoint.marked) CHECK(checkpoint.server_buffers_written == buffers);
    CHECK(checkpoint.suspect_count == 0);
    buffers_seen += checkpoint.buffers_written;
    buffers_logged += buffers;
  }
  CHECK(buffers_seen * 2 > buffers_logged);
  return summary;
}

void make_rows(const test::Postgres& server, const std::string& table, int count) {
  server.sql("CREATE TABLE " + table + " AS SELECT i, repeat('x', 200) FROM generate_series(1, " +
             std::to_string(count) + ") i");
}

void give_like(const files::path& path, const files::path& model) {
  struct stat status {};
  REQUIRE(::stat(model.c_str(), &status) == 0);
  REQUIRE(::chown(path.c_str(), status.st_uid, status.st_gid) == 0);
}

// The layout that initdb --waldir makes. `seen_at` is where the server will find `directory`.
void move_wal(const files::path& data, const files::path& directory, const files::path& seen_at) {
  test::output_of(test::run({"mv", data / "pg_wal", directory}));
  files::create_directory_symlink(seen_at, data / "pg_wal");
}

struct SystemCalls {
  Bytes bytes_written = 0;
  std::uint64_t relation_writes = 0;
  std::uint64_t syncs = 0;
  std::uint64_t hints = 0;
  std::uint64_t shimmed = 0;  // syncs and hints, and a program's one probe of the mount
};

// The successful calls on files under `mount`, from the output of strace -ff -y. The shim turns a
// sync into a whole-file sync_file_range that waits, and an ioctl; a hint keeps its own call,
// unless it is a prefetch. Each of them brings one ORDERFS_IOC_CALL.
SystemCalls count_system_calls(const files::path& logs, const std::string& mount) {
  SystemCalls calls;
  for (const auto& log : files::directory_iterator(logs)) {
    for (const std::string& line : lines_with(read_file(log), "<" + mount)) {
      if (line.find(" = -1 ") != std::string::npos) continue;
      const std::string call = line.substr(0, line.find('('));
      const std::size_t start = line.find(mount) + mount.size();
      const std::string path = line.substr(start, line.find('>', start) - start);
      if (call.find("write") != std::string::npos) {
        calls.bytes_written += number_after(line, " = ");
        const bool in_database =
            path.starts_with("/global/") ||
            (path.starts_with("/base/") && !path.starts_with("/base/pgsql_tmp/"));
        if (in_database && std::isdigit(path[path.rfind('/') + 1]) != 0) ++calls.relation_writes;
      } else if (call == "ioctl") {
        if (line.find("0xd7, 0x1,") != std::string::npos) ++calls.shimmed;
      } else if (call == "fsync" || call == "fdatasync" ||
                 line.find(", 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE|") != std::string::npos) {
        ++calls.syncs;
      } else {
        ++calls.hints;
      }
    }
  }
  return calls;
}

}  // namespace

TEST_CASE("every kind of checkpoint of a stock server is found, as its log tells it", "[stock]") {
  // The shortest checkpoint_timeout is 30 s, so one server waits for it while the others work.
  test::Mount idle_mount;
  test::Postgres idle(stock_bin_under_test());
  idle.initdb(idle_mount.backing());
  idle_mount.mount({});
  idle.start(idle_mount.path(), {{"checkpoint_timeout=30s", "checkpoint_completion_target=0"}});
  make_rows(idle, "waiting", 1000);

  test::Mount mount;
  test::Postgres primary(stock_bin_under_test());
  primary.initdb(mount.backing() / "data");
  mount.mount(kHoldingMachine);
  const test::Postgres::Start start{{"cluster_name=checkpointer test", "min_wal_size=2MB",
                                     "max_wal_size=4MB", "wal_keep_size=64MB"},
                                    true};
  primary.start(mount / "data", start);
  make_rows(primary, "first", 30'000);
  primary.sql("CHECKPOINT");
  primary.sql("CHECKPOINT");  // with nothing to sync

  test::Mount standby_mount;
  test::Postgres standby(stock_bin_under_test());
  give_like(standby_mount.backing(), mount.backing() / "data");
  test::output_of(primary.tool("pg_basebackup", {"-RN", "-cfast", "-D", standby_mount.backing()}));
  files::permissions(standby_mount.backing(), files::perms::owner_all);
  const test::TempDir outside;
  move_wal(standby_mount.backing(), outside / "wal", outside / "wal");
  standby_mount.mount({});
  standby.start(standby_mount.path(), {{}, true});
  for (const std::string table : {"second", "third"}) {
    make_rows(primary, table, 5000);
    primary.sql("CHECKPOINT");
    const std::string position = primary.sql("SELECT pg_current_wal_flush_lsn()");
    await([&] {
      return standby.sql("SELECT pg_last_wal_replay_lsn() >= '" + position + "'") == "t";
    });
    if (table == "second") standby.sql("CHECKPOINT");
  }
  standby.stop();

  primary.sql("DROP TABLE first; DELETE FROM second");
  primary.sql("CHECKPOINT");  // so that the stop can't fall between one's end and its log line
  primary.sql("INSERT INTO third VALUES (0)");
  primary.stop("immediate");
  primary.start(mount / "data", start);
  primary.sql("DELETE FROM third");
  primary.stop();
  await([&] { return !lines_with(idle.log(), "checkpoint complete").empty(); });
  idle.stop();

  const std::string logs = idle.log() + primary.log() + standby.log();
  for (const char* kind :
       {"checkpoint starting: time", "checkpoint starting: wal", "checkpoint starting: shutdown",
        "checkpoint starting: end-of-recovery", "restartpoint starting: shutdown"}) {
    CHECK_THAT(logs, Catch::Contains(kind));
  }
  CHECK(lines_with(standby.log(), "restartpoint complete").size() >= 2);
  CHECK(compare_with_log(idle_mount, idle).shim_missing);
  CHECK_FALSE(compare_with_log(mount, primary, "data").shim_missing);
  compare_with_log(standby_mount, standby);
}

TEST_CASE("each server on a mount has the checkpoints of its log, wherever its WAL is", "[stock]") {
  test::Mount mount;
  const test::TempDir outside;
  test::Postgres one(stock_bin_under_test());
  test::Postgres two(stock_bin_under_test());
  one.initdb(mount.backing() / "one");
  test::output_of(test::run({"cp", "-a", mount.backing() / "one", mount.backing() / "two"}));
  move_wal(mount.backing() / "one", mount.backing() / "log disk", mount / "log disk");
  move_wal(mount.backing() / "two", outside / "wal", outside / "wal");
  for (const char* name : {"archive", "space"}) {
    files::create_directory(mount.backing() / name);
    give_like(mount.backing() / name, mount.backing() / "one");
  }
  // With cached reads, the kernel would turn an O_DSYNC write into a write and a sync.
  mount.mount({"--profile", "nvme", "--set", "durability=backing-cache", "--reads", "traced"});
  one.start(mount / "one", {{"wal_sync_method=open_datasync", "archive_mode=on",
                             "archive_command=/bin/cp %p ../archive/%f"},
                            true});
  two.start(mount / "two", {{}, true});
  one.sql("CREATE TABLESPACE space LOCATION '" + (mount / "space").native() + "'");
  one.sql("ALTER DATABASE postgres SET default_tablespace = space");
  for (const std::string table : {"first", "second"}) {
    make_rows(one, table, 5000);
    make_rows(two, table, 5000);
    auto meanwhile = std::async(std::launch::async, [&] { two.sql("CHECKPOINT"); });
    one.sql("CHECKPOINT");
    meanwhile.get();
  }
  // Nothing on the mount follows an end-of-recovery checkpoint whose WAL is outside.
  make_rows(two, "third", 2000);
  two.stop("immediate");
  two.start(mount / "two", {{}, true});
  one.stop();
  two.stop();

  CHECK_THAT(two.log(), Catch::Contains("checkpoint starting: end-of-recovery"));
  CHECK(compare_with_log(mount, two, "two").checkpoints.size() == 4);
  const stats::Summary summary = compare_with_log(mount, one, "one");
  CHECK(summary.checkpoints.size() == 3);
  CHECK(summary.several_servers);
  const stats::Activity& wal = summary.run.actors[stats::Actor::wal];
  CHECK(wal.durable_latency.count > wal.sync_latency.count);
  CHECK(summary.run.actors[stats::Actor::other].written.bytes > 2 * kMiB);  // the archive
}

TEST_CASE("the patched server's checkpoints agree with its log, and show their order") {
  test::Mount mount;
  test::Postgres server(test::patched_postgres_bin());
  server.initdb(mount.backing());
  mount.mount(kHoldingMachine);
  server.start(mount.path(), {{"checkpoint_sort=on", "autovacuum=off"}, true});
  make_rows(server, "rows", 20'000);
  server.sql("CHECKPOINT");
  write_file(postgres::names_file_of(mount.trace()),
             server.sql(std::string(postgres::kNamesQuery)));
  CHECK_THAT(test::output_of(mount.command("stats")),
             Catch::Contains("rows, base/") && Catch::Contains("immediate  sorted"));
  server.sql("UPDATE rows SET i = 0 WHERE i % 100 = 0");
  server.stop();

  const stats::Summary summary = compare_with_log(mount, server);
  REQUIRE(summary.checkpoints.size() == 2);
  CHECK(summary.checkpoints[0].cause == "immediate");
  CHECK(summary.checkpoints[1].cause == "shutdown");
  CHECK(summary.checkpoint_order().compared > 500);
  CHECK(summary.checkpoint_order().ascending_share() == 1.0);
}

TEST_CASE("a pgbench run's bytes, relation writes, syncs and hints equal strace's") {
  const bool shim = GENERATE(true, false);
  CAPTURE(shim);
  test::Mount mount;
  test::Postgres server(test::stock_postgres_bin());
  server.initdb(mount.backing());
  mount.mount(shim ? kHoldingMachine : std::vector<std::string>{});

  const test::TempDir work;
  files::create_directory(work / "logs");
  give_like(work / "logs", mount.backing());
  files::copy_file(test::build_dir() / "liborderfs-shim.so", work / "shim.so");
  files::permissions(work / "shim.so", files::perms(0755));
  const char* script = R"sh(
      trap '"$1/pg_ctl" stop -D "$2"' EXIT
      LD_PRELOAD=$3 "$1/pg_ctl" start -D "$2" -l log \
        -o "-k $PGHOST -c listen_addresses= -c shared_buffers=4MB" &&
      "$1/pgbench" -i -q && "$1/pgbench" -c 4 -t 100)sh";
  test::output_of(server.tool(
      "/usr/bin/strace",
      {"-ff", "-y", "-s0", "--seccomp-bpf", "-o", work / "logs/calls", "-e",
       "trace=/^p?write,fsync,fdatasync,sync_file_range,/fadvise,ioctl", "/bin/sh", "-c", script,
       "sh", test::stock_postgres_bin(), mount.path(), shim ? work / "shim.so" : ""}));
  mount.unmount();

  const SystemCalls seen = count_system_calls(work / "logs", mount.path());
  const stats::Activity recorded = stats::summarize(mount.trace()).run.all;
  CHECK(seen.relation_writes > 1000);
  CHECK(seen.syncs > 100);
  CHECK(seen.hints > 10);
  CHECK(recorded.written.bytes == seen.bytes_written);
  CHECK(recorded.relation_written.count == seen.relation_writes);
  CHECK(recorded.syncs == seen.syncs);
  // The server probes once, for its children too, and pg_ctl may.
  const std::uint64_t probes = seen.shimmed - recorded.hints - (shim ? seen.syncs : 0);
  CHECK((shim ? probes == 1 || probes == 2 : probes == 0));
  if (shim) CHECK(recorded.hints > seen.hints);
}
