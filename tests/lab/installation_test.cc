// Which server an experiment gets, and what it is told if that server lacks the patch.
#include <catch2/catch.hpp>

#include "stats/results/results.h"
#include "tests/lab/laboratory.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

// With a cache of its own, so that nothing counts as built but what the test puts there.
test::Finished run_with_cache(const Laboratory& lab, const test::TempDir& cache,
                              const std::vector<std::string>& options) {
  std::vector<std::string> words = lab.command(options);
  words.insert(words.begin(), {"env", "ORDERFS_CACHE=" + cache.path().string()});
  return test::run(words, 200);
}

void name_server(const test::TempDir& cache, const char* name, const std::filesystem::path& bin) {
  std::filesystem::create_directories(cache / "names");
  std::filesystem::create_directory_symlink(bin.parent_path(), cache / "names" / name);
}

TEST_CASE("each arm runs the built server that it names") {
  const Laboratory lab(kBriefExperiment);
  const test::TempDir cache;
  name_server(cache, "base", test::stock_postgres_bin());
  name_server(cache, "mine", test::patched_postgres_bin());
  std::filesystem::create_directory(lab.work().parent_path() / "mine");  // its source, say

  test::output_of(run_with_cache(lab, cache, {"--pg-bin", "base", "--set", "arms.b.pg_bin=mine"}));
  const stats::Results results = stats::read_results(lab.folder());
  REQUIRE(results.runs.size() == 2);
  CHECK(results.runs[0].environment.at("pg_bin") == test::stock_postgres_bin());
  CHECK(results.runs[1].environment.at("pg_bin") ==
        std::filesystem::canonical(test::patched_postgres_bin()));
}

TEST_CASE("a pg_bin that names no server is refused, and a bin directory needs no slash") {
  const Laboratory lab(kBriefExperiment);
  const test::TempDir cache;
  name_server(cache, "master", test::stock_postgres_bin());
  const auto answer = [&](const std::string& choice) {
    return run_with_cache(lab, cache, {"--dry-run", "--set", "pg_bin=" + choice});
  };
  CHECK_THAT(answer("mastr").err, Contains("did you mean 'master'?"));
  CHECK_THAT(answer("patched-18").err, Contains("run `orderfs server build 18`"));
  CHECK_THAT(answer("/nowhere/master").err, Contains("/nowhere/master has no postgres"));

  const std::filesystem::path beside = lab.work().parent_path() / "master";
  std::filesystem::create_directory_symlink(test::stock_postgres_bin(), beside);
  CHECK_THAT(test::output_of(answer("master")), Contains(beside));
}

TEST_CASE("a stock server refuses what needs the patch, with advice for its own version") {
  const Laboratory lab(kBriefExperiment);
  const test::TempDir cache;
  const auto refusal = [&](const std::string& setting, const std::string& server) {
    const test::Finished finished =
        run_with_cache(lab, cache, {"--dry-run", "--pg-bin", server, "--set", setting});
    CHECK(finished.status == 2);
    return finished.err;
  };
  const std::string stock = test::stock_postgres_bin();
  CHECK_THAT(refusal("arms.b.server.checkpoint_nap=10ms", stock),
             Contains("arm b: checkpoint_nap = 10ms needs the patched server") &&
                 Contains("run `orderfs server build 15` and use --pg-bin patched-15"));
  CHECK_THAT(refusal("server.bgwriter_delay=5ms", stock), Contains("5ms needs the patched server"));
  name_server(cache, "patched-15", test::patched_postgres_bin());
  CHECK_THAT(refusal("shrink.time=20", stock),
             Contains("checkpoint_timeout = 15s needs") && Contains("; use --pg-bin patched-15"));

  // The same server, under another version.
  const test::TempDir later;
  for (const char* program : {"initdb", "psql", "pgbench"}) write_file(later / program, "");
  write_file(later / "postgres",
             "#!/bin/sh\n[ $1 = --version ] && exec echo 'postgres (PostgreSQL) 19devel'\nexec " +
                 stock + "/postgres \"$@\"\n");
  std::filesystem::permissions(later / "postgres", std::filesystem::perms(0755));
  CHECK_THAT(refusal("server.checkpoint_sort=off", later.path()),
             Contains("PostgreSQL 19 in") && Contains("the patch is for 15 and 18 only") &&
                 Contains("orderfs server build 18"));
}

TEST_CASE("a stock server refuses to shrink time, unless the experiment accepts its nap") {
  const Laboratory lab(std::string("shrink = { size = 2, time = 2 }") + kBriefExperiment);
  const test::Finished refused = lab.run({"--dry-run", "--pg-bin", "stock"});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, Contains("checkpoint_nap = 50ms needs the patched server") &&
                              Contains("100ms times shrink.time"));
  CHECK(
      lab.run({"--dry-run", "--pg-bin", "stock", "--set", "server.checkpoint_nap=200ms"}).status ==
      0);
}

}  // namespace
}  // namespace orderfs::lab
