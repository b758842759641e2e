// Turns the frames of a chunk back into events. It trusts no byte. Not thread-safe.
#pragma once

#include <zstd.h>

#include <memory>
#include <string>
#include <vector>

#include "trace/batch.h"

namespace orderfs::trace {

class Decoder {
 public:
  explicit Decoder(Duration resolution);

  // Each replaces what `out` held, and returns false for a damaged frame or an event outside
  // trace/limits.h. The events' texts and gauges last until the next call of events().
  bool events(std::string_view frame, std::size_t count, std::vector<Event>& out);
  bool deferred(std::string_view frame, std::uint64_t first_number,
                std::vector<DeferredOutcome>& out);

 private:
  bool decompress(std::string_view frame, std::string& out);

  Duration resolution_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_;
  std::string event_bytes_;
  std::string outcome_bytes_;
  std::vector<Gauges> gauges_;
};

}  // namespace orderfs::trace
