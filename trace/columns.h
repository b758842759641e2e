// What the encoder and the decoder of a chunk agree on: its columns, and how each field is
// predicted from earlier events of the same chunk. A field that equals its prediction is left out.
#pragma once

#include <array>

#include "trace/event.h"

namespace orderfs::trace {

enum Column : std::uint8_t {
  kOpColumn,
  kPresenceColumn,
  kTimeColumn,
  kProcessColumn,
  kFileColumn,
  kOffsetColumn,
  kLengthColumn,
  kAttributesColumn,
  kDurationColumn,
  kLateColumn,
  kPartsColumn,
  kAddressColumn,
  kQueueWaitColumn,
  kServiceColumn,
  kGaugesColumn,
  kTextColumn,
  kColumnCount,
};

// Which columns hold something for an event. The commonest fit the first byte of a varint.
enum Presence : std::uint16_t {
  kHasProcess = 1 << 0,
  kHasFile = 1 << 1,
  kHasOffsetInPages = 1 << 2,
  kHasLength = 1 << 3,
  kHasAttributes = 1 << 4,
  kHasLate = 1 << 5,
  kHasRequest = 1 << 6,  // parts, address, queue wait and service
  kHasOffsetInBytes = 1 << 7,
  kHasText = 1 << 8,
  kHasGauges = 1 << 9,
  kEveryPresence = (1 << 10) - 1,
};

inline constexpr int kPageShift = 12;

struct Predictor {
  // The previous event with the same op.
  struct ByOp {
    FileId file = 0;
    std::uint64_t attributes = 0;
  };
  // The previous event with the same op and file, as far as the hash tells them apart.
  struct ByStream {
    Bytes end = 0;
    Bytes length = 0;
    Bytes displacement = 0;  // address less offset: constant inside an extent
  };
  using GaugeFields = std::array<std::uint64_t, 7>;

  ByOp& of(Op op) { return by_op[static_cast<std::uint8_t>(op)]; }
  ByStream& of(Op op, FileId file) {
    return by_stream[(file * 37 + static_cast<std::uint8_t>(op)) % by_stream.size()];
  }

  std::uint64_t time = 0;
  ProcessId process = 0;
  GaugeFields gauges{};
  std::array<ByOp, 256> by_op{};
  std::array<ByStream, 1024> by_stream{};
};

// The one-byte fields, as one number.
constexpr std::uint64_t attributes_of(const Event& event) {
  return std::uint64_t{event.flags} | std::uint64_t{event.detail} << 8 |
         static_cast<std::uint64_t>(event.outcome.stage) << 16 | std::uint64_t{event.device} << 24 |
         std::uint64_t{event.outcome.error} << 32;
}

constexpr void set_attributes(Event& event, std::uint64_t attributes) {
  event.flags = static_cast<std::uint8_t>(attributes);
  event.detail = static_cast<std::uint8_t>(attributes >> 8);
  event.outcome.stage = static_cast<Stage>(static_cast<std::uint8_t>(attributes >> 16));
  event.device = static_cast<std::uint8_t>(attributes >> 24);
  event.outcome.error = static_cast<std::uint8_t>(attributes >> 32);
}

constexpr std::uint64_t ticks(Duration duration) {
  return static_cast<std::uint64_t>(duration.count());
}
constexpr Duration from_ticks(std::uint64_t count) {
  return Duration(static_cast<std::int64_t>(count));
}

constexpr Predictor::GaugeFields fields_of(const Gauges& gauges) {
  return {gauges.dirty,    gauges.writeback,   gauges.controller,        gauges.queued,
          gauges.absorbed, ticks(gauges.busy), ticks(gauges.others_busy)};
}

constexpr Gauges gauges_of(const Predictor::GaugeFields& fields) {
  return {.dirty = fields[0],
          .writeback = fields[1],
          .controller = fields[2],
          .queued = fields[3],
          .absorbed = fields[4],
          .busy = from_ticks(fields[5]),
          .others_busy = from_ticks(fields[6])};
}

}  // namespace orderfs::trace
