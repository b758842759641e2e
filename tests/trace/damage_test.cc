#include <sys/stat.h>

#include <catch2/catch.hpp>

#include "tests/support/temp_dir.h"
#include "tests/support/trace_file.h"
#include "trace/encoder.h"
#include "trace/framing.h"

using namespace orderfs;
using namespace orderfs::trace;

namespace {

// A trace of three chunks with ten events each, and the file's size after each.
struct ThreeChunks {
  ThreeChunks() {
    Writer writer(test::create_trace_file(path), {.directory = "/data"}, {});
    ends.push_back(writer.totals().file_size);
    Writer::Handle previous = 0;
    for (Bytes i = 0; i < 30; ++i) {
      if (i > 0) writer.finish(previous, {.duration = Duration(100 * i)});
      previous = writer.begin({.time = Time(Duration(i)), .op = Op::write, .offset = i * i});
      if (i % 10 != 9) continue;
      writer.flush();
      ends.push_back(writer.totals().file_size);
    }
    unclosed = read_file(path);
    writer.close();
    bytes = read_file(path);
  }

  test::TempDir dir;
  std::filesystem::path path = dir / "trace";
  std::vector<Bytes> ends;
  std::string unclosed;
  std::string bytes;
};

std::string complaint_about(const std::filesystem::path& path) {
  try {
    const test::LoadedTrace loaded(path);
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

// A chunk with good checksums, around events that no writer would have let through.
std::string forged_chunk(const std::vector<Event>& events) {
  Batch batch;
  for (const Event& event : events) batch.add(event);
  return std::string(Encoder(true).encode(batch, events.size()));
}

}  // namespace

TEST_CASE("a trace cut at any byte reads to its last whole chunk") {
  const ThreeChunks whole;
  for (std::size_t size = 1; size < whole.bytes.size(); ++size) {
    CAPTURE(size);
    write_file(whole.path, whole.bytes.substr(0, size));
    if (size < whole.ends[0]) {
      CHECK_THAT(complaint_about(whole.path), Catch::Contains("cut short"));
      continue;
    }
    const test::LoadedTrace loaded(whole.path);
    const std::size_t chunks =
        std::upper_bound(whole.ends.begin(), whole.ends.end(), size) - whole.ends.begin() - 1;
    CHECK(loaded.events.size() == 10 * chunks);
    CHECK_FALSE(loaded.complete);
  }
}

TEST_CASE("a tail of zeros, as a crash of the host leaves, ends an unclosed trace") {
  const ThreeChunks whole;
  write_file(whole.path, whole.unclosed + std::string(4096, '\0'));
  CHECK(test::LoadedTrace(whole.path).events.size() == 30);
}

TEST_CASE("damage to any byte is reported") {
  const ThreeChunks whole;
  for (std::size_t at = 0; at < whole.bytes.size(); ++at) {
    CAPTURE(at);
    std::string damaged = whole.bytes;
    damaged[at] ^= 0x41;
    write_file(whole.path, damaged);
    const char* expected = at < 8 ? "not an orderfs trace" : at < 12 ? "newer" : "is c";
    CHECK_THAT(complaint_about(whole.path), Catch::Contains(expected));
  }
}

TEST_CASE("what is not a trace is named for what it is") {
  const test::TempDir dir;
  write_file(dir / "empty", "");
  write_file(dir / "text", "time,op\n");
  write_file(dir / "newer", std::string(kMagic) + std::string("\2\0\0\0", 4));
  REQUIRE(::mkfifo((dir / "fifo").c_str(), 0600) == 0);
  CHECK_THAT(complaint_about(dir / "missing"), Catch::Contains("No such file"));
  CHECK_THAT(complaint_about(dir / "empty"), Catch::Contains("is empty"));
  CHECK_THAT(complaint_about(dir / "text"), Catch::Contains("not an orderfs trace"));
  CHECK_THAT(complaint_about(dir / "newer"), Catch::Contains("upgrade orderfs"));
  CHECK_THAT(complaint_about(dir / "fifo"), Catch::Contains("not a regular file"));
  CHECK_THAT(complaint_about(dir.path()), Catch::Contains("a directory"));
}

TEST_CASE("good checksums don't get a bad id, length, time or enumerator past the reader") {
  const test::TempDir dir;
  const auto complaint = [&](const std::string& chunks) {
    write_file(dir / "trace", encode_preamble({}) + chunks);
    return complaint_about(dir / "trace");
  };
  const std::string sound = forged_chunk({{.time = Time(Duration(5)), .op = Op::write}});
  CHECK(complaint(sound).empty());
  CHECK_THAT(complaint(sound + forged_chunk({{.op = Op::write}})), Catch::Contains("corrupt"));
  for (const Event& event : std::vector<Event>{
           {.op = Op::write, .file = 4'000'000'000},
           {.op = Op::write, .process = kMaxId + 1},
           {.op = Op::write, .length = kMaxTransfer + 1},
           {.op = Op::read, .offset = kEndOfFile, .length = 1},
           {.op = Op::device_write, .address = ~Bytes{0}},
           {.op = Op::device_write, .detail = 200},
           {.op = Op::fsync, .outcome = {.duration = Duration(-1)}},
           {.op = Op::fsync, .outcome = {.stage = static_cast<Stage>(99)}},
           {.op = Op::sample},
           {.op = static_cast<Op>(99)},
           {.time = Time::max(), .op = Op::write},
       }) {
    CHECK_THAT(complaint(forged_chunk({event})), Catch::Contains("corrupt"));
  }
}

TEST_CASE("a small file can't make a consumer hold unbounded names") {
  const test::TempDir dir;
  const std::string path(kMaxText, 'a');
  std::string bytes = encode_preamble({});
  Encoder encoder(true);
  Batch batch;
  for (FileId file = 0; file <= kMaxNameBytes / kMaxText; ++file) {
    batch.clear();
    batch.add({.op = Op::file, .file = file, .text = path});
    bytes += encoder.encode(batch, 1);
  }
  write_file(dir / "trace", bytes);
  Reader reader(dir / "trace");
  const auto read_all = [&] {
    while (reader.next() != nullptr) {
    }
  };
  CHECK_THROWS_WITH(read_all(), Catch::Contains("corrupt"));
}
