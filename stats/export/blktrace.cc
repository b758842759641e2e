// Each request becomes the five records that Linux writes for one: queued (Q), given a request
// structure (G), inserted (I), issued (D) and complete (C). A trace orders requests by issue and
// blkparse wants records by time, so they pass through a heap that reaches back as far as the
// longest wait in the queue.
#include <linux/blktrace_api.h>

#include <algorithm>
#include <optional>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "base/error.h"
#include "base/escape.h"
#include "stats/export/export.h"
#include "stats/export/named_reader.h"

namespace orderfs::stats {
namespace {

constexpr std::uint32_t kLocalMajor = 240;  // reserved by Linux for local use
constexpr int kMinorBits = 20;
constexpr std::size_t kCommLength = 16;

// Destage happens behind the controller, where the block layer cannot see it.
bool passes_block_layer(trace::Op op) {
  return op == trace::Op::device_read || op == trace::Op::device_write ||
         op == trace::Op::device_flush;
}

// Linux sends an empty write that asks for a flush to the driver as a command that is no write.
std::uint32_t block_categories(const trace::Event& request, bool at_driver) {
  if (request.op == trace::Op::device_flush) {
    return BLK_TC_FLUSH | (at_driver ? BLK_TC_READ : BLK_TC_WRITE | BLK_TC_SYNC);
  }
  const auto cause = static_cast<Cause>(request.detail);
  if (request.op == trace::Op::device_read) {
    return BLK_TC_READ | (cause == Cause::readahead ? BLK_TC_AHEAD : 0);
  }
  if (cause == Cause::journal) return BLK_TC_WRITE | BLK_TC_SYNC | BLK_TC_META;
  return BLK_TC_WRITE | (cause == Cause::sync || cause == Cause::direct ? BLK_TC_SYNC : 0);
}

// A server's process goes by its role, and any other by its thread or its program, as in the
// kernel's `comm`.
std::string comm_of(const Catalog::Process& process) {
  std::string_view name =
      process.thread.empty() ? postgres::program_of(process.title) : process.thread;
  if (process.role != postgres::Role::other) name = postgres::role_name(process.role);
  std::string comm(name.empty() ? "kworker" : name.substr(0, kCommLength - 1));
  std::replace_if(
      comm.begin(), comm.end(), [](unsigned char letter) { return letter <= ' '; }, '_');
  return comm;
}

// Throws Error if there is no request.
Duration longest_queue_wait(const Source& source) {
  std::optional<Duration> longest;
  NamedReader reader(source);
  while (const trace::Event* event = reader.next()) {
    if (!passes_block_layer(event->op)) continue;
    longest = std::max(longest.value_or(Duration::zero()), event->queue_wait);
  }
  if (longest) return *longest;
  throw Error(
      "'{}' has no device requests, as under policy passthrough; make some with "
      "this, and export the new trace: orderfs replay {} --profile hdd-7200 -o replayed.trace",
      source.name, shell_path(source.trace.native()));
}

class BlockRecords {
 public:
  BlockRecords(Output& output, const NamedReader& reader) : output_(output), reader_(reader) {}

  void add(const trace::Event& request, const Catalog::Process& process) {
    const std::string comm = comm_of(process);
    blk_io_trace record{};
    record.magic = BLK_IO_TRACE_MAGIC | BLK_IO_TRACE_VERSION;
    record.sector = request.address / kSectorSize;
    record.bytes = (request.length + kSectorSize - 1) / kSectorSize * kSectorSize;
    record.pid = process.pid;
    record.device = kLocalMajor << kMinorBits | request.device;
    const auto push = [&](std::uint32_t action, Time time) {
      const bool at_driver = action == BLK_TA_ISSUE || action == BLK_TA_COMPLETE;
      // Q and G are about a bio. Only the records of a request are marked as the filesystem's.
      const std::uint32_t fs = at_driver || action == BLK_TA_INSERT ? BLK_TC_FS : 0;
      record.action = action | BLK_TC_ACT(block_categories(request, at_driver) | fs);
      record.time = std::max(time, Time()).time_since_epoch().count();
      waiting_.push({record, added_++, comm});
    };
    for (const std::uint32_t action : {BLK_TA_QUEUE, BLK_TA_GETRQ, BLK_TA_INSERT}) {
      push(action, request.time - request.queue_wait);
    }
    push(BLK_TA_ISSUE, request.time);
    if ((request.flags & trace::kUnfinished) == 0) {
      record.error = -request.outcome.error;
      push(BLK_TA_COMPLETE, request.time + request.outcome.duration);
    }
  }

  void write_before(Time limit) {
    for (; !waiting_.empty() && Time(Duration(waiting_.top().record.time)) < limit;
         waiting_.pop()) {
      blk_io_trace record = waiting_.top().record;
      if (sequence_ == 0) announce(record);
      introduce(record, waiting_.top().comm);
      // A trace that grows between the two passes may hold a longer wait than the first one found.
      record.time = latest_ = std::max<std::uint64_t>(record.time, latest_);
      record.sequence = ++sequence_;
      write(record);
    }
  }

 private:
  struct Waiting {
    blk_io_trace record;
    std::uint64_t order;
    std::string comm;
    bool operator>(const Waiting& other) const {
      return std::tie(record.time, order) > std::tie(other.record.time, other.order);
    }
  };

  // Readers take the time of day from the first notice, and show the second ahead of the requests.
  void announce(const blk_io_trace& record) {
    const std::uint64_t now = reader_.header().started_unix_ns + record.time;
    const std::uint32_t clock[] = {static_cast<std::uint32_t>(now / 1'000'000'000),
                                   static_cast<std::uint32_t>(now % 1'000'000'000)};
    notify(record, BLK_TN_TIMESTAMP, {reinterpret_cast<const char*>(clock), sizeof clock});
    if (!reader_.what_if().empty()) notify(record, BLK_TN_MESSAGE, "what-if " + reader_.what_if());
  }

  // Readers show a pid under the name that this notice gives it.
  void introduce(const blk_io_trace& record, std::string comm) {
    if (std::exchange(introduced_[record.pid], comm) == comm) return;
    comm.resize(kCommLength);
    notify(record, BLK_TN_PROCESS, comm);
  }

  void notify(const blk_io_trace& next, std::uint32_t action, std::string_view content) {
    write({.magic = next.magic,
           .time = next.time,
           .action = action,
           .pid = next.pid,
           .device = next.device,
           .pdu_len = static_cast<std::uint16_t>(content.size())});
    output_.write(content);
  }

  void write(const blk_io_trace& record) {
    output_.write({reinterpret_cast<const char*>(&record), sizeof record});
  }

  Output& output_;
  const NamedReader& reader_;
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting_;
  std::unordered_map<std::uint32_t, std::string> introduced_;
  std::uint64_t added_ = 0;
  std::uint64_t latest_ = 0;
  std::uint32_t sequence_ = 0;
};

}  // namespace

std::vector<std::string> export_blktrace(const Source& source, Output& output) {
  if (output.is_terminal()) throw UsageError("blktrace is a binary format; give -o FILE");
  const Duration reach = longest_queue_wait(source);
  NamedReader reader(source);
  BlockRecords records(output, reader);
  while (const trace::Event* event = reader.next()) {
    if (!passes_block_layer(event->op)) continue;
    records.add(*event, reader.process());
    records.write_before(event->time - reach);
  }
  records.write_before(Time::max());
  return reader.caveats();
}

}  // namespace orderfs::stats
