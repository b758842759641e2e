// Two positions move through the file, and neither moves back. One decodes events. The other runs
// ahead, reading only the small frames of deferred outcomes, as far as an unfinished event needs.
#include "trace/reader.h"

namespace orderfs::trace {
namespace {

// Bounds the look-ahead to about 80 MB. An event whose outcome lies beyond stays unfinished.
constexpr std::size_t kMostPendingOutcomes = 1 << 20;

}  // namespace

Reader::Reader(const std::filesystem::path& path)
    : source_(path),
      decoder_(source_.description().resolution),
      position_(source_.first_chunk()),
      ahead_(position_) {}

const Event* Reader::next() {
  while (index_ == events_.size()) {
    if (!read_chunk()) return nullptr;
  }
  return &events_[index_++];
}

void Reader::refresh() {
  source_.refresh();
  nothing_ahead_ = false;
}

bool Reader::read_chunk() {
  const std::optional<ChunkHead> head = ended_ ? std::nullopt : source_.chunk_at(position_);
  if (!head) return false;
  if (head->end) {
    ended_ = true;
    lost_ = std::max(lost_, head->number);
    return false;
  }
  // Outcomes are verified even when no event asks for them.
  if (ahead_ == position_) look_ahead();
  const Bytes frame = position_ + kChunkHeadSize + head->outcomes_size;
  std::vector<Event> events = std::exchange(events_, {});
  index_ = 0;
  if (!decoder_.events(source_.read(frame, head->events_size), head->events, events)) {
    throw source_.damage_at(position_);
  }
  pending_.erase(pending_.begin(), pending_.lower_bound(head->number));
  ahead_ = std::max(ahead_, position_ + head->chunk_size());
  std::uint64_t number = head->number;
  for (Event& event : events) {
    if (!follows(event)) throw source_.damage_at(position_);
    if ((event.flags & kUnfinished) != 0) find_outcome(event, number);
    ++number;
  }
  events_ = std::move(events);
  position_ += head->chunk_size();
  return true;
}

// The checks that span events.
bool Reader::follows(const Event& event) {
  if (event.time < std::exchange(latest_, event.time)) return false;
  if (event.op == Op::lost) return !__builtin_add_overflow(lost_, event.length, &lost_);
  return (event.op != Op::file && event.op != Op::process) || admit_name(event);
}

void Reader::find_outcome(Event& event, std::uint64_t number) {
  auto found = pending_.find(number);
  while (found == pending_.end() && look_ahead()) found = pending_.find(number);
  if (found == pending_.end()) return;
  event.outcome = found->second;
  event.flags &= ~kUnfinished;
  pending_.erase(found);
}

// Collects the outcomes of one more chunk.
bool Reader::look_ahead() {
  if (nothing_ahead_ || pending_.size() >= kMostPendingOutcomes) return false;
  const std::optional<ChunkHead> head = source_.chunk_at(ahead_);
  nothing_ahead_ = !head || head->end;
  if (nothing_ahead_) return false;
  if (head->outcomes_size != 0) {
    const std::string_view frame = source_.read(ahead_ + kChunkHeadSize, head->outcomes_size);
    if (!decoder_.deferred(frame, head->number, outcomes_)) throw source_.damage_at(ahead_);
    for (const auto& [number, outcome] : outcomes_) pending_.emplace(number, outcome);
  }
  ahead_ += head->chunk_size();
  return true;
}

// Keeps the sum of the current names' lengths, which consumers hold in memory.
bool Reader::admit_name(const Event& definition) {
  const bool is_file = definition.op == Op::file;
  std::vector<std::uint32_t>& lengths = is_file ? path_lengths_ : title_lengths_;
  const std::uint32_t id = is_file ? definition.file : definition.process;
  if (id >= lengths.size()) lengths.resize(id + 1);
  name_bytes_ -= std::exchange(lengths[id], definition.text.size());
  name_bytes_ += definition.text.size();
  return name_bytes_ <= kMaxNameBytes;
}

}  // namespace orderfs::trace
