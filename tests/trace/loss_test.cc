#include <sys/resource.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "tests/support/temp_dir.h"
#include "tests/support/trace_file.h"
#include "trace/limits.h"

using namespace orderfs;
using namespace orderfs::trace;

namespace {

// Random offsets, so that the events don't compress to nothing.
void append_scattered_writes(Writer& writer, int count) {
  std::mt19937 random(count);
  for (int i = 0; i < count; ++i) {
    writer.append({.op = Op::write, .file = 1, .offset = random(), .length = 8192});
  }
}

std::uint64_t noted_as_lost(const test::LoadedTrace& loaded) {
  std::uint64_t sum = 0;
  for (const Event& event : loaded.events) sum += event.op == Op::lost ? event.length : 0;
  return sum;
}

// While it lives, a file can't grow past `size`, as on a full disk.
class FullDisk {
 public:
  explicit FullDisk(Bytes size) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{size, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FullDisk() { ::setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

TEST_CASE("events past the size limit are counted, and those before it are kept") {
  const test::TempDir dir;
  Writer writer(test::create_trace_file(dir / "trace"), {}, {.size_limit = 64 * kKiB});
  append_scattered_writes(writer, 50'000);
  writer.flush();
  CHECK(test::LoadedTrace(dir / "trace").lost == writer.totals().lost);
  writer.close();

  const test::LoadedTrace loaded(dir / "trace");
  CHECK(std::filesystem::file_size(dir / "trace") <= 64 * kKiB);
  CHECK(std::filesystem::file_size(dir / "trace") > 48 * kKiB);
  CHECK(loaded.count(Op::write) + loaded.lost == 50'000);
  CHECK(loaded.complete);
  CHECK(writer.totals().events == loaded.count(Op::write));
  CHECK_THAT(writer.totals().problem, Catch::Contains("size limit of 64kB"));
}

TEST_CASE("a disk that stays full still learns how many events it lost") {
  const test::TempDir dir;
  Writer writer(test::create_trace_file(dir / "trace"), {}, {});
  append_scattered_writes(writer, 100);
  writer.flush();
  {
    const FullDisk full(writer.totals().file_size + 10);
    writer.append({.op = Op::mark, .text = "never written"});
    append_scattered_writes(writer, 20'000);
    writer.close();
  }
  const test::LoadedTrace loaded(dir / "trace");
  CHECK(loaded.events.size() == 100);
  CHECK(loaded.lost == 20'001);
  CHECK(loaded.complete);
  CHECK_THAT(writer.totals().problem, Catch::Contains("cannot write the trace"));
}

TEST_CASE("names, marks and outcomes outlive a disk that is full for a while") {
  const test::TempDir dir;
  Writer writer(test::create_trace_file(dir / "trace"), {}, {});
  const Writer::Handle sync = writer.begin({.op = Op::fsync});
  writer.flush();
  {
    const FullDisk full(writer.totals().file_size + 10);
    append_scattered_writes(writer, 10'000);
    writer.append({.op = Op::file, .file = 2, .text = "named in the gap"});
    writer.finish(sync, {.duration = Duration(700)});
    append_scattered_writes(writer, 10'000);
    writer.flush();
  }
  append_scattered_writes(writer, 7);
  writer.close();

  const test::LoadedTrace loaded(dir / "trace");
  CHECK(loaded.events.at(0).outcome.duration == Duration(700));
  CHECK(loaded.events.at(2).text == "named in the gap");
  CHECK(loaded.count(Op::write) == 7);
  CHECK(loaded.lost == 20'000);
  CHECK(noted_as_lost(loaded) == 20'000);
}

TEST_CASE("a flush writes what a full disk held back, although no event has come since") {
  const test::TempDir dir;
  Writer writer(test::create_trace_file(dir / "trace"), {}, {});
  {
    const FullDisk full(writer.totals().file_size + 10);
    writer.append({.op = Op::mark, .text = "held back"});
    writer.flush();
  }
  CHECK(test::LoadedTrace(dir / "trace").events.empty());
  writer.flush();
  CHECK(test::LoadedTrace(dir / "trace").count(Op::mark) == 1);
}

TEST_CASE("a stalled disk never holds up the caller") {
  const test::TempDir dir;
  int ends[2];
  REQUIRE(::pipe(ends) == 0);
  const Fd reading_end(ends[0]);
  Writer writer(Fd{ends[1]}, {}, {});
  // Nobody reads the pipe yet, so a writer that waited would wait for ever.
  append_scattered_writes(writer, 400'000);
  writer.append({.op = Op::mark, .text = "in the gap"});
  append_scattered_writes(writer, 1000);
  CHECK_THAT(writer.totals().problem, Catch::Contains("too slow"));

  std::thread drain([&] {
    write_file(dir / "trace", read_file("/proc/self/fd/" + std::to_string(reading_end.get())));
  });
  writer.flush();
  writer.append({.op = Op::fsync});
  writer.close();
  drain.join();

  const test::LoadedTrace loaded(dir / "trace");
  CHECK(loaded.lost > 100'000);
  CHECK(loaded.count(Op::write) + loaded.lost == 401'000);
  CHECK(noted_as_lost(loaded) == loaded.lost);
  CHECK(loaded.count(Op::mark) == 1);
  CHECK(loaded.events.back().op == Op::fsync);
  CHECK(loaded.complete);
}

TEST_CASE("an event that no reader would accept is lost alone") {
  const test::TempDir dir;
  Writer writer(test::create_trace_file(dir / "trace"), {}, {});
  writer.finish(writer.begin({.op = Op::write, .file = kMaxId + 1}), {});
  writer.append({.op = Op::sample});
  writer.append({.op = Op::mark, .text = std::string(kMaxText + 1, 'x')});
  writer.close();

  const test::LoadedTrace loaded(dir / "trace");
  CHECK(loaded.lost == 2);
  CHECK(loaded.events.back().text.size() == kMaxText);
}
