#include "base/units.h"

#include <catch2/catch.hpp>

#include "base/error.h"
#include "base/text.h"

using namespace orderfs;
using namespace std::chrono_literals;

TEST_CASE("sizes are binary and read as people type them") {
  for (const char* text : {"200MB", "200 MB", "200mb", " 200MiB\r", "204800kB", "0.1953125GB"}) {
    CHECK(parse_size(text) == 209'715'200);
  }
  CHECK(parse_size("0") == 0);
}

TEST_CASE("a bad quantity is refused with its cause") {
  CHECK_THROWS_WITH(parse_size("200"), Catch::Contains("no unit"));
  CHECK_THROWS_WITH(parse_size("200XB"), Catch::Contains("unit is unknown"));
  CHECK_THROWS_WITH(parse_size("-1MB"), Catch::Contains("negative"));
  CHECK_THROWS_WITH(parse_size("1e30TB"), Catch::Contains("too large"));
  CHECK_THROWS_AS(parse_size("nanMB"), UsageError);
  CHECK_THROWS_AS(parse_duration("30MB"), UsageError);
  CHECK_THROWS_AS(parse_duration(""), UsageError);
}

TEST_CASE("exact spellings use the largest whole unit") {
  CHECK(exact_size(1536 * kKiB) == "1536kB");
  CHECK(exact_duration(900s) == "15min");
  CHECK(parse_duration("1.5 ms") == 1500us);
  CHECK(human_size(1536 * kKiB) == "1.50 MB");
  CHECK(human_duration(12345us) == "12.3 ms");
}

TEST_CASE("a near miss gets a suggestion and a far one does not") {
  const std::vector<std::string> keys{"policy", "cache.expire"};
  CHECK(suggestion("polcy", keys) == "; did you mean 'policy'?");
  CHECK(suggestion("expire", keys) == "; did you mean 'cache.expire'?");
  CHECK(suggestion("banana", keys).empty());
}
