#include "scheduler/block/layout.h"

#include <bit>

#include "scheduler/random.h"
#include "scheduler/ranges.h"

namespace orderfs::scheduler {
namespace {

// Packed positions wrap here, which no sparse file can overflow.
constexpr Bytes kPackedSpace = 1024 * kTiB;

}  // namespace

void Extents::cover(Bytes size, Bytes most_ahead, Bytes& next_free) {
  if (size <= covered_) return;
  const Bytes growth = page_ceil(std::max(size - covered_, std::min(covered_, most_ahead)));
  const bool continues =
      !runs_.empty() && runs_.back().position + (covered_ - runs_.back().offset) == next_free;
  if (!continues) runs_.push_back({covered_, next_free});
  covered_ += growth;
  next_free = (next_free + growth) % kPackedSpace;
}

Range Extents::packed(Bytes offset) const {
  const auto next = std::ranges::upper_bound(runs_, offset, {}, &Run::offset);
  const Run& run = *std::prev(next);
  const Bytes position = (run.position + (offset - run.offset)) % kPackedSpace;
  const Bytes end = next == runs_.end() ? covered_ : next->offset;
  return {position, std::min(end - offset, kPackedSpace - position)};
}

Layout::Layout(const LayoutSettings& settings, Bytes capacity, std::uint64_t seed)
    : settings_(settings), seed_(Random(seed).next()) {
  const Bytes room = capacity - kJournalSize;
  const Bytes span = page_floor(settings.span == 0 ? room : std::min(settings.span, room));
  settings_.extent = std::min(page_ceil(settings.extent), std::max(span, kPageSize));
  slots_ = std::max<std::uint64_t>(1, span / settings_.extent);
}

Range Layout::place(Range packed) const {
  const Bytes extent = settings_.extent;
  const std::uint64_t slot = packed.offset / extent;
  const std::uint64_t position = position_of(slot);
  Bytes length = extent - packed.offset % extent;
  for (std::uint64_t i = 1; length < packed.length && position_of(slot + i) == position + i; ++i) {
    length += extent;
  }
  return {kJournalSize + position * extent + packed.offset % extent,
          std::min(length, packed.length)};
}

bool Layout::displaced(std::uint64_t slot) const {
  return Random(seed_ ^ slot).share() < settings_.fragmentation;
}

// A permutation of the numbers below the power of two that holds slots_.
std::uint64_t Layout::permuted(std::uint64_t slot) const {
  const int bits = static_cast<int>(std::bit_width(slots_));
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  Random keys(seed_);
  for (int round = 0; round < 4; ++round) {
    const std::uint64_t key = keys.next();
    slot = (slot * (key | 1) + (key >> 32)) & mask;
    slot ^= slot >> (bits / 2 + 1);
  }
  return slot;
}

std::uint64_t Layout::position_of(std::uint64_t slot) const {
  const std::uint64_t group = std::max<Bytes>(1, settings_.group / settings_.extent);
  const std::uint64_t in_group = slot % group;
  const auto spread =
      static_cast<std::uint64_t>(static_cast<double>(slot - in_group) * settings_.spread) +
      in_group;
  // Data that outgrows the span starts again, one group further on each lap.
  std::uint64_t position = (spread + spread / slots_ * group) % slots_;
  if (!displaced(position)) return position;
  // The displaced slots trade places among themselves, so none lands on another.
  do {
    position = permuted(position);
  } while (position >= slots_ || !displaced(position));
  return position;
}

}  // namespace orderfs::scheduler
