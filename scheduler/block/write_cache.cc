#include "scheduler/block/write_cache.h"

namespace orderfs::scheduler {

void WriteCache::accept(Time now, Request& write, bool keep) {
  Request& entry = events_.make_request();
  static_cast<DeviceRequest&>(entry) = write;
  entry.kind = RequestKind::destage;
  entry.queued = now;
  entry.origins = write.origins;
  entry.age = ++arrivals_;

  auto other = first_touching(waiting_, entry);
  while (other != waiting_.end() && other->file == entry.file &&
         other->range.offset <= write.range.end()) {
    Request& neighbour = *other++;
    if (may_join(entry, neighbour)) join(entry, neighbour);
  }
  if (keep) {
    entry.absorbed.push_back(write);
    unlogged_.push_back(entry);
  }
  entry.charge = keep ? entry.charge + write.range.length : entry.range.length;
  used_ += entry.charge;
  ++entries_;
  waiting_.insert(entry);
  by_age_.insert(entry);
  by_address_.insert(entry);
}

Request* WriteCache::start_destage() {
  if (waiting_.empty()) return nullptr;
  Request* next = &*by_age_.begin();
  if (habits.sorts) {
    const auto ahead = by_address_.lower_bound(head_);
    next = ahead == by_address_.end() ? &*by_address_.begin() : &*ahead;
  }
  if (overlapping(destaging_, *next) != nullptr) return nullptr;
  take_out(*next);
  destaging_.insert(*next);
  head_ = next->address_end();
  return next;
}

void WriteCache::finish_destage(Request& entry) {
  unlink(destaging_, entry);
  used_ -= entry.charge;
  --entries_;
  release_writes(entry);
}

WriteCache::Backlog WriteCache::backlog() const {
  Backlog backlog;
  for (const Request& entry : unlogged_) {
    Bytes written = 0;
    for (const Request& write : entry.absorbed) written += write.range.length;
    ++backlog.entries;
    backlog.bytes += std::min(written, entry.range.length);
  }
  return backlog;
}

void WriteCache::log() {
  while (!unlogged_.empty()) {
    Request& entry = unlogged_.front();
    release_writes(entry);
    used_ -= entry.charge - entry.range.length;
    entry.charge = entry.range.length;
  }
}

void WriteCache::release_writes(Request& entry) {
  if (!entry.absorbed.empty()) unlink(unlogged_, entry);
  while (!entry.absorbed.empty()) {
    Request& write = pop_front(entry.absorbed);
    events_.durable(write, false);
    events_.recycle(write);
  }
}

bool WriteCache::contains(const Request& read) {
  for (Index* index : {&waiting_, &destaging_}) {
    const Request* entry = overlapping(*index, read);
    if (entry != nullptr && overlap(entry->range, read.range) == read.range) return true;
  }
  return false;
}

Time WriteCache::oldest() const {
  if (by_age_.empty()) return kNever;
  return by_age_.begin()->queued;
}

// The first entry of the file that ends at or after the request's start, or else what follows.
WriteCache::Index::iterator WriteCache::first_touching(Index& index, const Request& request) {
  const auto next = index.lower_bound(ByPlace()(request));
  if (next == index.begin()) return next;
  const auto previous = std::prev(next);
  const bool touches =
      previous->file == request.file && previous->range.end() >= request.range.offset;
  return touches ? previous : next;
}

Request* WriteCache::overlapping(Index& index, const Request& request) {
  auto entry = first_touching(index, request);
  if (entry == index.end()) return nullptr;
  if (entry->file == request.file && entry->range.end() == request.range.offset) ++entry;
  const bool overlaps = entry != index.end() && entry->file == request.file &&
                        entry->range.offset < request.range.end();
  return overlaps ? &*entry : nullptr;
}

bool WriteCache::may_join(const Request& entry, const Request& other) const {
  if (overlap(entry.range, other.range).length > 0) return true;
  if (entry.range.length + other.range.length > habits.merge_up_to) return false;
  if (habits.merges_newest_only) return other.precedes(entry) && &other == &*by_age_.rbegin();
  return other.precedes(entry) || entry.precedes(other);
}

void WriteCache::join(Request& entry, Request& other) {
  take_out(other);
  used_ -= other.charge;
  --entries_;
  if (other.range.offset < entry.range.offset) entry.address = other.address;
  entry.range = between(std::min(entry.range.offset, other.range.offset),
                        std::max(entry.range.end(), other.range.end()));
  if (other.age < entry.age) {
    entry.age = other.age;
    entry.queued = other.queued;
  }
  entry.parts += other.parts;
  entry.charge += other.charge;
  entry.origins.add(other.origins);
  if (!other.absorbed.empty()) unlink(unlogged_, other);
  entry.absorbed.splice(entry.absorbed.end(), other.absorbed);
  events_.recycle(other);
}

void WriteCache::take_out(Request& entry) {
  unlink(waiting_, entry);
  unlink(by_age_, entry);
  unlink(by_address_, entry);
}

}  // namespace orderfs::scheduler
