#include "scheduler/block/queue.h"

#include <algorithm>
#include <cassert>

namespace orderfs::scheduler {

Queue::Queue(const Config& config, RequestEvents& events) : events_(events) { configure(config); }

void Queue::configure(const Config& config) {
  if (policy_ && config == config_) return;
  config_ = config;
  policy_ = make_policy(config.policy, config.settings, config.seed);
  ++generation_;

  std::vector<Request*> waiting;
  for (Request& request : reads_.requests) waiting.push_back(&request);
  for (Request& request : writes_.requests) waiting.push_back(&request);
  std::sort(waiting.begin(), waiting.end(), [](auto* a, auto* b) { return a->age < b->age; });
  writes_of_.clear();
  for (Request* request : waiting) {
    policy_->add(*request);
    tally(*request, 1);
  }
}

bool Queue::merges(const Request& request) {
  return before(request) != nullptr || after(request) != nullptr;
}

void Queue::add(Request& request) {
  request.age = ++arrivals_;
  Request* whole = &request;
  if (Request* front = before(request)) {
    take_out(*front);
    join(*front, request);
    whole = front;
  }
  if (Request* back = after(*whole)) {
    take_out(*back);
    join(*whole, *back);
  }
  side(whole->kind).requests.insert(*whole);
  ++side(whole->kind).size;
  tally(*whole, 1);
  policy_->add(*whole);
  newest_ = whole;
}

Request* Queue::pick(Time now, bool device_has_room) {
  Request* request = device_has_room ? policy_->pick(now) : nullptr;
  wake_time_ = device_has_room ? policy_->wake_time() : kNever;
  if (request == nullptr) return nullptr;
  forget(*request);
  request->generation = generation_;
  if (request == newest_) newest_ = nullptr;
  return request;
}

void Queue::completed(const Request& request, Time now) {
  if (request.generation == generation_) policy_->completed(request, now);
}

bool Queue::has_room_for(Thread writer) const {
  if (writes_of_.empty()) return true;
  const auto writes = writes_of_.find(writer);
  return writes == writes_of_.end() || writes->second < config_.settings.process_size;
}

void Queue::tally(const Request& request, int change) {
  if (config_.settings.process_size == 0 || request.kind == RequestKind::read) return;
  std::uint32_t& writes = writes_of_[request.thread()];
  writes += change;
  if (writes == 0) writes_of_.erase(request.thread());
}

bool Queue::joinable(const Request& front, const Request& back) const {
  // Any other merge would change the order of arrival.
  if (config_.order == WriteOrder::by_arrival && &front != newest_) return false;
  return config_.merge && front.precedes(back) && !front.fua && !back.fua &&
         front.range.length + back.range.length <= config_.settings.max_request;
}

Request* Queue::before(const Request& request) {
  auto& waiting = side(request.kind).requests;
  const auto next = waiting.lower_bound(ByPlace()(request));
  if (next == waiting.begin()) return nullptr;
  Request& front = *std::prev(next);
  return joinable(front, request) ? &front : nullptr;
}

Request* Queue::after(const Request& request) {
  if (config_.order == WriteOrder::by_arrival) return nullptr;
  auto& waiting = side(request.kind).requests;
  const auto next = waiting.lower_bound({request.file, request.range.end()});
  return next != waiting.end() && joinable(request, *next) ? &*next : nullptr;
}

void Queue::forget(Request& request) {
  unlink(side(request.kind).requests, request);
  --side(request.kind).size;
  tally(request, -1);
}

void Queue::take_out(Request& request) {
  forget(request);
  policy_->remove(request);
}

void Queue::join(Request& front, Request& back) {
  assert(front.precedes(back));
  // The whole keeps the earlier deadline, and the more urgent class.
  if (back.age < front.age) {
    front.age = back.age;
    front.queued = back.queued;
    front.cause = back.cause;
  }
  if (back.synchronous && !front.synchronous) {
    front.synchronous = true;
    front.submitter = back.submitter;
  }
  if (!front.counted) front.counted = std::exchange(back.counted, false);
  front.range.length += back.range.length;
  front.parts += back.parts;
  front.origins.add(back.origins);
  front.segments.splice(front.segments.end(), back.segments);
  events_.recycle(back);
}

}  // namespace orderfs::scheduler
