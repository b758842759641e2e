#include <catch2/catch.hpp>

#include "stats/analysis/summarize.h"
#include "tests/support/temp_dir.h"
#include "tests/support/trace_script.h"

namespace orderfs::test {
namespace {

TEST_CASE("names that no sync has kept are listed, and so are renames of unsynced bytes") {
  using trace::Op;
  const TempDir dir;
  {
    TraceScript script(dir / "trace");
    const auto calls = [&](const std::string& path, std::initializer_list<Op> ops) {
      for (const Op op : ops) script.call("app", op, path, {0, op == Op::write ? 1U : 0U});
    };
    const auto rename = [&](const std::string& from, const std::string& to) {
      for (const Op op : {Op::rename, Op::file})
        script.add({.op = op, .file = script.file(from), .text = to});
    };
    calls("before-syncfs", {Op::create, Op::syncfs});
    calls("by-directory", {Op::create, Op::write});
    rename("by-directory", "state");
    calls(".", {Op::fsync});
    calls("parent", {Op::create});
    calls("parent/by-itself", {Op::create, Op::write, Op::fdatasync});
    calls("gone", {Op::create, Op::write, Op::unlink});
    calls("never", {Op::create});
    calls("t", {Op::create, Op::write, Op::fsync});
    rename("t", "renamed");
    calls("t", {Op::fdatasync});
  }
  const stats::Summary summary = stats::summarize(dir / "trace", {});
  CHECK(summary.undurable_names.first == std::set<std::string>{"never", "renamed"});
  CHECK(summary.unsynced_renames.first == std::set<std::string>{"by-directory to state"});
}

}  // namespace
}  // namespace orderfs::test
