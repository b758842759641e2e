// Each request becomes three records: queued (Q), issued (D) and complete (C). A trace orders
// requests by issue and blkparse wants records by time, so they pass through a heap that reaches
// back as far as the longest wait in the queue.
#include <linux/blktrace_api.h>

#include <optional>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "base/error.h"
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

std::uint32_t block_categories(const trace::Event& request) {
  if (request.op == trace::Op::device_flush) return BLK_TC_FLUSH | BLK_TC_WRITE | BLK_TC_SYNC;
  if (request.op == trace::Op::device_read) return BLK_TC_READ;
  const auto cause = static_cast<Cause>(request.detail);
  return BLK_TC_WRITE | (cause == Cause::sync || cause == Cause::direct ? BLK_TC_SYNC : 0);
}

// Throws Error if there is no request.
Duration longest_queue_wait(const std::filesystem::path& trace) {
  std::optional<Duration> longest;
  trace::Reader reader(trace);
  while (const trace::Event* event = reader.next()) {
    if (!passes_block_layer(event->op)) continue;
    longest = std::max(longest.value_or(Duration::zero()), event->queue_wait);
  }
  if (longest) return *longest;
  throw Error(
      "'{}' has no device requests, as under policy passthrough; make some with "
      "'orderfs replay TRACE --profile NAME -o NEW' and export that",
      trace.string());
}

class BlockRecords {
 public:
  explicit BlockRecords(Output& output) : output_(output) {}

  void add(const trace::Event& request, std::uint64_t pid, std::string_view role) {
    blk_io_trace record{};
    record.magic = BLK_IO_TRACE_MAGIC | BLK_IO_TRACE_VERSION;
    record.sector = request.address / kSectorSize;
    record.bytes = (request.length + kSectorSize - 1) / kSectorSize * kSectorSize;
    record.pid = pid;
    record.device = kLocalMajor << kMinorBits | request.device;
    const auto push = [&](std::uint32_t action, Time time) {
      record.action = action | BLK_TC_ACT(block_categories(request));
      record.time = std::max(time, Time()).time_since_epoch().count();
      waiting_.push({record, added_++, role});
    };
    push(BLK_TA_QUEUE, request.time - request.queue_wait);
    push(BLK_TA_ISSUE, request.time);
    if ((request.flags & trace::kUnfinished) == 0) {
      push(BLK_TA_COMPLETE, request.time + request.outcome.duration);
    }
  }

  void write_before(Time limit) {
    for (; !waiting_.empty() && Time(Duration(waiting_.top().record.time)) < limit;
         waiting_.pop()) {
      blk_io_trace record = waiting_.top().record;
      introduce(record, waiting_.top().role);
      record.sequence = ++sequence_;
      write(record);
    }
  }

 private:
  struct Waiting {
    blk_io_trace record;
    std::uint64_t order;
    std::string_view role;
    bool operator>(const Waiting& other) const {
      return std::tie(record.time, order) > std::tie(other.record.time, other.order);
    }
  };

  // Readers show a pid under the name that a notice gives it.
  void introduce(const blk_io_trace& record, std::string_view role) {
    if (std::exchange(introduced_[record.pid], role) == role) return;
    write({.magic = record.magic,
           .time = record.time,
           .action = BLK_TN_PROCESS,
           .pid = record.pid,
           .device = record.device,
           .pdu_len = kCommLength});
    std::string name(role.substr(0, kCommLength - 1));
    std::replace(name.begin(), name.end(), ' ', '_');
    name.resize(kCommLength);
    output_.write(name);
  }

  void write(const blk_io_trace& record) {
    output_.write({reinterpret_cast<const char*>(&record), sizeof record});
  }

  Output& output_;
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting_;
  std::unordered_map<std::uint32_t, std::string_view> introduced_;
  std::uint64_t added_ = 0;
  std::uint32_t sequence_ = 0;
};

}  // namespace

std::vector<std::string> export_blktrace(const std::filesystem::path& trace, Output& output) {
  if (output.is_terminal()) throw UsageError("blktrace is a binary format; give -o FILE");
  const Duration reach = longest_queue_wait(trace);
  NamedReader reader(trace);
  BlockRecords records(output);
  while (const trace::Event* event = reader.next()) {
    if (!passes_block_layer(event->op)) continue;
    records.add(*event, reader.process().pid, reader.role());
    records.write_before(event->time - reach);
  }
  records.write_before(Time::max());
  return reader.caveats();
}

}  // namespace orderfs::stats
