// Who is charged with what: PostgreSQL's workers, the users of its WAL, and other programs' roles.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <regex>

#include "stats/json/json.h"
#include "stats/text/text.h"
#include "tests/stats/scene.h"
#include "tests/support/mount.h"
#include "trace/event.h"

using namespace orderfs;
using namespace std::chrono_literals;
using Catch::Contains;
using test::Scene;

namespace {

std::string in_thread(const std::string& title, const std::string& thread) {
  return title + trace::kThreadNameFollows + thread;
}

nlohmann::json run_figures(const stats::Summary& summary) {
  return nlohmann::json::parse(stats::to_json(summary)).at("run");
}

nlohmann::json figures_by_role(const test::Mount& mount, const std::string& roles) {
  const std::string json = test::output_of(mount.command("stats", {"--json", "--roles", roles}));
  return nlohmann::json::parse(json).at("run").at("roles");
}

}  // namespace

TEST_CASE("I/O workers and logical replication workers are roles of their own") {
  Scene scene;
  scene->call("postgres: io worker 0", trace::Op::read, Scene::kTable, {0, 16 * kKiB});
  scene->call(Scene::kBackend, trace::Op::read, Scene::kTable, {0, 8 * kKiB});
  scene.write("postgres: logical replication apply worker for subscription 7", Scene::kTable, {1});
  const auto roles = run_figures(scene.summary())["roles"];
  CHECK(roles["io_workers"]["app"]["read_bytes"] == 16 * kKiB);
  CHECK(roles["backends"]["app"]["read_bytes"] == 8 * kKiB);
  CHECK(roles["logical_workers"]["app"]["writes"]["count"] == 1);
  CHECK_FALSE(roles.contains("other"));
}

TEST_CASE("the WAL stays one role, and is also split by who wrote and flushed it") {
  Scene scene;
  scene.write(Scene::kBackend, Scene::kWal, {0, 1});
  scene.sync(Scene::kBackend, Scene::kWal, 2ms);
  scene.write("postgres: walwriter", Scene::kWal, {2});
  scene.sync(Scene::kCheckpointer, Scene::kWal, 9ms);
  const stats::Summary summary = scene.summary();
  const auto run = run_figures(summary);

  const auto& wal = run["roles"]["wal"]["app"];
  CHECK(wal["writes"]["longest_run"] == 3);
  CHECK(wal["durable_latency"]["total_s"] == 0.011);
  const auto& users = run["wal_by_role"];
  CHECK(users.size() == 3);
  CHECK(users["backends"]["written_bytes"] == 16 * kKiB);
  CHECK(users["backends"]["durable_latency"]["max_s"] == 0.002);
  CHECK(users["wal_writer"]["writes"] == 1);
  CHECK(users["checkpointer"]["syncs"] == 1);
  CHECK(std::regex_search(stats::to_text(summary), std::regex(R"(WAL writer +1 +8.00 kB +0 +-)")));
}

TEST_CASE("a relation grows by writes and by fallocate") {
  Scene scene;
  scene.write(Scene::kBackend, Scene::kTable, {0, 0});
  scene->call(Scene::kBackend, trace::Op::fallocate, Scene::kTable, {8 * kKiB, 80 * kKiB});
  scene->call(Scene::kBackend, trace::Op::fallocate, Scene::kTable, {0, 16 * kKiB});
  scene.write(Scene::kBackend, Scene::kTable, {10});
  const stats::Activity backends = scene.summary().run.actors[stats::Actor::backends];
  CHECK(backends.extensions == 1);
  CHECK(backends.allocations == 1);
  CHECK(backends.extended_bytes == 88 * kKiB);
}

TEST_CASE("the first rule that fits both the path and the thread gives the role") {
  const std::string cleaner = in_thread("engine --data=x", "cleaner-2");
  Scene scene;
  scene.write(cleaner, "redo/0", {0});
  scene.sync(cleaner, "redo/0", 3ms);
  scene.write(cleaner, "shop/orders.ibd", {0, 1});
  scene.write(cleaner, "shop/ibdata1", {0});
  scene.write(cleaner, "notes", {0, 1, 2, 3});
  scene.write("engine --data=x", "shop/orders.ibd", {5});
  scene.write("/bin/a-long-program-name -v", "copy", {0, 1});
  scene.write(Scene::kBackend, "redo/0", {0});
  const std::string file = test::source_dir() / "tests/samples/version-1.roles.toml";
  const stats::Summary summary = scene.summary({.roles = stats::RoleRules::named(file)});

  const auto roles = run_figures(summary)["roles"];
  std::map<std::string, int> writes;
  for (const auto& role : roles.items())
    writes[role.key()] = role.value()["app"]["writes"]["count"];
  CHECK(writes ==
        std::map<std::string, int>{
            {"wal", 1}, {"page_cleaner", 3}, {"backup", 2}, {"other", 5}, {"backends", 1}});
  CHECK(summary.slowest_wal_flushes.at(0).duration == 3ms);

  const auto output = [&](std::vector<std::string> command) {
    command.insert(command.end(), {scene.path(), "--roles", file});
    return test::output_of(test::run_orderfs(command));
  };
  CHECK_THAT(output({"export", "--format", "csv"}), Contains(",page_cleaner,shop/ibdata1,"));
  CHECK_THAT(output({"report", "-o", "-"}), Contains(R"("actor":"page_cleaner")"));
  CHECK_THAT(output({"diff", scene.path()}), Contains("page_cleaner: writes"));
}

TEST_CASE("a roles file that cannot mean what it says is refused, with its line") {
  std::string nine;
  for (int i = 1; i <= 9; ++i) nine += "roles.r" + std::to_string(i) + ".paths = 'x'\n";
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"", "f has no role"},
           {"future = 1\nversion = 2", "f:2: this orderfs reads version 1"},
           {"[log]\npaths = 'x'", "f:2: unknown key 'log.paths'"},
           {"[roles.log]\npath = 'x'", "did you mean 'paths'"},
           {"[roles.log]\n[roles.data]\npaths = 'x'", "f:1: [roles.log] has neither"},
           {"[roles.log]\npaths = []", "f:2: 'roles.log.paths' has no pattern"},
           {"[roles.log]\npaths = '/var/log'", "relative to the mount"},
           {"[roles.log]\nthreads = 'background-flusher'", "write 'background-flus'"},
           {"[roles.log]\npaths = 'x'\n[roles.LOG]\npaths = 'y'",
            "f:4: 'roles.log.paths' is given"},
           {"[roles.'<b>']\npaths = 'x'", "cannot name a role"},
           {"[roles.all]\npaths = 'x'", "choose another"},
           {nine, "f:9: a file may have 8 roles"}}) {
    CHECK_THROWS_WITH(stats::RoleRules(entry.first, "f"), Contains(entry.second));
  }
  CHECK_THROWS_WITH(stats::RoleRules::named("rocks"), Contains("rocksdb, sqlite"));
}

TEST_CASE("the shipped roles tell SQLite's journal and WAL from its database") {
  const test::Mount mount({"--set", "durability=backing-cache"});
  test::output_of(
      test::run({"sqlite3", mount / "shop.db",
                 "CREATE TABLE t (a); INSERT INTO t VALUES (1); PRAGMA journal_mode=WAL;"
                 "INSERT INTO t VALUES (2); INSERT INTO t VALUES (3);"}));
  const auto roles = figures_by_role(mount, "sqlite");
  // SQLite's file format: a header of 32 bytes, and 24 before each page.
  CHECK(roles.at("wal")["app"]["writes"]["bytes"] == 32 + 2 * (24 + 4096));
  CHECK(roles.at("journal")["app"]["syncs"] >= 3);
  CHECK(roles.at("database")["app"]["writes"]["bytes"].get<Bytes>() % 4096 == 0);
  CHECK_FALSE(roles.contains("other"));
}

TEST_CASE("the shipped roles tell RocksDB's flushes from its compactions, by their threads") {
  const test::Mount mount({"--set", "durability=backing-cache"});
  test::output_of(test::run({"db_bench", "--db=" + (mount / "db").string(), "--num=3000",
                             "--benchmarks=fillrandom,flush,compact", "--batch_size=100",
                             "--write_buffer_size=131072", "--disable_auto_compactions"}));
  const auto roles = figures_by_role(mount, "rocksdb");
  std::map<std::string, Bytes> kept;
  for (const auto& file : std::filesystem::directory_iterator(mount / "db")) {
    kept[file.path().extension()] += file.file_size();
  }
  CHECK(roles.at("compaction")["app"]["writes"]["bytes"] == kept[".sst"]);
  CHECK(roles.at("flush")["app"]["writes"]["bytes"] > kept[".sst"]);
  CHECK(roles.at("wal")["app"]["writes"]["bytes"] > 3000 * (16 + 100));  // its keys and values
  CHECK(roles.at("manifest")["app"]["syncs"] > 0);
}
