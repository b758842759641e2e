// The cost of an operation at two sizes of the dirty set, as a ratio in one run.
#include <algorithm>

#include "scheduler/machine.h"
#include "scheduler/random.h"
#include "tests/validate/validate.h"

namespace orderfs::validate {
namespace {

// Random one-page writes to 16 files, of which about one page in eight is dirty. Each is followed
// through writeback, the queue and a disk, at the pace that keeps the dirty set at its size.
class SteadyLoad final : private scheduler::Listener {
 public:
  SteadyLoad(const std::string& policy, Bytes dirty_pages)
      : file_pages_(dirty_pages * 8 / kFiles),
        machine_(settings_from({"profile=hdd-15k", "policy=" + policy, "cache.expire=8760h",
                                "cache.throttle=hard", "cache.chunk=256kB",
                                fmt::format("cache.dirty_background={}kB", dirty_pages * 4),
                                fmt::format("cache.dirty_limit={}kB", dirty_pages * 4 + 1024)}),
                 *this) {
    for (FileId file = 1; file <= kFiles; ++file) {
      machine_.name_file(file, "file", file_pages_ * kPageSize);
    }
    while (machine_.gauges().dirty < dirty_pages * kPageSize) write();
    nanoseconds_a_write();
  }

  double nanoseconds_a_write() {
    constexpr int kWrites = 100'000;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kWrites; ++i) write();
    const Duration spent = std::chrono::steady_clock::now() - start;
    return static_cast<double>(spent.count()) / kWrites;
  }

 private:
  static constexpr FileId kFiles = 16;

  void write() {
    const auto file = static_cast<FileId>(1 + random_.below(kFiles));
    waiting_ = true;
    machine_.write({now_, 0, 1, file}, {random_.below(file_pages_) * kPageSize, kPageSize}, {});
    while (waiting_) machine_.advance(now_ = machine_.next_event().value_or(now_));
  }

  void on_done(scheduler::Ticket, Time, Stage) override { waiting_ = false; }
  void on_writeback(scheduler::SegmentId, FileId, Range) override {}
  void on_durable(FileId, std::span<const scheduler::SegmentId>, std::uint64_t) override {}
  void on_issue(const DeviceRequest&) override {}
  void on_complete(const DeviceRequest&, Time, Duration) override {}

  Bytes file_pages_;
  scheduler::Machine machine_;
  scheduler::Random random_{1};
  Time now_;
  bool waiting_ = false;
};

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace

bool scaling(const Arguments& /*none*/) {
  constexpr double kLimit = 2;
  fmt::print("| Policy | 100,000 dirty pages, ns | 1,000,000, ns | Ratio | Limit |\n");
  fmt::print("|---|--:|--:|--:|---|\n");
  bool passed = true;
  for (const char* policy : {"fifo", "noop", "elevator", "deadline", "cfq", "shuffle"}) {
    SteadyLoad small(policy, 100'000);
    SteadyLoad large(policy, 1'000'000);
    std::vector<double> small_times;
    std::vector<double> large_times;
    for (int round = 0; round < 5; ++round) {
      small_times.push_back(small.nanoseconds_a_write());
      large_times.push_back(large.nanoseconds_a_write());
    }
    const double ratio = median_of(large_times) / median_of(small_times);
    passed = passed && ratio <= kLimit;
    fmt::print("| `{}` | {:.0f} | {:.0f} | {:.2f} | {}{} |\n", policy, median_of(small_times),
               median_of(large_times), ratio, kLimit, ratio <= kLimit ? "" : " MISSED");
  }
  return passed;
}

}  // namespace orderfs::validate
