// Writes the trace of an imagined pgbench run under `passthrough`, of any length: 16 clients at
// about 2,500 transactions a second on 20 GB, with evictions, read misses, recycled WAL, and a
// sorted, spread checkpoint every minute.
// Usage: synthetic_trace EVENTS FILE
#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <random>

#include "base/error.h"
#include "trace/writer.h"

namespace {

using namespace orderfs;
using namespace std::chrono_literals;
using trace::Op;

constexpr Bytes kBlock = 8 * kKiB;
constexpr Bytes kWalSegment = 16 * kMiB;
constexpr FileId kDataFiles = 20;  // of 1 GB each, numbered from 1
constexpr FileId kControl = 21;
constexpr FileId kSnapshots = 22;
constexpr FileId kWalDirectory = 23;
constexpr FileId kFirstWal = 24;
constexpr FileId kWalFiles = 64;
constexpr ProcessId kCheckpointer = 1;
constexpr ProcessId kBackgroundWriter = 2;
constexpr ProcessId kFirstClient = 3;
constexpr ProcessId kClients = 16;
constexpr Duration kCheckpointPeriod = 60s;
constexpr std::size_t kHintAfter = 32;

class Workload {
 public:
  explicit Workload(trace::Writer& writer) : writer_(writer) {
    add({.op = Op::set, .text = "policy=passthrough\n"});
    for (FileId i = 0; i < kDataFiles; ++i) {
      name_file(i + 1, i == 0 ? "base/5/16396" : fmt::format("base/5/16396.{}", i), kGiB);
    }
    name_file(kControl, "global/pg_control", kBlock);
    name_file(kSnapshots, "pg_logical/snapshots", 0);
    name_file(kWalDirectory, "pg_wal", 0);
    name_process(kCheckpointer, "postgres: checkpointer");
    name_process(kBackgroundWriter, "postgres: background writer");
    for (ProcessId i = 0; i < kClients; ++i) {
      name_process(kFirstClient + i, "postgres: bench bench [local] idle");
    }
  }

  std::uint64_t events() const { return events_; }

  void transaction() {
    const ProcessId client = kFirstClient + random_() % kClients;
    if (random_() % 2 == 0) random_page(Op::read, client);
    if (random_() % 6 == 0) random_page(Op::write, client);
    if (random_() % 5 == 0) random_page(Op::write, kBackgroundWriter);
    commit(client);
    if (random_() % 2 == 0) checkpoint_step();
    now_ += Duration(random_() % 400'000);
  }

 private:
  void add(trace::Event event) {
    event.time = now_;
    const trace::Outcome outcome = std::exchange(event.outcome, {});
    writer_.finish(writer_.begin(event), outcome);
    ++events_;
  }

  void name_file(FileId file, const std::string& path, Bytes size) {
    add({.op = Op::file, .file = file, .length = size, .text = path});
  }
  void name_process(ProcessId process, std::string_view title) {
    add({.op = Op::process, .process = process, .offset = 1000 + process, .text = title});
  }

  void call(Op op, ProcessId process, FileId file, Range range = {}) {
    const bool sync = op == Op::fsync || op == Op::fdatasync;
    const Duration duration = 100ns * (sync ? 500 + random_() % 2000 : 30 + random_() % 100);
    add({.op = op,
         .flags = static_cast<std::uint8_t>(sync || op == Op::hint ? trace::kShim : 0),
         .detail = static_cast<std::uint8_t>(op == Op::hint ? SYNC_FILE_RANGE_WRITE : 0),
         .process = process,
         .file = file,
         .offset = range.offset,
         .length = range.length,
         .outcome = {.duration = duration}});
    now_ += duration + Duration(random_() % 10'000);
  }

  void random_page(Op op, ProcessId process) {
    const FileId file = 1 + random_() % kDataFiles;
    call(op, process, file, {random_() % (kGiB / kBlock) * kBlock, kBlock});
  }

  // Most commits rewrite the WAL's last page; some carry a full-page image.
  void commit(ProcessId client) {
    const Bytes start = wal_position_;
    const Bytes segment = start / kWalSegment;
    const FileId file = kFirstWal + segment % kWalFiles;
    if (start % kWalSegment == 0)
      name_file(file, fmt::format("pg_wal/{:024X}", segment), kWalSegment);
    const Bytes record = 400 + (random_() % 3 == 0 ? kBlock : 0);
    wal_position_ = std::min(start + record, (segment + 1) * kWalSegment);
    const Bytes pages = (wal_position_ - 1) / kBlock - start / kBlock + 1;
    call(Op::write, client, file, {start % kWalSegment / kBlock * kBlock, pages * kBlock});
    call(Op::fdatasync, client, file);
  }

  void checkpoint_step() {
    if (now_ < next_checkpoint_) return;
    if (next_page_ == 0) call(Op::opendir, kCheckpointer, kSnapshots);
    const Bytes position = next_page_ * kBlock;
    if (position < kDataFiles * kGiB) {
      call(Op::write, kCheckpointer, 1 + position / kGiB, {position % kGiB, kBlock});
      unhinted_.push_back(position);
      next_page_ += random_() % 3 == 0 ? 1 : 1 + random_() % 150;
      if (unhinted_.size() < kHintAfter) return;
      for (const Bytes written : unhinted_) {
        call(Op::hint, kCheckpointer, 1 + written / kGiB, {written % kGiB, kBlock});
      }
      unhinted_.clear();
      return;
    }
    for (FileId file = 1; file <= kDataFiles; ++file) call(Op::fsync, kCheckpointer, file);
    call(Op::write, kCheckpointer, kControl, {0, kBlock});
    call(Op::fsync, kCheckpointer, kControl);
    call(Op::opendir, kCheckpointer, kWalDirectory);
    next_page_ = 0;
    next_checkpoint_ += kCheckpointPeriod;
  }

  trace::Writer& writer_;
  std::mt19937_64 random_{1};
  Time now_;
  std::uint64_t events_ = 0;
  Bytes wal_position_ = 0;
  Time next_checkpoint_{5s};
  Bytes next_page_ = 0;
  std::vector<Bytes> unhinted_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::uint64_t wanted = argc == 3 ? std::strtoull(argv[1], nullptr, 10) : 0;
  if (wanted == 0) throw Error("usage: synthetic_trace EVENTS FILE");
  Fd fd(::open(argv[2], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!fd) throw Error("cannot create {}: {}", argv[2], errno_text(errno));
  trace::Writer writer(
      std::move(fd),
      {.program_version = "synthetic", .reads_traced = true, .directory = "synthetic"},
      {.lossless = true});
  for (Workload workload(writer); workload.events() < wanted;) workload.transaction();
  writer.close();
  if (writer.totals().lost != 0) throw Error("{}", writer.totals().problem);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "synthetic_trace: %s\n", error.what());
  return 1;
}
