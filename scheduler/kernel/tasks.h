// The calls and journal commits in progress. Each is a task: a job that takes the steps of its Work
// in order, and then ends.
#pragma once

#include <cassert>
#include <unordered_map>
#include <variant>

#include "scheduler/common/job.h"
#include "scheduler/kernel/steps.h"

namespace orderfs::scheduler {

// The files' locks, for cache.sync_lock. Jobs get a lock in the order in which they asked.
class FileLocks {
 public:
  bool held(FileId file) const { return !waiters_.empty() && waiters_.contains(file); }

  // False if the job is parked. It has the lock when it runs again.
  bool take(FileId file, Job& job) {
    const auto [lock, was_free] = waiters_.try_emplace(file);
    if (!was_free) job.park(lock->second, Stage::journal);
    return was_free;
  }

  void give_up(FileId file, JobList& ready) {
    const auto lock = waiters_.find(file);
    assert(lock != waiters_.end());
    if (lock->second.empty()) {
      waiters_.erase(lock);
    } else {
      ready.push_back(pop_front(lock->second));
    }
  }

  void abandon() { waiters_.clear(); }

 private:
  std::unordered_map<FileId, JobList> waiters_;  // an entry for each lock that is held
};

class Tasks {
 public:
  Tasks(Shared& shared, MountTable& mounts, Writeback& writeback)
      : shared_(shared), mounts_(mounts), writeback_(writeback) {}

  // Runs the call as far as it gets. It fills in the work's process, file and age.
  void start_call(const Call& call, const Work& work);
  // Does nothing if a commit is running, or if there is nothing to commit.
  void start_commit(Filesystem& filesystem);
  bool locked(FileId file) const { return locks_.held(file); }
  // Answers every call now, and destroys every task.
  void abandon();

 private:
  struct Task final : Job, ListHook<Pending> {
    Task(Tasks& all, const Work& to_do) : Job(all.shared_.now), tasks(all), work(to_do) {
      work.age = all.shared_.sequence;
    }
    void run() override { tasks.run(*this); }
    // The state of the current step, which is made from the arguments when the step begins.
    template <typename State, typename... Arguments>
    State& step(Arguments&&... arguments) {
      if (State* begun = std::get_if<State>(&state)) return *begun;
      return state.emplace<State>(std::forward<Arguments>(arguments)...);
    }

    Tasks& tasks;
    Work work;  // its steps are those that are left
    Ticket ticket = 0;
    bool has_lock = false;              // or waits for it
    Journal* commits = nullptr;         // null for a call
    std::uint64_t writes_to_flush = 0;  // a value of Requests::writes_completed()
    std::variant<std::monostate, AwaitSegments, QueueDirtyPages, AwaitCommit, Throttle::Pause>
        state;
  };

  void run(Task& task);
  bool take_step(Task& task, Step step);
  bool write_back(Task& task);
  bool await_segments(Task& task, RequestKind kind);
  bool queue_reads(Task& task, Range pages, Cause cause);
  bool await_commit(Task& task);
  bool throttle(Task& task);
  void unlock(Task& task);
  void finish(Task& task);
  std::span<Filesystem> filesystems_of(const Work& work);

  Shared& shared_;
  MountTable& mounts_;
  Writeback& writeback_;
  FileLocks locks_;
  Pool<Task> pool_;
  List<Task, Pending> calls_;
};

}  // namespace orderfs::scheduler
