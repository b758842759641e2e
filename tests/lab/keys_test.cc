#include <catch2/catch.hpp>

#include "base/fd.h"
#include "lab/experiment/plan.h"
#include "lab/spec/key_table.h"
#include "tests/support/programs.h"

namespace orderfs::lab {

TEST_CASE("keys: the reference is what `orderfs run --keys` prints") {
  CHECK(read_file(test::source_dir() / "docs/reference/experiment-keys.md") == describe_keys());
}

TEST_CASE("keys: one that would be ignored is refused") {
  const auto [keys, complaint] = GENERATE(table<std::string, std::string>({
      {"mesure.bin = '1s'", "did you mean 'measure.bin'?"},
      {"workload.readers.clinets = 4", "did you mean 'workload.readers.clients'?"},
      {"actions.vacuum.sqll = ''", "did you mean 'actions.vacuum.sql'?"},
      {"sever.work_mem = '1MB'", "did you mean 'server.work_mem'?"},
      {"sweep.data.scael = [1, 2]", "did you mean 'data.scale'?"},
      {"arms.b.repeats = 2", "repeats is about the whole experiment"},
      {"workload.rate = 5\nworkload.readers.clients = 4", "workload.rate would have no effect"},
      {"data = { kind = 'order-entry', fillfactor = 50 }", "is for pgbench's tables"},
  }));
  CHECK_THROWS_WITH(make_plan(parse_definition(keys + "\n[arms.a]", "x.toml")),
                    Catch::StartsWith("x.toml:1: ") && Catch::Contains(complaint));
}

TEST_CASE("keys: each completion that names a word is accepted by the table") {
  const std::vector<std::string> words = key_completions();
  CHECK(std::ranges::count(words, "measure.prewarm=key-order") == 1);
  CHECK(std::ranges::count(words, "workload.rate=") == 1);
  for (const std::string& word : words)
    CHECK(section_of(word.substr(0, word.find('='))) != nullptr);
}

}  // namespace orderfs::lab
