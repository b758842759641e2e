// Whatever a client does to its ring, the reader ends, gives only calls that a trace can hold, and
// accounts for every event that it passes. An honest client's events all arrive, in order.
#include <fuzzer/FuzzedDataProvider.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>

#include "fs/shortcut/ring_reader.h"
#include "trace/limits.h"

namespace {

using namespace orderfs;

constexpr Duration kZero{1'000'000};

void require(bool condition) {
  if (!condition) std::abort();
}

void check(const fs::RingCall& call) {
  require(trace::within_limits({.time = call.start,
                                .op = call.op,
                                .offset = call.range.offset,
                                .length = call.range.length,
                                .outcome = {.duration = call.duration}}));
  require(call.op >= trace::Op::read && call.op <= trace::Op::fdatasync);
  require(trace::is_sync(call.op) == (call.range.length == 0));
}

class Trial {
 public:
  Trial(const std::uint8_t* data, std::size_t size) : input_(data, size) {
    // The counts may be about to wrap.
    reader_.skip_to(events_ = input_.ConsumeIntegral<std::uint32_t>());
    reader_.take_lost();
    ring_->state = ORDERFS_STATE(events_, 0, ORDERFS_PHASE_IDLE);
  }

  void run() {
    for (int steps = 0; steps < 100 && input_.remaining_bytes() > 0; ++steps) {
      (this->*input_.PickValueInArray({&Trial::append, &Trial::append_anything, &Trial::scribble,
                                       &Trial::set_state, &Trial::drain, &Trial::catch_up}))();
    }
    drain();
  }

 private:
  void publish(orderfs_event event) {
    event.number = events_;
    ring_->events[events_++ % ORDERFS_RING_EVENTS] = event;
    ring_->state = ORDERFS_STATE(events_, events_, ORDERFS_PHASE_IDLE);
  }

  bool has_room() const {
    return static_cast<std::uint32_t>(events_ - ring_->taken) < ORDERFS_RING_EVENTS;
  }

  void append() {
    for (int count = 1 << input_.ConsumeIntegralInRange(0, 12); count > 0 && has_room(); --count) {
      expected_.push_back(events_);
      publish({.start = kZero.count() + 1,
               .offset = events_,
               .length = 1,
               .kind = ORDERFS_EVENT_WRITE});
    }
  }

  void append_anything() {
    orderfs_event event{};
    input_.ConsumeData(&event, sizeof event);
    publish(event);
    honest_ = false;
  }

  void scribble() {
    const std::size_t at = input_.ConsumeIntegralInRange<std::size_t>(0, sizeof *ring_ - 1);
    const std::size_t length =
        std::min<std::size_t>(input_.ConsumeIntegral<std::uint8_t>(), sizeof *ring_ - at);
    input_.ConsumeData(reinterpret_cast<char*>(ring_.get()) + at, length);
    honest_ = false;
  }

  void set_state() {
    ring_->state = ORDERFS_STATE(events_ + input_.ConsumeIntegral<std::int16_t>(), 0,
                                 input_.ConsumeIntegralInRange(0, 3));
    honest_ = false;
  }

  void drain() {
    const std::uint32_t first = reader_.taken();
    reader_.look();
    std::uint64_t accounted = 0;
    for (fs::RingCall call; reader_.next(call); reader_.take()) {
      check(call);
      require(++accounted <= ORDERFS_RING_EVENTS);
      if (honest_) {
        require(!expected_.empty() && call.range.offset == expected_.front());
        expected_.pop_front();
      } else if (input_.ConsumeBool()) {
        scribble();  // the client runs meanwhile
      }
    }
    const std::uint64_t lost = reader_.take_lost();
    require(accounted + lost >= reader_.taken() - first &&
            accounted + lost <= ORDERFS_RING_EVENTS + 1);
    require(!honest_ || (lost == 0 && expected_.empty()));
    if (const auto open = reader_.open_call()) {
      check(*open);
      reader_.spoil();
      reader_.overtake(*open);
    }
    reader_.make_room();
  }

  // However things stood, the ring works again afterwards.
  void catch_up() {
    drain();
    reader_.skip_to(events_);
    reader_.take_lost();
    require(has_room());
    ring_->state = ORDERFS_STATE(events_, 0, ORDERFS_PHASE_IDLE);
    expected_.clear();
    honest_ = true;
  }

  FuzzedDataProvider input_;
  std::unique_ptr<orderfs_ring> ring_ = std::make_unique<orderfs_ring>();
  fs::RingReader reader_{*ring_, kZero};
  std::uint32_t events_ = 0;
  std::deque<std::uint32_t> expected_;
  bool honest_ = true;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Trial(data, size).run();
  return 0;
}
