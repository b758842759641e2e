#include "trace/decoder.h"

#include <algorithm>

#include "trace/columns.h"
#include "trace/framing.h"
#include "trace/varint.h"

namespace orderfs::trace {
namespace {

// Reads the columns of one chunk, an event at a time.
class ColumnReader {
 public:
  ColumnReader(std::string_view bytes, Duration resolution, std::vector<Gauges>& gauges)
      : whole_(bytes), resolution_(ticks(resolution)), gauges_(gauges) {
    std::array<std::uint64_t, kColumnCount> sizes{};
    for (std::uint64_t& size : sizes) size = whole_.varint();
    for (std::size_t i = 0; i < kColumnCount; ++i) columns_[i] = Cursor(whole_.bytes(sizes[i]));
  }

  // False if the event is not one that a writer would have stored.
  bool get(Event& event) {
    const std::uint64_t presence = number(kPresenceColumn);
    const auto field = [&](Column column, Presence bit, auto& predicted) {
      if ((presence & bit) != 0) predicted = number(column);
      return predicted;
    };

    event.op = static_cast<Op>(columns_[kOpColumn].byte());
    predictor_.time += number(kTimeColumn);
    event.time = Time(from_ticks(predictor_.time));
    Predictor::ByOp& same_op = predictor_.of(event.op);
    event.process = field(kProcessColumn, kHasProcess, predictor_.process);
    event.file = field(kFileColumn, kHasFile, same_op.file);
    Predictor::ByStream& stream = predictor_.of(event.op, event.file);
    event.length = field(kLengthColumn, kHasLength, stream.length);
    set_attributes(event, field(kAttributesColumn, kHasAttributes, same_op.attributes));

    event.offset = stream.end;
    if ((presence & kHasOffsetInPages) != 0) {
      event.offset += unzigzag(number(kOffsetColumn)) << kPageShift;
    } else if ((presence & kHasOffsetInBytes) != 0) {
      event.offset += unzigzag(number(kOffsetColumn));
    }
    stream.end = event.offset + event.length;

    const std::uint64_t unit = is_request(event.op) ? 1 : resolution_;
    const std::uint64_t duration = number(kDurationColumn);
    event.outcome.duration = from_ticks(duration * unit);
    if ((presence & kHasLate) != 0) event.outcome.late = from_ticks(number(kLateColumn) * unit);
    if ((presence & kHasRequest) != 0) {
      event.parts = number(kPartsColumn);
      stream.displacement += unzigzag(number(kAddressColumn));
      event.address = event.offset + stream.displacement;
      event.queue_wait = from_ticks(number(kQueueWaitColumn));
      const std::uint64_t service = number(kServiceColumn);
      event.outcome.service = from_ticks(service == 0 ? duration : service - 1);
    }
    if ((presence & kHasText) != 0) event.text = columns_[kTextColumn].bytes(number(kTextColumn));
    if ((presence & kHasGauges) != 0) {
      for (std::uint64_t& gauge : predictor_.gauges) gauge += unzigzag(number(kGaugesColumn));
      event.gauges = &gauges_.emplace_back(gauges_of(predictor_.gauges));
    }
    return presence <= kEveryPresence && event.text.size() <= kMaxText && within_limits(event);
  }

  bool used_exactly() const {
    return whole_.used_exactly() && std::ranges::all_of(columns_, &Cursor::used_exactly);
  }

 private:
  std::uint64_t number(Column column) { return columns_[column].varint(); }

  Cursor whole_;
  std::array<Cursor, kColumnCount> columns_;
  std::uint64_t resolution_;
  std::vector<Gauges>& gauges_;
  Predictor predictor_;
};

}  // namespace

Decoder::Decoder(Duration resolution)
    : resolution_(resolution), zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!zstd_) throw std::bad_alloc();
  gauges_.reserve(Batch::kMaxEvents);  // events point into it
}

bool Decoder::events(std::string_view frame, std::size_t count, std::vector<Event>& out) {
  out.clear();
  gauges_.clear();
  if (count > Batch::kMaxEvents || !decompress(frame, event_bytes_)) return false;
  ColumnReader columns(event_bytes_, resolution_, gauges_);
  out.assign(count, Event());
  for (Event& event : out) {
    if (!columns.get(event)) return false;
  }
  return columns.used_exactly();
}

bool Decoder::deferred(std::string_view frame, std::uint64_t first_number,
                       std::vector<DeferredOutcome>& out) {
  out.clear();
  if (!decompress(frame, outcome_bytes_)) return false;
  Cursor in(outcome_bytes_);
  while (!in.at_end()) {
    const std::uint64_t distance = in.varint();
    const Outcome outcome{.duration = from_ticks(in.varint()),
                          .late = from_ticks(in.varint()),
                          .service = from_ticks(in.varint()),
                          .stage = static_cast<Stage>(in.byte()),
                          .error = in.byte()};
    if (distance > first_number || !within_limits(outcome) || out.size() == Batch::kMaxEvents) {
      return false;
    }
    out.push_back({first_number - distance, outcome});
  }
  return in.used_exactly();
}

bool Decoder::decompress(std::string_view frame, std::string& out) {
  // zstd's codes for "unknown" and "invalid" are the two largest numbers.
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargestFrame) return false;
  out.resize(size);
  return ZSTD_decompressDCtx(zstd_.get(), out.data(), size, frame.data(), frame.size()) == size;
}

}  // namespace orderfs::trace
