// The content of a controller's write-back cache. Each entry is the destage request that will
// write it to the device.
//
// 1. Waiting entries never overlap: a write that overlaps some joins them into one.
// 2. An entry does not start while one that overlaps it is at the device.
// 3. The entries that hold kept writes are in `unlogged_`, an older version before a newer.
#pragma once

#include "scheduler/common/request.h"

namespace orderfs::scheduler {

class WriteCache {
 public:
  struct Habits {
    bool sorts = true;
    Bytes merge_up_to = 0;
    bool merges_newest_only = false;
  };

  explicit WriteCache(RequestEvents& events) : events_(events) {}

  // With `keep`, the write stays in its entry's `absorbed`, and takes space even once rewritten.
  void accept(Time now, Request& write, bool keep);
  // The next entry to send to the device, if one can go.
  Request* start_destage();
  // Makes the entry's kept writes durable, and frees its space.
  void finish_destage(Request& entry);

  struct Backlog {
    std::size_t entries = 0;
    Bytes bytes = 0;
  };
  // The kept writes, which are what a flush has to log.
  Backlog backlog() const;
  // Makes them durable. Their entries stay, and still have to be destaged.
  void log();

  bool overlaps(const Request& write) {
    return overlapping(waiting_, write) != nullptr || overlapping(destaging_, write) != nullptr;
  }
  bool contains(const Request& read);
  Bytes used() const { return used_; }
  std::size_t entries() const { return entries_; }
  // When the oldest waiting entry came.
  Time oldest() const;

  Habits habits;

 private:
  using Index = Tree<Request, ByPlace>;

  static Index::iterator first_touching(Index& index, const Request& request);
  static Request* overlapping(Index& index, const Request& request);
  bool may_join(const Request& entry, const Request& other) const;
  void join(Request& entry, Request& other);
  void take_out(Request& entry);
  void release_writes(Request& entry);

  RequestEvents& events_;
  Index waiting_;
  Tree<Request, ByAge> by_age_;
  Tree<Request, ByAddress> by_address_;
  Index destaging_;
  List<Request, Unlogged> unlogged_;
  Bytes used_ = 0;
  std::size_t entries_ = 0;
  std::uint64_t arrivals_ = 0;
  Bytes head_ = 0;
};

}  // namespace orderfs::scheduler
