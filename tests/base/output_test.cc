#include "base/output.h"

#include <catch2/catch.hpp>

#include "base/error.h"
#include "base/escape.h"
#include "tests/support/temp_dir.h"

namespace orderfs {

TEST_CASE("an output replaces the old file only when it is committed") {
  const test::TempDir dir;
  write_file(dir / "out", "old");
  Output(dir / "out").write(std::string(kMiB, 'x'));
  CHECK(read_file(dir / "out") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 1);

  std::filesystem::create_symlink("out", dir / "link");
  Output output(dir / "link");
  output.write("new");
  output.commit();
  CHECK(read_file(dir / "out") == "new");
}

TEST_CASE("an unfinished output with the same pid is not in the way of the next") {
  const test::TempDir dir;
  const Output unfinished(dir / "out");
  Output output(dir / "out");
  output.write("new");
  output.commit();
  CHECK(read_file(dir / "out") == "new");
}

TEST_CASE("an output refuses its own input, and reports a full disk") {
  const test::TempDir dir;
  const std::filesystem::path inputs[] = {dir / "in"};
  write_file(inputs[0], "precious");
  CHECK_THROWS_AS(Output(dir / "." / "in", inputs), UsageError);

  Output full("/dev/full");
  full.write("x");
  CHECK_THROWS_WITH(full.commit(), Catch::Contains("No space left"));
}

TEST_CASE("text stays text in CSV and JSON") {
  CHECK(csv_field("base/5/16384") == "base/5/16384");
  CHECK(csv_field("=1+1") == "'=1+1");
  CHECK(csv_field(" @x") == "' @x");
  CHECK(csv_field("'a") == "''a");
  CHECK(csv_field("-\"a\",b\n") == "\"'-\"\"a\"\",b\n\"");
  CHECK(json_string("</script>\"\\\n") == R"("\u003c/script>\"\\\u000a")");
}

TEST_CASE("bytes outside UTF-8 are spelt out") {
  CHECK(valid_utf8("é€😀") == "é€😀");
  CHECK(valid_utf8("\xff!\xe2\x82") == R"(\xff!\xe2\x82)");
  CHECK(valid_utf8("\xc0\xaf") == R"(\xc0\xaf)");          // overlong
  CHECK(valid_utf8("\xed\xa0\x80") == R"(\xed\xa0\x80)");  // a surrogate
}

}  // namespace orderfs
