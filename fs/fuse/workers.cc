#include "fs/fuse/workers.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "fs/fuse/libfuse.h"
#include "fs/store/page.h"

namespace orderfs::fs {
namespace {

using namespace std::chrono_literals;
using HostClock = std::chrono::steady_clock;

constexpr Duration kPollTime = 50us;
constexpr Duration kTick = 2ms;
constexpr unsigned kQuietTicks = 50;  // then the standby stops ticking
constexpr Duration kQuickJob = 20us;  // less than handing over costs
constexpr unsigned kLongestBackoff = 64;

unsigned usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool is_mapped_write(std::span<const char> request) {
  return part_at<fuse_in_header>(request, 0).opcode == FUSE_WRITE &&
         (part_at<fuse_write_in>(request, sizeof(fuse_in_header)).write_flags & FUSE_WRITE_CACHE) !=
             0;
}

// Polls after a request only while polling has been finding the next one; each miss doubles the
// number of waits that go straight to sleep.
class PollingBudget {
 public:
  bool allows() { return skip_ == 0 || --skip_ == 0; }
  void hit() { backoff_ = 0; }
  void miss() {
    backoff_ = std::min(2 * backoff_ + 1, kLongestBackoff);
    skip_ = backoff_;
  }

 private:
  unsigned backoff_ = 0;
  unsigned skip_ = 0;
};

}  // namespace

thread_local Workers::Worker* Workers::current_ = nullptr;

Workers::Workers()
    : wakeup_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      useful_readers_(std::clamp(usable_cores() / 2, 1U, kUsualThreads - 1)) {}

void Workers::run(fuse_session* session) {
  session_ = session;
  const int device = fuse_session_fd(session);
  ::fcntl(device, F_SETFL, ::fcntl(device, F_GETFL) | O_NONBLOCK);
  {
    const Lock lock(mutex_);
    for (unsigned i = 1; i < kUsualThreads; ++i) add_thread();
  }
  work(workers_[0]);

  const Lock lock(mutex_);
  for (std::thread& thread : std::exchange(threads_, {})) {
    const Unlock unlock(mutex_);
    thread.join();
  }
  finished_ = true;
  for (const auto& job : std::exchange(jobs_, {})) {
    const Unlock unlock(mutex_);
    job();
  }
}

// If the host has no thread to give, calls wait for one of ours.
void Workers::add_thread() {
  if (started_ == kMostThreads || stopping_ || !can_allocate(32 * kMiB)) return;
  try {
    threads_.emplace_back([this, &worker = workers_[started_]] { work(worker); });
    ++started_;
    ++starting_threads_;
  } catch (const std::system_error&) {
  }
}

void Workers::stop() {
  const Lock lock(mutex_);
  stopping_ = true;
  ::eventfd_write(wakeup_.get(), 1);
  idle_.notify_all();
  standby_.notify_all();
}

void Workers::interrupt() {
  interrupted_ = true;
  ::eventfd_write(wakeup_.get(), 1);
}

void Workers::wake_one() { (idle_threads_ > 0 ? idle_ : standby_).notify_one(); }

void Workers::post(std::function<void()> job) {
  const Lock lock(mutex_);
  if (finished_) {
    const Unlock unlock(mutex_);
    return job();
  }
  jobs_.push_back(std::move(job));
  // A worker takes its own job as soon as it is free, which saves the caller a wakeup.
  if (current_ != nullptr && (current_->reading || current_->in_job) && !current_->has_job) {
    current_->has_job = true;
  } else if (may_start_job()) {  // otherwise the next job to end starts it
    wake_one();
  }
}

bool Workers::can_take_job() const {
  return current_ != nullptr && current_->reading && !current_->has_job &&
         running_jobs_ + 2 < kUsualThreads;
}

bool Workers::has_next_job() const { return current_ != nullptr && current_->has_job; }

void Workers::step_aside() {
  if (current_ == nullptr) return;
  const Lock lock(mutex_);
  current_->in_job = false;  // nothing should wait for this thread any more
  if (std::exchange(current_->reading, false)) {
    --serving_;
    --readers_;
  }
  if (!std::exchange(current_->has_job, false) && readers_ > 0) return;
  if (idle_threads_ == 0 && starting_threads_ == 0 && !has_standby_) add_thread();
  wake_one();
}

void Workers::await_mapped_writes() {
  for (const Worker& other : std::span(workers_).first(started_)) {
    const std::uint64_t epoch = other.mapped_epoch;
    while (epoch % 2 == 1 && other.mapped_epoch == epoch) std::this_thread::yield();
  }
}

void Workers::work(Worker& self) {
  current_ = &self;
  const std::unique_ptr<char[]> buffer(new char[kRequestBuffer]);
  const Lock lock(mutex_);
  --starting_threads_;
  bool wanted_as_reader = false;
  while (!stopping_) {
    if (may_start_job()) {
      self.in_job = true;
      run_job();
      self.in_job = self.has_job = false;
    } else if (readers_ == 0 || wanted_as_reader) {
      wanted_as_reader = false;
      ++readers_;
      self.reading = true;
      if (!has_standby_) idle_.notify_one();
      {
        const Unlock unlock(mutex_);
        read_requests(self, {buffer.get(), kRequestBuffer});
      }
      if (std::exchange(self.reading, false)) --readers_;
      self.has_job = false;
    } else if (!has_standby_) {
      wanted_as_reader = stand_by();
    } else {
      ++idle_threads_;
      idle_.wait(mutex_);
      --idle_threads_;
    }
  }
  current_ = nullptr;
}

void Workers::run_job() {
  const std::function<void()> job = std::move(jobs_.front());
  jobs_.pop_front();
  ++running_jobs_;
  // After a misjudged quick job, the standby finds no reader at its next tick.
  const bool needs_reader = readers_ == 0 && (job_time_ > kQuickJob || !has_standby_);
  if (needs_reader || may_start_job() || !has_standby_) wake_one();
  Duration took{};
  {
    const Unlock unlock(mutex_);
    const HostClock::time_point began = HostClock::now();
    job();
    took = HostClock::now() - began;
  }
  --running_jobs_;
  job_time_ += (took - job_time_) / 8;
}

// Watches the readers until there is something to do. Returns whether they need help.
bool Workers::stand_by() {
  has_standby_ = true;
  bool help = false;
  for (unsigned quiet = 0; !help && !stopping_ && readers_ > 0 && !may_start_job();) {
    const std::uint64_t received = received_;
    const std::uint64_t empty_polls = empty_polls_;
    if (quiet >= kQuietTicks) {
      standby_asleep_ = true;
      if (received_ == received && serving_ == 0) standby_.wait(mutex_);
      standby_asleep_ = false;
      quiet = 0;
    } else if (!standby_.wait_until(mutex_, HostClock::now() + kTick)) {
      const bool moved = received_ != received;
      const bool stuck = !moved && serving_ >= readers_;
      const bool behind = moved && empty_polls_ == empty_polls && readers_ < useful_readers_;
      help = stuck || behind;
      quiet = moved ? 0 : quiet + 1;
    }
  }
  has_standby_ = false;
  return help;
}

// Returns when the thread has a job, has stepped aside, or is one reader too many.
void Workers::read_requests(Worker& self, std::span<char> buffer) {
  thread_local PollingBudget budget;
  while (!stopping_ && self.reading && !self.has_job) {
    if (interrupted_ && interrupted_.exchange(false)) {
      post(interrupt_handler_);
      continue;
    }
    if (serve_one(self, buffer)) continue;
    empty_polls_.fetch_add(1, std::memory_order_relaxed);
    if (readers_ > serving_ + 1) return;

    if (budget.allows()) {
      const HostClock::time_point limit = HostClock::now() + kPollTime;
      bool served = false;
      while (!served && HostClock::now() < limit) {
        ::sched_yield();  // a client that is ready to run on this core comes first
        served = serve_one(self, buffer);
      }
      if (served) {
        budget.hit();
        continue;
      }
      budget.miss();
    }
    sleep_until_request();
  }
}

void Workers::sleep_until_request() {
  pollfd sources[] = {{fuse_session_fd(session_), POLLIN, 0}, {wakeup_.get(), POLLIN, 0}};
  if (::poll(sources, 2, -1) <= 0 || sources[1].revents == 0) return;
  eventfd_t ignored = 0;
  ::eventfd_read(wakeup_.get(), &ignored);
  if (stopping_) ::eventfd_write(wakeup_.get(), 1);  // that one is meant for every reader
}

bool Workers::serve_one(Worker& self, std::span<char> buffer) {
  ++self.mapped_epoch;
  bool ended = false;
  const RawRequest request = RawRequest::receive(session_, buffer, ended);
  const bool mapped = is_mapped_write(request.bytes());
  if (!mapped) ++self.mapped_epoch;
  if (ended) stop();
  if (request.bytes().empty()) return false;
  ++serving_;
  ++received_;
  if (standby_asleep_) {
    const Lock lock(mutex_);
    standby_.notify_one();
  }
  request.process(session_);
  if (mapped) ++self.mapped_epoch;
  if (self.reading) --serving_;
  return true;
}

}  // namespace orderfs::fs
