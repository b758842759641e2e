// A listener that checks the invariants of machine.h against a plain model, in which each page
// holds the number of the last write to it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "scheduler/machine.h"
#include "scheduler/random.h"
#include "scheduler/ranges.h"

namespace orderfs::test {

class Auditor : public scheduler::Listener {
 public:
  using Page = std::pair<FileId, Bytes>;
  using Versions = std::map<Page, std::uint64_t>;

  // Tell it of each call before the machine, once the machine has been advanced to the call's time.
  void expect(scheduler::Ticket ticket, Bytes written = 0) { open_[ticket].written = written; }
  void wrote(FileId file, Range range) {
    ++version_;
    for (const Page& page : pages_of(file, scheduler::pages_touched(range))) {
      dirty_[page] = newest_[page] = version_;
    }
  }
  // File 0 is every file.
  void must_be_durable(scheduler::Ticket ticket, FileId file, Range range) {
    for (const auto& [page, version] : newest_) {
      if (inside(page, file, range) && durable_[page] < version)
        open_[ticket].needs[page] = version;
    }
  }
  void discarded(FileId file, Range range) {
    const auto gone = [&](const auto& entry) {
      return inside(entry.first, file, scheduler::pages_inside(range));
    };
    std::erase_if(dirty_, gone);
    std::erase_if(newest_, gone);
    for (auto& [ticket, call] : open_) std::erase_if(call.needs, gone);
  }

  void check_landed(FileId file) {
    for (const auto& [page, version] : newest_) {
      require(!inside(page, file, Range::from(0)) || durable_[page] == version, "all is durable");
    }
  }
  void check_books(const scheduler::Machine& machine) const {
    require(machine.gauges().dirty == dirty_.size() * kPageSize, "the dirty gauge is right");
    for (const auto id : machine.in_flight()) require(held_.contains(id), "in flight is held");
  }
  void check_at_rest(const scheduler::Machine& machine) {
    check_landed(0);
    require(open_.empty(), "every call returns");
    require(held_.empty() && dirty_.empty(), "nothing stays held");
    require(issued_.empty(), "every request completes");
    const Gauges gauges = machine.gauges();
    require(gauges.dirty + gauges.writeback + gauges.controller + gauges.queued == 0,
            "the gauges return to 0");
  }

  // What a daemon would have in memory, less the writes that have not returned.
  std::int64_t acknowledged_bytes() const {
    auto bytes = static_cast<std::int64_t>(dirty_.size() * kPageSize);
    for (const auto& [id, segment] : held_) bytes += segment.size() * kPageSize;
    for (const auto& [ticket, call] : open_) bytes -= call.written;
    return bytes;
  }
  std::size_t open_calls() const { return open_.size(); }

  static void require(bool holds, const char* what) {
    if (!holds) throw std::logic_error(fmt::format("broken: {}", what));
  }

  Time now;  // the latest that the machine has been told
  std::vector<std::uint64_t> real_requests;
  std::uint64_t digest = 0;  // of all that it has been told
  Bytes segment_bytes = 0;
  Bytes issued_bytes = 0;
  std::size_t delayed_calls = 0;

 private:
  // No setting comes near this. A size or a time that has wrapped around does.
  static constexpr Duration kLongestService = std::chrono::days(30);

  struct OpenCall {
    Versions needs;
    Bytes written = 0;
  };

  static std::vector<Page> pages_of(FileId file, Range range) {
    std::vector<Page> pages;
    for (Bytes at = range.offset; at < range.end(); at += kPageSize) pages.emplace_back(file, at);
    return pages;
  }
  static bool inside(const Page& page, FileId file, Range range) {
    return (file == 0 || page.first == file) && page.second >= range.offset &&
           page.second < range.end();
  }
  void note(std::uint64_t value) { digest = scheduler::Random(digest ^ value).next(); }
  void note(Time when) {
    require(when >= last_time_ && when <= now, "times never fall, nor run ahead");
    last_time_ = when;
    note(when.time_since_epoch().count());
  }

  void on_writeback(scheduler::SegmentId segment, FileId file, Range range) override {
    require(segment > std::exchange(last_segment_, segment), "segment ids rise");
    require(range.length > 0 && scheduler::pages_touched(range) == range, "segments are aligned");
    for (const Page& page : pages_of(file, range)) {
      require(dirty_.contains(page), "only dirty pages are written back");
      held_[segment].insert(dirty_.extract(page));
    }
    segment_bytes += range.length;
  }

  void on_durable(FileId file, std::span<const scheduler::SegmentId> segments,
                  std::uint64_t real_request) override {
    for (const scheduler::SegmentId segment : segments) {
      require(held_.contains(segment), "a segment becomes durable once");
      for (const auto& [page, version] : held_.at(segment)) {
        require(page.first == file, "a segment keeps its file");
        require(std::exchange(durable_[page], version) < version, "versions land oldest first");
      }
      held_.erase(segment);
      note(segment);
    }
    if (real_request != 0) real_requests.push_back(real_request);
  }

  void on_issue(const DeviceRequest& request) override {
    require(issued_.insert(request.id).second, "request ids differ");
    require(request.queued <= request.issued, "a request is queued before it is issued");
    if (request.kind == RequestKind::write && request.file != 0)
      issued_bytes += request.range.length;
    note(request.issued);
    note(request.address);
  }

  void on_complete(const DeviceRequest& request, Time when, Duration service) override {
    require(issued_.erase(request.id) == 1, "a request completes once");
    require(service >= Duration::zero(), "service takes time");
    require(when >= request.issued, "a request completes after it is issued");
    require(service <= kLongestService, "service takes no absurd time");
    note(when);
  }

  void on_done(scheduler::Ticket ticket, Time when, Stage waited_for) override {
    require(open_.contains(ticket), "a call returns once");
    for (const auto& [page, version] : open_.at(ticket).needs) {
      require(durable_[page] >= version, "no sync returns early");
    }
    open_.erase(ticket);
    if (waited_for != Stage::none) ++delayed_calls;
    note(when);
    note(ticket);
  }

  std::uint64_t version_ = 0;
  Versions newest_;
  Versions dirty_;
  Versions durable_;
  std::map<scheduler::SegmentId, Versions> held_;
  std::map<scheduler::Ticket, OpenCall> open_;
  std::set<std::uint64_t> issued_;
  scheduler::SegmentId last_segment_ = 0;
  Time last_time_;
};

}  // namespace orderfs::test
