#include "fs/lockstep/lockstep.h"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/error.h"

namespace orderfs::fs {
namespace {

constexpr int kEndOfReading = SIGUSR1;

ClockAttachment attach_to_clock(const std::string& id) {
  ClockAttachment page(baton_attach(id.c_str()));
  if (!page) throw Error("cannot join the virtual clock {}: {}", id, errno_text(errno));
  return page;
}

}  // namespace

Lockstep::Lockstep(const std::string& id, Callers& kernel)
    : page_(attach_to_clock(id)),
      slot_(baton_await_admission(page_.get())),
      answers_(*page_, kernel) {
  if (slot_ == CLOCK_HOST) throw Error("the virtual clock {} has ended", id);
  read_time();
}

void Lockstep::read_time() { now_ = Time(Duration(baton_now(page_.get()))); }

timespec Lockstep::date() const {
  const std::int64_t date = page_->epoch + now_.time_since_epoch().count();
  return {date / CLOCK_SECOND, date % CLOCK_SECOND};
}

// At once, since some handlers reply by themselves, before their step ends.
void Lockstep::wake_by(Time time) {
  alarm_ = std::min(alarm_, time);
  publish_deadline();
}

void Lockstep::publish_deadline() {
  const Time deadline = answers_.any_waiting() ? alarm_ : Time::max();
  CLOCK_STORE(page_->deadline[slot_], deadline.time_since_epoch().count());
}

void Lockstep::post(std::function<void()> job) {
  if (!serving_) return job();
  jobs_.push_back(std::move(job));
}

void Lockstep::interrupt() {
  interrupted_ = true;
  baton_fail(page_.get(), "the daemon was told to stop");
}

void Lockstep::run(fuse_session* session) {
  struct sigaction action {};
  action.sa_handler = [](int) {};  // and no SA_RESTART
  ::sigaction(kEndOfReading, &action, nullptr);
  session_ = session;
  serving_ = true;
  const std::jthread turns([this, reader = ::pthread_self()] { take_turns(reader); });
  read_requests();
  const Lock lock(mutex_);
  serving_ = false;
  baton_fail(page_.get(), "the mount has gone");
}

void Lockstep::read_requests() {
  std::vector<char> buffer(kRequestBuffer);
  for (bool ended = false; !ended && !stopping_;) {
    const RawRequest request = RawRequest::receive(session_, buffer, ended);
    if (request.bytes().empty()) continue;
    const Lock lock(mutex_);
    if (request.closes_handle() && answers_.waiting_on(request.handle())) {
      closings_.emplace_back(request.bytes().begin(), request.bytes().end());
      continue;
    }
    // When such a request comes is up to the host, so it must not move the model.
    if (!request.in_background()) read_time();
    __atomic_add_fetch(&page_->file_calls, 1, __ATOMIC_RELAXED);
    answers_.begin_step(request.handle());
    request.process(session_);
    finish_step();
  }
}

void Lockstep::take_turns(pthread_t reader) {
  ::pthread_setname_np(::pthread_self(), "orderfs-timer");
  baton_await(page_.get(), slot_);
  for (;; baton_yield(page_.get(), slot_, false)) {
    const Lock lock(mutex_);
    if (!serving_) return;
    read_time();
    if (interrupted_.exchange(false)) post(interrupt_handler_);
    finish_step();
    if (stopping_) ::pthread_kill(reader, kEndOfReading);
  }
}

void Lockstep::finish_step() {
  while (!jobs_.empty() || alarm_ <= now_) {
    if (jobs_.empty()) {
      alarm_ = Time::max();
      ring_();
    } else {
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      job();
    }
  }
  release_handles();
  publish_deadline();
  answers_.end_step();
}

void Lockstep::release_handles() {
  std::erase_if(closings_, [this](std::vector<char>& bytes) {
    const RawRequest request(bytes);
    if (answers_.waiting_on(request.handle())) return false;
    request.process(session_);
    return true;
  });
}

}  // namespace orderfs::fs
