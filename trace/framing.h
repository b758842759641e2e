// The fixed parts of a trace file, each with its CRC-32 (docs/reference/trace-format.md):
//
//   magic, version │ tally │ description │ chunk │ chunk │ ... │ end chunk
//
// A chunk is a head and two zstd frames: outcomes that belong to earlier chunks, then events.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"
#include "trace/event.h"

namespace orderfs::trace {

inline constexpr std::string_view kMagic = "\x89ORDERFS";
inline constexpr std::uint32_t kFormatVersion = 1;

inline constexpr std::size_t kTallyOffset = 12;
inline constexpr std::size_t kTallySize = 20;
inline constexpr std::size_t kDescriptionOffset = kTallyOffset + kTallySize;
inline constexpr std::size_t kLargestDescription = 64 * kKiB;
inline constexpr std::size_t kChunkHeadSize = 32;
inline constexpr std::size_t kLargestFrame = 4 * kMiB;  // compressed or not

// It is rewritten in place, which needs no free space, so losses are recorded even on a full disk.
struct Tally {
  std::uint64_t lost = 0;
  Bytes closed_size = 0;  // the file's size when the writer closed it; 0 until then
};

struct Description {
  Header header;
  Duration resolution{1};  // of the durations and lateness of calls
};

struct ChunkHead {
  bool end = false;  // the writer closed the trace; no frames follow
  std::uint32_t events = 0;
  std::uint32_t outcomes_size = 0;
  std::uint32_t events_size = 0;
  std::uint64_t number = 0;  // of its first event; in an end chunk, how many events were lost

  Bytes chunk_size() const { return kChunkHeadSize + Bytes{outcomes_size} + events_size; }
};

// All that comes before the first chunk.
std::string encode_preamble(const Description& description);
std::string encode_tally(const Tally& tally);
std::string encode_chunk_head(const ChunkHead& head);

// Each gives nothing for damaged bytes.
std::optional<Tally> decode_tally(std::string_view bytes);
std::optional<ChunkHead> decode_chunk_head(std::string_view bytes);
// `bytes` starts with the description's size field, and ends with its checksum.
std::optional<Description> decode_description(std::string_view bytes);

}  // namespace orderfs::trace
