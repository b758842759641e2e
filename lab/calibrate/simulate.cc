#include <deque>

#include "base/error.h"
#include "lab/calibrate/io_job.h"
#include "scheduler/machine.h"
#include "scheduler/random.h"

namespace orderfs::lab {
namespace {

// Each caller makes its next call the moment its last returns. Its ticket is its number.
class Simulation final : private scheduler::Listener {
 public:
  Simulation(const scheduler::Settings& settings, const IoJob& job)
      : job_(job), machine_(settings, *this), callers_(job.depth), cursors_(job.depth) {}

  double run() {
    for (std::uint32_t caller = 0; caller < job_.depth; ++caller) {
      machine_.name_file(file_of(caller), "file", job_.file_size);
      ready_.push_back(caller);
    }
    const Time end(job_.warm_up + job_.length);
    while (now_ <= end) {
      for (; !ready_.empty(); ready_.pop_front()) call(ready_.front());
      now_ = machine_.next_event().value_or(Time::max());
      if (now_ <= end) machine_.advance(now_);
    }
    return static_cast<double>(counted_) / to_seconds(job_.length);
  }

 private:
  struct Caller {
    std::uint32_t unsynced = 0;
    bool syncing = false;
  };

  FileId file_of(scheduler::Ticket caller) const { return job_.file_each ? caller + 1 : 1; }

  void call(scheduler::Ticket number) {
    const scheduler::Call call{now_, number, static_cast<ProcessId>(number + 1), file_of(number)};
    Caller& caller = callers_[number];
    caller.syncing = job_.sync_every != 0 && caller.unsynced == job_.sync_every;
    if (caller.syncing) {
      caller.unsynced = 0;
      return machine_.sync(call, true);
    }
    const Bytes blocks = job_.file_size / job_.block;
    const Bytes block =
        job_.sequential ? cursors_[call.file - 1]++ % blocks : random_.below(blocks);
    const Range range{block * job_.block, job_.block};
    if (random_.share() < job_.read_share) return machine_.read(call, range, job_.direct);
    ++caller.unsynced;
    machine_.write(call, range, {.direct = job_.direct});
  }

  void on_done(scheduler::Ticket ticket, Time when, Stage /*waited_for*/) override {
    if (!callers_[ticket].syncing && when > Time(job_.warm_up)) ++counted_;
    ready_.push_back(ticket);
  }
  void on_writeback(scheduler::SegmentId, FileId, Range) override {}
  void on_durable(FileId, std::span<const scheduler::SegmentId>, std::uint64_t) override {}
  void on_issue(const DeviceRequest&) override {}
  void on_complete(const DeviceRequest&, Time, Duration) override {}

  IoJob job_;
  scheduler::Machine machine_;
  std::vector<Caller> callers_;
  std::vector<Bytes> cursors_;
  std::deque<scheduler::Ticket> ready_;
  scheduler::Random random_{1};
  Time now_;
  std::uint64_t counted_ = 0;
};

}  // namespace

double simulate(const scheduler::Settings& settings, const IoJob& job) {
  // Calls that never wait would leave the virtual clock standing.
  const bool waits = job.direct || (job.sync_every != 0 && job.read_share < 1);
  if (settings.passthrough() || settings.device.real() || !waits) {
    throw Error("only a job that waits for a modelled device can be simulated");
  }
  return Simulation(settings, job).run();
}

}  // namespace orderfs::lab
