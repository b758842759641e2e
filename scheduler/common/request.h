// What travels below the page cache. A segment is a piece of one file; a request is one or more
// neighbouring segments.
#pragma once

#include <utility>

#include "scheduler/common/job.h"
#include "scheduler/machine.h"
#include "scheduler/ranges.h"

namespace orderfs::scheduler {

struct File;

// Tags of list hooks.
struct InRequest;
struct Held;  // not yet durable
struct InStage;
struct Unlogged;

struct Segment : TreeHook<ByOffset>, ListHook<InRequest>, ListHook<Held>, ListHook<Pending> {
  SegmentId id = 0;
  File* file = nullptr;  // null for the journal and for flushes
  Range range;
  Job* owner = nullptr;  // the job that counts it among its outstanding segments
  JobList waiters;
  std::uint64_t covers = 0;  // a flush: how many completed writes it makes stable
  bool held = false;         // in its file's list of that name
  bool indexed = false;      // in its file's tree of reads or writes
  bool direct = false;
  bool issued = false;
  bool allocates = false;  // a write of blocks that the file did not have on the device

  void give_to(Job& job) {
    owner = &job;
    ++job.outstanding;
  }
};

struct ByAge {
  using type = std::uint64_t;
  type operator()(const auto& request) const { return request.age; }
};

struct ByAddress {
  using type = Bytes;
  type operator()(const auto& request) const { return request.address; }
};

struct ByPlace {
  using type = std::pair<FileId, Bytes>;
  type operator()(const auto& request) const { return {request.file, request.range.offset}; }
};

// Who submits a request: a process, the flusher (0) or the journal.
using Thread = std::int64_t;

// While it is queued, the policy owns the hooks by age and by address.
struct Request : DeviceRequest,
                 TreeHook<ByAge>,
                 TreeHook<ByAddress>,
                 TreeHook<ByPlace>,
                 ListHook<InStage>,
                 ListHook<Pending>,
                 ListHook<Unlogged> {
  List<Segment, InRequest> segments;  // by offset
  List<Request, InStage> absorbed;    // a destage: the writes that it makes durable, oldest first
  Majority origins;
  std::uint64_t age = 0;  // order of arrival at the queue, or at the write cache
  ProcessId submitter = 0;
  bool synchronous = false;  // its submitter waits for it
  bool fua = false;          // it goes past a volatile cache
  bool counted = false;      // by writeback throttling

  std::size_t slot = 0;          // the policy's own
  std::uint32_t generation = 0;  // which of the queue's policies picked it
  Bytes charge = 0;              // a destage: the cache space that it frees
  Time due;                      // the stage that holds it is done with it then
  Duration service{};
  bool served = false;  // by the device, but perhaps not yet reported

  Thread thread() const { return cause == Cause::journal ? -1 : Thread{submitter}; }
  Bytes address_end() const { return address + range.length; }
  bool precedes(const Request& next) const {
    return kind == next.kind && file == next.file && range.end() == next.range.offset &&
           address_end() == next.address;
  }
};

// What a device's stages tell the page cache above them. None of these calls back into a stage.
class RequestEvents {
 public:
  virtual ~RequestEvents() = default;

  virtual Request& make_request() = 0;
  virtual void issued(Request& request) = 0;
  // False if it had nothing left to make durable.
  virtual bool durable(Request& request, bool on_real_device) = 0;
  virtual void completed(Request& request) = 0;
  // The last word on a request and its segments.
  virtual void recycle(Request& request) = 0;
};

}  // namespace orderfs::scheduler
