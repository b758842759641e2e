#include "trace/encoder.h"

#include "base/error.h"
#include "trace/framing.h"
#include "trace/varint.h"

namespace orderfs::trace {
namespace {

constexpr int kCompressionLevel = 1;
// A column this long ends its zstd block, and so gets an entropy table of its own.
constexpr std::size_t kColumnWorthABlock = 256;
// More than a batch can put in any column. Only the part in use is ever touched.
constexpr std::size_t kColumnCapacity = 512 * kKiB;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw Error("cannot compress: {}", ZSTD_getErrorName(result));
  return result;
}

std::string encode_deferred(const Batch& batch) {
  std::string bytes;
  for (const auto& [number, outcome] : batch.deferred) {
    append_varint(bytes, batch.first_number - number);
    append_varint(bytes, ticks(outcome.duration));
    append_varint(bytes, ticks(outcome.late));
    append_varint(bytes, ticks(outcome.service));
    bytes += static_cast<char>(outcome.stage);
    bytes += static_cast<char>(outcome.error);
  }
  return bytes;
}

}  // namespace

Encoder::Encoder(bool exact) : exact_(exact), zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!zstd_) throw std::bad_alloc();
  checked(ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, kCompressionLevel));
  checked(ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1));
  for (auto& column : columns_) column = std::make_unique_for_overwrite<char[]>(kColumnCapacity);
}

std::string_view Encoder::encode(const Batch& batch, std::size_t count) {
  for (std::size_t i = 0; i < kColumnCount; ++i) ends_[i] = columns_[i].get();
  Predictor predictor;
  for (const Event& event : std::span(batch.events).first(count)) put(event, predictor);

  std::string sizes;
  std::array<std::string_view, kColumnCount + 1> parts;
  for (std::size_t i = 0; i < kColumnCount; ++i) {
    parts[i + 1] = std::string_view(columns_[i].get(), ends_[i]);
    append_varint(sizes, parts[i + 1].size());
  }
  parts[0] = sizes;

  chunk_.assign(kChunkHeadSize, '\0');
  ChunkHead head{.events = static_cast<std::uint32_t>(count), .number = batch.first_number};
  if (!batch.deferred.empty()) {
    const std::string deferred = encode_deferred(batch);
    head.outcomes_size = compress(std::array{std::string_view(deferred)});
  }
  head.events_size = compress(parts);
  chunk_.replace(0, kChunkHeadSize, encode_chunk_head(head));
  return chunk_;
}

// Rounds down, so that a call never seems to outlast the start of the same thread's next one.
std::uint64_t Encoder::stored(Duration duration, Op op) const {
  return exact_ || is_request(op) ? ticks(duration) : ticks(duration) / ticks(kMeasuredResolution);
}

void Encoder::put(const Event& event, Predictor& predictor) {
  unsigned presence = 0;
  const auto number = [this](Column column, std::uint64_t value) {
    ends_[column] = put_varint(ends_[column], value);
  };
  const auto unless_predicted = [&](Column column, Presence bit, auto value, auto& predicted) {
    if (value == predicted) return;
    presence |= bit;
    number(column, value);
    predicted = value;
  };

  *ends_[kOpColumn]++ = static_cast<char>(event.op);
  const std::uint64_t time = ticks(event.time.time_since_epoch());
  number(kTimeColumn, time - std::exchange(predictor.time, time));
  Predictor::ByOp& same_op = predictor.of(event.op);
  Predictor::ByStream& stream = predictor.of(event.op, event.file);
  unless_predicted(kProcessColumn, kHasProcess, event.process, predictor.process);
  unless_predicted(kFileColumn, kHasFile, event.file, same_op.file);
  unless_predicted(kLengthColumn, kHasLength, event.length, stream.length);
  unless_predicted(kAttributesColumn, kHasAttributes, attributes_of(event), same_op.attributes);

  if (const Bytes jump = event.offset - stream.end; jump != 0) {
    const bool whole_pages = jump % (Bytes{1} << kPageShift) == 0;
    presence |= whole_pages ? kHasOffsetInPages : kHasOffsetInBytes;
    number(kOffsetColumn,
           zigzag(whole_pages ? static_cast<std::int64_t>(jump) >> kPageShift : jump));
  }
  stream.end = event.offset + event.length;

  const Outcome& outcome = event.outcome;
  const std::uint64_t duration = stored(outcome.duration, event.op);
  number(kDurationColumn, duration);
  if (const std::uint64_t late = stored(outcome.late, event.op); late != 0) {
    presence |= kHasLate;
    number(kLateColumn, late);
  }
  if ((event.parts | event.address | ticks(event.queue_wait) | ticks(outcome.service)) != 0) {
    presence |= kHasRequest;
    number(kPartsColumn, event.parts);
    const Bytes displacement = event.address - event.offset;
    number(kAddressColumn, zigzag(displacement - std::exchange(stream.displacement, displacement)));
    number(kQueueWaitColumn, ticks(event.queue_wait));
    // An idle device starts at once, so the service time is often the whole duration.
    const std::uint64_t service = ticks(outcome.service);
    number(kServiceColumn, service == duration ? 0 : service + 1);
  }
  if (!event.text.empty()) {
    presence |= kHasText;
    number(kTextColumn, event.text.size());
    ends_[kTextColumn] = std::copy(event.text.begin(), event.text.end(), ends_[kTextColumn]);
  }
  if (event.gauges != nullptr) {
    presence |= kHasGauges;
    const Predictor::GaugeFields fields = fields_of(*event.gauges);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      number(kGaugesColumn, zigzag(fields[i] - predictor.gauges[i]));
    }
    predictor.gauges = fields;
  }
  number(kPresenceColumn, presence);
}

std::uint32_t Encoder::compress(std::span<const std::string_view> parts) {
  std::size_t size = 0;
  std::size_t bound = 0;
  for (const std::string_view part : parts) {
    size += part.size();
    bound += ZSTD_compressBound(part.size());
  }
  checked(ZSTD_CCtx_reset(zstd_.get(), ZSTD_reset_session_only));
  checked(ZSTD_CCtx_setPledgedSrcSize(zstd_.get(), size));

  const std::size_t start = chunk_.size();
  chunk_.resize(start + bound);
  ZSTD_outBuffer out{chunk_.data() + start, bound, 0};
  for (const std::string_view& part : parts) {
    const ZSTD_EndDirective then = &part == &parts.back()              ? ZSTD_e_end
                                   : part.size() >= kColumnWorthABlock ? ZSTD_e_flush
                                                                       : ZSTD_e_continue;
    ZSTD_inBuffer in{part.data(), part.size(), 0};
    const std::size_t unflushed = checked(ZSTD_compressStream2(zstd_.get(), &out, &in, then));
    if (in.pos != in.size || (then == ZSTD_e_end && unflushed != 0)) {
      throw Error("cannot compress: the output passed zstd's bound");
    }
  }
  chunk_.resize(start + out.pos);
  return out.pos;
}

}  // namespace orderfs::trace
