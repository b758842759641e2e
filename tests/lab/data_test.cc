// The data of a run: it follows the seed, it shrinks or is refused, and each run gets it afresh.
#include <fmt/core.h>
#include <sys/stat.h>

#include <catch2/catch.hpp>

#include "lab/server/cluster_copy.h"
#include "stats/results/results.h"
#include "tests/lab/laboratory.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

constexpr const char* kShrunken = R"toml(
    repeats = 1
    clock = "virtual"
    cpu.statement = "100us"
    shrink = { size = 25, time = 25 }
    machine.profile = "sata-ssd"
    measure.duration = "5s"
    data.reserve_wal = false
)toml";

TEST_CASE("data and scripts are refused under shrink.size unless they shrink") {
  const auto table_of = [](const char* rows) {
    return fmt::format(
        "data.kind = 'none'\ndata.setup = '''CREATE TABLE t (n int PRIMARY KEY, pad char(200));"
        "INSERT INTO t SELECT generate_series(1, {}), 'x' '''\n",
        rows);
  };
  const auto seeking = [](const char* table, const char* key, const char* most) {
    return fmt::format(
        "workload.sql = '''\\set k random(1, {})\nSELECT * FROM {} WHERE {} = :k'''\n", most, table,
        key);
  };
  const std::string accounts = "data.scale = 10\n";
  const std::string shrinking = table_of("500000 / :shrink");
  const auto [keys, refusal] = GENERATE_COPY(table<std::string, std::string>({
      {table_of("20000") + seeking("t", "n", "20000"), "keeps its size, such as the table t"},
      {shrinking + seeking("t", "n", "30000"), "has left t too few rows"},
      {accounts + seeking("pgbench_accounts", "aid", "1000000"), "pgbench_accounts too few rows"},
      {accounts + seeking("pgbench_accounts", "aid", "4000"), "the same 66 pages"},
      {shrinking + seeking("t", "n", "500000 / :shrink"), ""},
  }));
  const Laboratory lab(kShrunken + keys + "[arms.a]");
  const test::Finished finished = lab.run();
  CAPTURE(keys);
  CHECK_THAT(finished.err, Contains(refusal));
  CHECK(finished.status == (refusal.empty() ? 0 : 2));
  CHECK(std::filesystem::exists(lab.folder()) == refusal.empty());
}

TEST_CASE("a command that misses the rows of a shrunken table fails its run") {
  const Laboratory lab(kShrunken + std::string(R"toml(
      data.scale = 10
      workload.command = ["pgbench", "-nS", "-t", "500"]
      [arms.a])toml"));
  CHECK_THAT(lab.run().err, Contains("FAILED: shrink.size has left pgbench_accounts too few rows"));
}

TEST_CASE("one seed gives one cluster, in separate commands") {
  const Laboratory lab(R"toml(
      repeats = 1
      clock = "virtual"
      cpu.statement = "50us"
      machine.profile = "sata-ssd"
      measure.prewarm = "none"
      [data]
      kind = "none"
      reserve_wal = false
      setup = """CREATE TABLE t AS SELECT random() AS n, gen_random_uuid() AS id FROM generate_series(1, 1000);
                 ALTER TABLE t ALTER n SET STATISTICS 1, ALTER id SET STATISTICS 1"""
      [workload]
      command = ["psql", "-XAtc", """SELECT md5(string_agg(t::text, '')), pg_current_wal_lsn(),
                                            (SELECT array_agg(histogram_bounds::text) FROM pg_stats WHERE tablename = 't')
                                       FROM t"""]
      [arms.a])toml");
  const auto cluster = [&](const std::string& seed, const std::string& name) {
    test::output_of(test::run(lab.command({"--set", "seed=" + seed}, name)));
    return read_file(lab.folder(name) / "runs/a-1/output-command.log");
  };
  const std::string first = cluster("1", "first");
  CHECK(cluster("1", "second") == first);
  CHECK(cluster("2", "other") != first);
}

TEST_CASE("a run takes over the files that the last one left unchanged, and no others") {
  const test::TempDir dir;
  std::filesystem::create_directories(dir / "cluster/base");
  for (const char* name : {"cold", "base/written", "base/dropped", "spare"}) {
    write_file(dir / "cluster" / name, "as loaded");
    std::filesystem::last_write_time(dir / "cluster" / name, {});
  }
  std::filesystem::resize_file(dir / "cluster/spare", 16 * kMiB);
  const auto status_of = [](const std::filesystem::path& path) {
    struct stat status {};
    REQUIRE(::stat(path.c_str(), &status) == 0);
    return status;
  };
  copy_lightly(dir / "cluster", dir / "first", std::chrono::minutes(1));
  CHECK(status_of(dir / "first/spare").st_blocks < 100);
  std::filesystem::create_hard_link(dir / "first/cold", dir / "witness");
  write_file(dir / "first/base/written", "as edited");
  std::filesystem::rename(dir / "first/base/dropped", dir / "first/base/new");
  hand_on(dir / "cluster", dir / "first");

  copy_lightly(dir / "cluster", dir / "second", std::chrono::minutes(1));
  CHECK(test::run({"diff", "-r", dir / "cluster", dir / "second"}).status == 0);
  CHECK(std::filesystem::equivalent(dir / "second/cold", dir / "witness"));
  copy_every_block(dir / "cluster", dir / "third", std::chrono::minutes(1));
  CHECK(status_of(dir / "third/spare").st_blocks >= 32768);
}

}  // namespace
}  // namespace orderfs::lab
