#include "fs/store/kernel_pages.h"

#include <algorithm>
#include <utility>

#include "scheduler/ranges.h"

namespace orderfs::fs {

KernelPages::Claim::Claim(KernelPages& pages, Range range) : pages_(&pages), range_(range) {
  const auto is_in_the_way = [&](Range other) {
    return scheduler::overlap(range, other).length > 0;
  };
  const Lock lock(pages.mutex_);
  while (std::ranges::any_of(pages.claims_, is_in_the_way)) pages.claim_ended_.wait(pages.mutex_);
  pages.claims_.push_back(range);
}

void KernelPages::Claim::end() {
  KernelPages* pages = std::exchange(pages_, nullptr);
  if (pages == nullptr) return;
  const Lock lock(pages->mutex_);
  std::erase(pages->claims_, range_);
  pages->claim_ended_.notify_all();
}

void KernelPages::Claim::note_cached() {
  const Lock lock(pages_->mutex_);
  pages_->any_cached_ = true;
  pages_->remove_stale(range_);
}

void KernelPages::Claim::note_bypassed() {
  const Lock lock(pages_->mutex_);
  if (!pages_->any_cached_) return;
  pages_->remove_stale(range_);
  auto& stale = pages_->stale_;
  const auto before = stale.extract(range_.offset);
  const Bytes start = before ? before.mapped() : range_.offset;
  const auto after = stale.upper_bound(range_.end());
  stale[after != stale.end() && after->second == range_.end() ? after->first : range_.end()] =
      start;
}

std::vector<Range> KernelPages::Claim::stale() const {
  const Lock lock(pages_->mutex_);
  std::vector<Range> found;
  for (auto one = pages_->stale_.upper_bound(range_.offset);
       one != pages_->stale_.end() && one->second < range_.end(); ++one) {
    found.push_back(scheduler::overlap(range_, scheduler::between(one->second, one->first)));
  }
  return found;
}

void KernelPages::remove_stale(Range range) {
  auto one = stale_.upper_bound(range.offset);
  while (one != stale_.end() && one->second < range.end()) {
    if (one->second < range.offset) stale_[range.offset] = one->second;
    one->second = range.end();
    if (one->first <= range.end()) one = stale_.erase(one);
  }
}

}  // namespace orderfs::fs
