// The files' locks, for cache.sync_lock. Jobs get a lock in the order in which they asked.
#pragma once

#include <cassert>
#include <unordered_map>

#include "scheduler/common/job.h"

namespace orderfs::scheduler {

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

}  // namespace orderfs::scheduler
