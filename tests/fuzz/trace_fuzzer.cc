// The trace reader and the statistics. Checksums stop almost any mutated file at its first chunk,
// so the input's first byte chooses how deep the rest goes in: as a whole file, as the content of
// a chunk's frames, or as the choices that make a server's events.
#include <fuzzer/FuzzedDataProvider.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/error.h"
#include "base/fd.h"
#include "stats/explain/explain.h"
#include "stats/json/json.h"
#include "stats/text/text.h"
#include "trace/encoder.h"
#include "trace/framing.h"

namespace {

using namespace orderfs;
using trace::Op;

std::string frame_of(const std::string& content) {
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), 1));
  return frame;
}

std::string chunks_around(FuzzedDataProvider& input) {
  std::string bytes;
  while (input.remaining_bytes() > 0) {
    trace::ChunkHead head{.events = input.ConsumeIntegral<std::uint8_t>(),
                          .number = input.ConsumeIntegral<std::uint8_t>()};
    const std::string outcomes = frame_of(input.ConsumeRandomLengthString());
    const std::string events = frame_of(input.ConsumeRandomLengthString());
    head.outcomes_size = outcomes.size();
    head.events_size = events.size();
    bytes.append(trace::encode_chunk_head(head)).append(outcomes).append(events);
  }
  return bytes;
}

// Small more often than not, and sometimes the largest allowed.
std::uint64_t amount(FuzzedDataProvider& input, std::uint64_t largest) {
  const std::uint64_t digits = input.ConsumeIntegral<std::uint8_t>();
  return std::min(largest, digits << input.ConsumeIntegralInRange(0, 55));
}

std::string text_for(Op op, FuzzedDataProvider& input) {
  if (op != Op::file && op != Op::process && op != Op::mark && op != Op::set) return "";
  const std::string start = input.PickValueInArray(
      {"", "base/5/1", "base/5/1_init", "pg_xact/0000", "global/pg_control", "pg_wal",
       "pg_wal/000000010000000000000001", "pg_logical/snapshots", "two/pg_logical/snapshots",
       "two/global/pg_control", "postgres: checkpointer", "postgres: a b [local]",
       "cause=time sorted=on buffers=1 written=1 synced=1",
       "policy=fifo\ndevice=real\nroute.a.paths=x\ndurability=backing-cache"});
  return start + input.ConsumeRandomLengthString(200);
}

// Always a sound trace.
std::string chunks_of_events(FuzzedDataProvider& input) {
  static trace::Encoder encoder(true);
  static trace::Batch batch;
  const auto span = [&] { return Duration(amount(input, trace::kMaxTime.count())); };
  const auto id = [&] { return input.ConsumeIntegralInRange<std::uint32_t>(0, 7); };
  batch.clear();
  Time now;
  while (input.remaining_bytes() > 0 && !batch.full()) {
    now = std::min(now + span(), Time(trace::kMaxTime));
    const auto op = static_cast<Op>(input.ConsumeIntegralInRange(0, static_cast<int>(Op::destage)));
    const std::string text = text_for(op, input);
    Gauges gauges;
    if (op == Op::sample)
      gauges = {.dirty = amount(input, ~0ULL), .absorbed = amount(input, ~0ULL)};
    const trace::Event event{
        .time = now,
        .op = op,
        .flags = input.ConsumeIntegral<std::uint8_t>(),
        .detail = static_cast<std::uint8_t>(id()),
        .device = static_cast<std::uint8_t>(id()),
        .process = id(),
        .file = id(),
        .parts = id(),
        .offset = amount(input, kEndOfFile - kGiB),
        .length = amount(input, kGiB),
        .address = amount(input, kEndOfFile - kGiB),
        .outcome = {span(), span(), span(), static_cast<Stage>(id() % 7), id() == 7},
        .text = text,
        .gauges = op == Op::sample ? &gauges : nullptr};
    batch.add(event);
  }
  return std::string(encoder.encode(batch, batch.events.size()));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  enum Depth : std::uint8_t { kFile, kFrames, kEvents };
  if (size == 0) return 0;
  const int depth = data[0] == std::uint8_t(trace::kMagic[0]) ? kFile : kFrames + data[0] % 2;
  FuzzedDataProvider input(data + 1, size - 1);
  const std::string bytes =
      depth == kFile ? std::string(data, data + size)
                     : trace::encode_preamble({}) +
                           (depth == kFrames ? chunks_around(input) : chunks_of_events(input));

  const Fd file(::memfd_create("trace", MFD_CLOEXEC));
  if (write_all(file.get(), bytes) != 0) std::abort();
  try {
    const auto [summary, explanation] =
        stats::explain_source({.trace = fmt::format("/proc/self/fd/{}", file.get())});
    stats::to_text(summary, explanation);
    stats::to_json(summary, explanation);
  } catch (const Error&) {
    if (depth == kEvents) throw;
  }
  return 0;
}
