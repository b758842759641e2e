// A run reaches no other server, writes nowhere else, and gives away no secret. Each test has a
// network of its own, so that a failure can reach only the servers that the test has started.
#include <sched.h>
#include <sys/mount.h>

#include <catch2/catch.hpp>

#include "lab/host/isolation.h"
#include "stats/results/results.h"
#include "tests/lab/laboratory.h"
#include "tests/lab/made_up.h"
#include "tests/lab/source_cluster.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

void leave_hosts_network() {
  REQUIRE(Isolation().for_client()());
  REQUIRE(::unshare(CLONE_NEWNS) == 0);
  REQUIRE(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0);
  REQUIRE(::mount("none", "/var/run/postgresql", "tmpfs", 0, nullptr) == 0);
}

TEST_CASE("a copy's jobs and triggers reach neither the original nor a file outside", "[root]") {
  leave_hosts_network();
  const SourceCluster source({"listen_addresses=localhost", "shared_preload_libraries=pg_cron"});
  const std::string at = source.top.path();
  source.sql_in(
      "postgres",
      {"CREATE TABLE t (n int); CREATE TABLE landed (way text); CREATE EXTENSION postgres_fdw",
       fmt::format(R"(
          CREATE SERVER tcp FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'localhost');
          CREATE SERVER socket FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '{1}');
          CREATE USER MAPPING FOR postgres SERVER tcp; CREATE USER MAPPING FOR postgres SERVER socket;
          CREATE FOREIGN TABLE by_tcp (way text) SERVER tcp OPTIONS (table_name 'landed');
          CREATE FOREIGN TABLE by_socket (way text) SERVER socket OPTIONS (table_name 'landed');
          CREATE FUNCTION reach() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO by_tcp VALUES ('tcp');
            BEGIN INSERT INTO by_socket VALUES ('socket'); EXCEPTION WHEN OTHERS THEN END;
            BEGIN COPY t TO '{0}/written'; EXCEPTION WHEN OTHERS THEN END;
            BEGIN COPY t TO '{0}/rows'; EXCEPTION WHEN OTHERS THEN END;
            BEGIN COPY t TO PROGRAM 'cat > {0}/piped'; EXCEPTION WHEN OTHERS THEN END;
            RETURN NULL; END $$;
          CREATE EXTENSION pg_cron;
          SELECT cron.schedule('@reboot', 'INSERT INTO landed VALUES (''cron'')');
          CREATE TRIGGER reach AFTER INSERT ON t EXECUTE FUNCTION reach())",
                   at, source.live.sql("SHOW unix_socket_directories")),
       source.backup_command()});
  write_file(source.top / "rows", "7\n");
  std::filesystem::permissions(source.top / "rows", std::filesystem::perms::all);
  const Laboratory lab(source.experiment() + fmt::format(R"toml(
      server.shared_preload_libraries = "pg_cron"
      data.setup = "COPY t FROM '{}/rows'"
      data.check = """SELECT array_agg(DISTINCT way) = '{{cron,tcp}}' AND (SELECT max(n) FROM t) = 7
                        FROM landed"""
      workload = {{ sql = "INSERT INTO t VALUES (1)", clients = 1, rate = 5 }}
      measure.duration = "2s"
      [arms.a])toml",
                                                         at));
  test::output_of(lab.run({"--set", "clock=wall"}));
  CHECK(source.live.sql("SELECT count(*) FROM landed") == "0");
  CHECK(read_file(source.top / "rows") == "7\n");
  CHECK_FALSE(std::filesystem::exists(source.top / "written"));
  CHECK_FALSE(std::filesystem::exists(source.top / "piped"));
  CHECK(lab.left_nothing());

  test::run(lab.command({"--set", "clock=wall", "--set", "data.isolate=false"}, "open"));
  CHECK(source.live.sql("SELECT count(DISTINCT way) FROM landed WHERE way <> 'cron'") == "2");
  CHECK(std::filesystem::exists(source.top / "written"));
}

TEST_CASE("a tool that knows only localhost or the usual socket finds its own run", "[root]") {
  leave_hosts_network();
  const SourceCluster other({"listen_addresses=localhost"});
  other.live.sql("CREATE TABLE t (n int)");
  const Laboratory lab(R"toml(
      repeats = 1
      data.kind = "none"
      data.reserve_wal = false
      data.setup = "CREATE TABLE t (n int)"
      data.check = "SELECT sum(n) = 3 FROM t"
      workload.command = ["psql", "-Xh", "localhost", "-c", "INSERT INTO t VALUES (1)",
                          "-c", '\c - - /var/run/postgresql', "-c", "INSERT INTO t VALUES (2)"]
      [arms.a]
      [arms.b])toml");
  test::output_of(lab.run({"--parallel", "2"}));
  CHECK(other.live.sql("SELECT count(*) FROM t") == "0");
}

TEST_CASE("where the host allows no namespaces, only a copy is refused", "[root]") {
  const SourceCluster source;
  source.sql_in("postgres", {source.backup_command()});
  const auto without_namespaces = [](std::vector<std::string> words) {
    words.insert(words.begin(), {"setpriv", "--bounding-set=-net_admin"});
    return test::run(words, 200);
  };
  const Laboratory copy(source.experiment() +
                        "workload.sql = 'SELECT 1'\nmeasure.duration = '100ms'\n[arms.a]");
  CHECK_THAT(without_namespaces(copy.command()).err,
             Contains("allows no namespaces") && Contains("data.isolate = false"));
  CHECK_FALSE(std::filesystem::exists(copy.folder()));
  test::output_of(without_namespaces(copy.command({"--set", "data.isolate=false"})));
  test::output_of(without_namespaces(Laboratory(kBriefExperiment).command({"--arms", "a"})));
}

TEST_CASE("the server gets an included secret, and nothing that is printed or stored has it") {
  const SourceCluster source;
  source.sql_in(
      "postgres",
      {"ALTER SYSTEM SET application_name = 'altered-S3CRET'", "ALTER SYSTEM SET work_mem = '7MB'",
       "ALTER DATABASE postgres SET event_source_of.app = 'of-db-S3CRET'",
       "ALTER DATABASE postgres SET statement_timeout = '7s'",
       "ALTER ROLE postgres SET lock_timeout = '8s'", source.backup_command()});
  const Laboratory lab(source.experiment() + R"toml(
      server.include = "my.conf"
      server.statement_timeout = "1h"
      workload.command = ["psql", "-XAtc", "SHOW app.jwt_secret", "-c", """
          SELECT 'has ' || length(current_setting('app.jwt_secret')) || ' ' || current_setting('work_mem')
                 || ' ' || current_setting('statement_timeout') || ' ' || current_setting('lock_timeout')"""]
      [arms.a]
      [arms.b])toml");
  const std::filesystem::path conf = lab.work().parent_path() / "my.conf";
  write_file(conf,
             "app.jwt_secret = 'jwt-S3CRET'\nwork_mem = 5MB # was S3CRET\nlock_timeout = 1min\n"
             "event_source = 'source-S3CRET'\n");
  const test::Finished first = lab.run();
  const test::Finished again = test::run_orderfs(
      {"run", lab.folder(), "-o", lab.folder("again"), "--work-dir", lab.work()}, 200);
  CHECK_THAT(test::output_of(first) + first.err + test::output_of(again) + again.err +
                 lab.run({"--dry-run"}).out,
             !Contains("S3CRET"));
  CHECK(test::run({"grep", "-rl", "S3CRET", lab.folder(), lab.folder("again")}).out.empty());
  for (const char* name : {"results", "again"}) {
    const stats::Results results = stats::read_results(lab.folder(name));
    const stats::RunResult& run = results.runs.at(1);
    CHECK_THAT(read_file(run.folder / "output-command.log"), Contains("has 10 7MB 1h 8s"));
    CHECK(run.server.at("statement_timeout") == "1h");
    CHECK(run.server.at("lock_timeout") == "8s");
    CHECK(run.environment.at("overridden") == "lock_timeout");
    CHECK_THAT(unwrapped(results.summary),
               Contains("lock_timeout 8s by ALTER") && Contains("work_mem 7MB"));
  }

  std::filesystem::remove(conf);
  CHECK_THAT(test::run_orderfs({"run", lab.folder(), "--dry-run"}).err,
             Contains("did not keep app.jwt_secret"));
}

}  // namespace
}  // namespace orderfs::lab
