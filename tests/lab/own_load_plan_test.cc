// How a user's own cluster, commands, actions and configuration are read. No cluster runs here.
#include <catch2/catch.hpp>

#include "base/error.h"
#include "base/fd.h"
#include "lab/experiment/figure_pattern.h"
#include "lab/experiment/plan.h"
#include "lab/experiment/server_settings.h"
#include "lab/server/config_file.h"
#include "tests/support/postgres.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

Plan plan_in(const test::TempDir& dir, const std::string& toml,
             const std::vector<std::string>& sets = {}) {
  Definition definition = parse_definition(toml + "\n[arms.a]\n", dir / "test.toml");
  definition.set("pg_bin=" + test::stock_postgres_bin().string());
  for (const std::string& assignment : sets) definition.set(assignment);
  return make_plan(definition, server_config_reader());
}

RunSpec only_spec(const std::string& toml, const std::vector<std::string>& sets = {}) {
  return plan_in(test::TempDir(), toml, sets).specs[0][0];
}

TEST_CASE("the pool comes off the RAM, and a threshold that is given stays") {
  const std::string toml = R"(
      machine = { profile = "cloud-gp3", ram = "14GB" }
      server.shared_buffers = "4GB"
      data.scale = 100)";
  const auto cache = only_spec(toml).machine.cache;
  CHECK(cache.size == 10 * kGiB);
  CHECK(cache.dirty_background == kGiB);
  CHECK(cache.dirty_limit == 2 * kGiB);
  CHECK(only_spec(toml).assumed.empty());
  CHECK(only_spec(toml, {"machine.cache.size=14GB"}).machine.cache.size == 14 * kGiB);
  CHECK(only_spec(toml, {"shrink.size=8", "shrink.time=5"}).machine.cache.dirty_limit ==
        256 * kMiB);
  CHECK_THROWS_WITH(only_spec(toml, {"machine.ram=4GB"}), Contains("leaves no page cache"));
  CHECK_THAT(describe_plan(plan_in({}, "machine.profile = 'cloud-gp3'")),
             Contains("no machine.ram is stated") && Contains("a dirty limit of 256MB"));
}

TEST_CASE("a command keeps its words, and the dry run shows them") {
  const Plan plan = plan_in({}, R"(
      workload.command = ["echo", "a,b", " c; d", 7]
      workload.figures.rows = 'rows: (\d+)'
      actions.tidy = { checkpoint = 2, at = "5s", sql = "VACUUM t" })");
  const RunSpec& spec = plan.specs[0][0];
  CHECK(spec.groups.empty());
  CHECK(spec.commands.at(0).words == std::vector<std::string>{"echo", "a,b", " c; d", "7"});
  CHECK(spec.named_figures == std::vector<std::string>{"rows", "command_s", "tidy_s"});
  CHECK_THAT(describe_plan(plan), Contains("echo a,b ' c; d' 7") &&
                                      Contains("after checkpoint 2 begins: VACUUM t") &&
                                      Contains("until the commands end"));
  CHECK(only_spec("", {R"(workload.command=["sleep", "1,5"])"}).commands.at(0).words ==
        std::vector<std::string>{"sleep", "1,5"});
  CHECK(only_spec("actions.tidy.sql = 'VACUUM'", {"actions.tidy.sql="}).actions.empty());
  CHECK(only_spec("workload.figures.clients = 3").groups.at(0).name == "figures");
}

TEST_CASE("a command or an action that cannot work is refused with the cause") {
  const auto [toml, cause] = GENERATE(table<std::string, const char*>({
      {"workload.command = 'sysbench run | tee log'", "is a list of words"},
      {"workload = { command = ['true'], rate = 5 }", "workload.rate is for pgbench"},
      {"workload = { command = ['true'], readers.clients = 1 }", "table of its own"},
      {"workload = { command = ['true'], figures.n = 'rows' }", "exactly one group"},
      {"workload = { command = ['true'], figures.n = '([' }", "not a regular expression"},
      {"workload = { command = ['true'], figures.command_s = '(1)' }", "a second figure"},
      {"workload = { command = ['true'], figures.latency_p99_ms = '(1)' }", "a second figure"},
      {"actions.a.at = '1s'", "needs sql, sql_file or command"},
      {"actions.a = { sql = 'VACUUM', command = ['true'] }", "cannot be one action"},
      {"actions.a = { sql = 'VACUUM', checkpoint = 3 }", "after the last"},
      {"actions.a = { sql = 'VACUUM', at = '2s' }\nmeasure.duration = '2s'", "after the end"},
      {"actions.a = { sql = 'VACUUM', chekpoint = 1 }", "did you mean 'actions.a.checkpoint'"},
      {"data.from = 'nowhere'", "nowhere: No such file"},
      {"data.from = '.'", "is no PostgreSQL cluster"},
      {"data.database = 'shop'", "needs data.from"},
  }));
  CHECK_THROWS_AS(only_spec(toml), UsageError);
  CHECK_THROWS_WITH(only_spec(toml), Contains(cause));
}

TEST_CASE("a figure is the group of the last line that matches") {
  const std::string pattern = R"(rate: (\S+))";
  CHECK(find_figure(pattern, "rate: 1\nrate: 2.5e3 a second\r\ndone\n") == 2500);
  CHECK(!find_figure(pattern, "nothing\n"));
  CHECK(!find_figure(pattern, "rate: " + std::string(kMiB, '1')));
  CHECK_THROWS_WITH(find_figure(pattern, "rate: 1,500"), Contains("'1,500' is not a number"));
  CHECK_THROWS_WITH(find_figure(pattern, "rate: nan"), Contains("not a number"));
}

TEST_CASE("an included file is read by the server, under the experiment's own settings") {
  const test::TempDir dir;
  std::filesystem::create_directories(dir / "etc/conf.d");
  write_file(dir / "etc/conf.d/10-wal.conf", "Max_Wal_Size 0x800\n");
  write_file(dir / "etc/postgresql.conf", R"(# production
      max_wal_size = 1GB
      shared_buffers = '2GB'   # a quarter
      work_mem = nonsense
      application_name = 'it''s # mine'
      data_directory = '/srv/live'
      archive_mode = on
      primary_conninfo = 'password=secret'
      include_if_exists 'absent.conf'
      include_dir = 'conf.d')");
  const std::string toml = "server = { include = 'etc/postgresql.conf', work_mem = '8MB' }";
  const Plan plan = plan_in(dir, toml);
  CHECK(plan.specs[0][0].server == ServerSettings{{"application_name", "it's # mine"},
                                                  {"max_wal_size", "2048"},
                                                  {"shared_buffers", "262144"},
                                                  {"work_mem", "8MB"}});
  CHECK(shared_buffers(
            plan_in(dir, toml, {"shrink.size=4", "machine.profile=nvme"}).specs[0][0].server) ==
        512 * kMiB);
  CHECK_THAT(describe_plan(plan),
             Contains("without archive_mode, data_directory, primary_conninfo"));
  CHECK_THAT(stats::manifest_json(plan.outline), !Contains("secret"));

  write_file(dir / "etc/conf.d/20-typo.conf", "\nshard_buffers = 1GB\n");
  CHECK_THROWS_WITH(plan_in(dir, toml), Contains("20-typo.conf:2: unrecognized configuration"));
  write_file(dir / "etc/conf.d/20-typo.conf", "include '../postgresql.conf'\n");
  CHECK_THROWS_WITH(plan_in(dir, toml), Contains("include each other"));
}

}  // namespace
}  // namespace orderfs::lab
