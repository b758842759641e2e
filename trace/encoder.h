// Turns events into the bytes of a chunk. Not thread-safe.
#pragma once

#include <zstd.h>

#include <array>
#include <memory>
#include <span>
#include <string>

#include "trace/batch.h"
#include "trace/columns.h"

namespace orderfs::trace {

class Encoder {
 public:
  // A live trace keeps the durations of calls to this; finer digits are noise, and don't compress.
  static constexpr Duration kMeasuredResolution{100};

  explicit Encoder(bool exact);

  Duration resolution() const { return exact_ ? Duration(1) : kMeasuredResolution; }

  // A whole chunk with the batch's outcomes and its first `count` events. Valid until the next
  // call. Throws Error if zstd fails.
  std::string_view encode(const Batch& batch, std::size_t count);

 private:
  void put(const Event& event, Predictor& predictor);
  std::uint64_t stored(Duration duration, Op op) const;
  // Appends one frame to chunk_, and returns its size.
  std::uint32_t compress(std::span<const std::string_view> parts);

  bool exact_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd_;
  std::array<std::unique_ptr<char[]>, kColumnCount> columns_;
  std::array<char*, kColumnCount> ends_{};
  std::string chunk_;
};

}  // namespace orderfs::trace
