// Callers fill the open batch under one short lock. A full batch, or one that has waited a second,
// is sealed and goes to the thread, which is woken once a batch and never for an event.
#include "trace/writer.h"

#include <pthread.h>

#include <csignal>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "trace/sink.h"

namespace orderfs::trace {
namespace {

// Ordinary events may fill this many batches, a quarter of a million events, while the disk is
// slow. A batch's memory is touched only when it is used, and the last one freed is used first.
constexpr std::size_t kOrdinaryBatches = 32;
constexpr std::size_t kEssentialBatches = 4;  // and these are kept for what must survive
constexpr std::size_t kLosslessBatches = 4;
constexpr auto kLongestWait = std::chrono::seconds(1);
constexpr Writer::Handle kLostHandle = std::numeric_limits<Writer::Handle>::max();

// A clock's jitter can make a measured time slightly negative.
Duration tamed(Duration duration) { return std::clamp(duration, Duration::zero(), kMaxTime); }

Outcome tamed(const Outcome& outcome) {
  return {tamed(outcome.duration), tamed(outcome.late), tamed(outcome.service), outcome.stage,
          outcome.error};
}

// Signals belong to the program's own threads; and with SIGPIPE and SIGXFSZ blocked, a write that
// would raise them just fails.
template <typename Work>
std::thread start_without_signals(Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread(std::move(work));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_setname_np(thread.native_handle(), "orderfs-trace");
  return thread;
}

}  // namespace

class Writer::Impl {
 public:
  Impl(Fd fd, const Header& header, Options options)
      : lossless_(options.lossless),
        sink_(std::move(fd), header, options.size_limit, options.lossless),
        batches_(lossless_ ? kLosslessBatches : kOrdinaryBatches + kEssentialBatches),
        open_(&batches_.front()),
        file_size_(sink_.size()) {
    sealed_.reserve(batches_.size());
    free_.reserve(batches_.size());
    for (std::size_t i = 1; i < batches_.size(); ++i) free_.push_back(&batches_[i]);
    thread_ = start_without_signals([this] { run(); });
  }

  Handle add(const Event& event, bool unfinished) {
    const Lock lock(mutex_);
    ++offered_;
    if (closing_) return lose("events came after the trace was closed");
    if (!make_room(is_essential(event.op))) return lose("the trace's disk was too slow");
    note_gap();
    Event& copy = open_->add(event);
    copy.time = std::max(event.time, latest_);
    copy.queue_wait = tamed(event.queue_wait);
    copy.outcome = tamed(event.outcome);
    if (unfinished) copy.flags |= kUnfinished;
    if (!within_limits(copy)) {
      open_->events.pop_back();
      return lose("events were past the limits of the trace format");
    }
    latest_ = copy.time;
    start_timer();
    return open_->first_number + open_->events.size() - 1;
  }

  void finish(Handle handle, const Outcome& outcome) {
    const Lock lock(mutex_);
    if (closing_ || handle >= open_->first_number + open_->events.size()) return;
    if (handle >= open_->first_number) {
      Event& event = open_->events[handle - open_->first_number];
      event.outcome = tamed(outcome);
      event.flags &= ~kUnfinished;
    } else if (make_room(true)) {
      open_->deferred.push_back({handle, tamed(outcome)});
      start_timer();
    }
  }

  void count_lost(std::uint64_t events, const char* reason) {
    const Lock lock(mutex_);
    offered_ += events;
    lose(reason, events);
  }

  void flush() {
    const Lock lock(mutex_);
    const std::uint64_t ticket = ++flushes_asked_;
    work_.notify_one();
    while (flushes_done_ < ticket && !closed_) progress_.wait(mutex_);
  }

  void close() {
    std::call_once(close_once_, [this] {
      {
        const Lock lock(mutex_);
        closing_ = true;
      }
      work_.notify_one();
      thread_.join();
    });
  }

  Totals totals() {
    const Lock lock(mutex_);
    const std::uint64_t lost = refused_ + dropped_;
    return {offered_ - lost, lost, file_size_, sink_problem_.empty() ? refusal_ : sink_problem_};
  }

 private:
  bool make_room(bool essential) REQUIRES(mutex_) {
    if (lossless_) {
      while (open_->full() && free_.empty()) progress_.wait(mutex_);
    } else if (!essential && free_.size() < kEssentialBatches + (open_->full() ? 1 : 0)) {
      return false;
    }
    if (!open_->full()) return true;
    if (free_.empty()) return false;
    seal();
    work_.notify_one();
    return true;
  }

  void seal() REQUIRES(mutex_) {
    Batch* next = free_.back();
    free_.pop_back();
    next->first_number = open_->first_number + open_->events.size();
    sealed_.push_back(std::exchange(open_, next));
  }

  Handle lose(const char* reason, std::uint64_t events = 1) REQUIRES(mutex_) {
    refused_ += events;
    gap_ += events;
    refusal_ = reason;
    start_timer();
    return kLostHandle;
  }

  void note_gap() REQUIRES(mutex_) {
    if (gap_ != 0) open_->add({.time = latest_, .op = Op::lost, .length = std::exchange(gap_, 0)});
  }

  // A lossless trace's chunks must not depend on the clock.
  void start_timer() REQUIRES(mutex_) {
    if (deadline_ || lossless_) return;
    deadline_ = std::chrono::steady_clock::now() + kLongestWait;
    work_.notify_one();
  }

  void run() {
    const Lock lock(mutex_);
    while (!closed_) {
      const bool due = deadline_ && std::chrono::steady_clock::now() >= *deadline_;
      if (due || closing_ || flushes_asked_ != flushes_done_) {
        write_everything();
      } else if (!sealed_.empty()) {
        write_oldest();
      } else if (deadline_) {
        work_.wait_until(mutex_, *deadline_);
      } else {
        work_.wait(mutex_);
      }
    }
  }

  void write_everything() REQUIRES(mutex_) {
    const std::uint64_t ticket = flushes_asked_;
    const bool last = closing_;
    deadline_.reset();
    while (free_.empty()) write_oldest();
    if (!open_->full()) note_gap();
    if (!open_->empty()) seal();
    // Batches that are sealed meanwhile wait for the next turn, or a flush might never end.
    for (std::size_t count = sealed_.size(); count > 0; --count) write_oldest();
    use_sink([&, refused = refused_] { last ? sink_.close(refused) : sink_.flush(refused); });
    flushes_done_ = ticket;
    closed_ = last;
    progress_.notify_all();
  }

  void write_oldest() REQUIRES(mutex_) {
    Batch* batch = sealed_.front();
    sealed_.erase(sealed_.begin());
    use_sink([&] { sink_.write(*batch); });
    batch->clear();
    free_.push_back(batch);
    progress_.notify_all();
  }

  template <typename Action>
  void use_sink(Action action) REQUIRES(mutex_) {
    {
      const Unlock unlock(mutex_);
      action();
    }
    file_size_ = sink_.size();
    dropped_ = sink_.lost();
    sink_problem_ = sink_.problem();
  }

  const bool lossless_;
  Sink sink_;  // the thread's alone

  Mutex mutex_;
  Condition work_;
  Condition progress_;
  std::vector<Batch> batches_ GUARDED_BY(mutex_);
  Batch* open_ GUARDED_BY(mutex_);
  std::vector<Batch*> sealed_ GUARDED_BY(mutex_);  // oldest first
  std::vector<Batch*> free_ GUARDED_BY(mutex_);
  std::optional<std::chrono::steady_clock::time_point> deadline_ GUARDED_BY(mutex_);
  Time latest_ GUARDED_BY(mutex_);

  std::uint64_t offered_ GUARDED_BY(mutex_) = 0;
  std::uint64_t refused_ GUARDED_BY(mutex_) = 0;  // never entered a batch
  std::uint64_t gap_ GUARDED_BY(mutex_) = 0;      // of those, not yet noted in the trace
  std::uint64_t dropped_ GUARDED_BY(mutex_) = 0;  // by the sink
  const char* refusal_ GUARDED_BY(mutex_) = "";
  std::string sink_problem_ GUARDED_BY(mutex_);
  Bytes file_size_ GUARDED_BY(mutex_);

  std::uint64_t flushes_asked_ GUARDED_BY(mutex_) = 0;
  std::uint64_t flushes_done_ GUARDED_BY(mutex_) = 0;
  bool closing_ GUARDED_BY(mutex_) = false;
  bool closed_ GUARDED_BY(mutex_) = false;
  std::once_flag close_once_;
  std::thread thread_;
};

Writer::Writer(Fd fd, const Header& header, Options options)
    : impl_(std::make_unique<Impl>(std::move(fd), header, options)) {}

Writer::~Writer() { impl_->close(); }

void Writer::append(const Event& event) { impl_->add(event, false); }
Writer::Handle Writer::begin(const Event& event) { return impl_->add(event, true); }
void Writer::finish(Handle handle, const Outcome& outcome) { impl_->finish(handle, outcome); }
void Writer::count_lost(std::uint64_t events, const char* reason) {
  impl_->count_lost(events, reason);
}
void Writer::flush() { impl_->flush(); }
void Writer::close() { impl_->close(); }
Writer::Totals Writer::totals() const { return impl_->totals(); }

}  // namespace orderfs::trace
