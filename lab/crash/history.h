// This room searches the states that a power cut could have left. It records a program once, and
// then works offline, with no scheduler. Its terms:
//
//   step    one call of the program's, or one line that it printed
//   cut     a moment between two steps, given as the number of steps before it
//   unit    what a cut keeps or loses whole: a change of a name, one block of a write, a new size
//   state   a cut, and the units before it that are lost
//
// In it these hold:
//
// 1. Every state that a checker sees is one that the Model allows (model.h).
// 2. The states and their order follow from the history and the verdicts, never from the timing or
//    from the number of cores.
// 3. A finding has failed twice, and its cure has been tried.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/io.h"
#include "trace/change_log.h"

namespace orderfs::lab::crash {

using Moment = std::uint32_t;
using NodeId = std::uint32_t;
using UnitId = std::uint32_t;
using Kind = trace::Change::Kind;
using trace::Attributes;
inline constexpr std::uint32_t kNone = UINT32_MAX;
inline constexpr NodeId kTop = 0;
inline constexpr std::size_t kMostSteps = 2'000'000;

struct Place {
  NodeId directory = kNone;
  std::string_view name;

  explicit operator bool() const { return directory != kNone; }
  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr)
};

// An inode.
struct Node {
  Attributes attributes;                        // at its creation
  std::string_view target;                      // of a symlink
  timespec modified{};                          // if the program never changed it
  std::vector<std::pair<Moment, Place>> names;  // each that it was given, and by which step
  std::vector<UnitId> units;                    // those that shape its content, size and mode
  std::uint64_t likeness = 0;                   // equal if their last paths differ only in numbers

  bool is_file() const { return S_ISREG(attributes.mode); }
  bool is_directory() const { return S_ISDIR(attributes.mode); }
};

struct Step {
  Kind kind = Kind::output;  // which is one line
  NodeId node = kNone;
  NodeId other = kNone;  // what a rename replaces or exchanges
  Place from;
  Place to;
  Range range;
  std::string_view data;
  Attributes attributes;
  bool mapped = false;

  bool changes_name() const { return kind <= Kind::exchange; }
  // Whose fsync makes it durable in every model.
  NodeId node_to_sync() const { return to ? to.directory : from ? from.directory : node; }
  bool is_sync() const { return kind >= Kind::fsync && kind <= Kind::syncfs; }
};

struct Unit {
  enum class Part : std::uint8_t {
    metadata,  // the whole of any step but a write
    bytes,     // `range`, which lies in one block. Without `data` it is zeros
    growth,    // the size reaches range.end()
  };

  Part part = Part::metadata;
  bool allocates = false;  // it is a growth, or the first write to a block
  Moment step = 0;
  NodeId node = kNone;
  UnitId earlier = kNone;  // in its block, or among the sizes; it cannot survive without that one,
  UnitId resize = kNone;   // nor without this change of the file's layout
  Range range;
  const char* data = nullptr;
  std::uint64_t hash = 0;  // of the data
};

// All that happened to a directory. The first steps make it as the program found it.
struct History {
  std::vector<Node> nodes;
  std::vector<Step> steps;
  std::vector<Unit> units;  // in the order of their steps
  Moment start = 0;         // the program's first step
  Bytes block = kPageSize;
  std::vector<Moment> line_steps;
  std::vector<std::string> lines;   // each with its newline
  std::shared_ptr<const char> log;  // what names and data point into
  Bytes size = 0;                   // of that, which no state exceeds

  Moment end() const { return steps.size(); }
  std::size_t lines_before(Moment cut) const;
  std::string printed_before(Moment cut) const;
  // The newest name that the node was given before the cut, even if it has lost it since.
  Place place_of(NodeId node, Moment cut) const;
  std::string path_of(NodeId node, Moment cut) const;
  std::string path_of(Place place, Moment cut) const;
  // Equal for steps of one kind on files that are alike.
  std::uint64_t likeness(Moment step) const;
};

// Writes tear at multiples of `block`. Throws Error if the log has gaps, or more than kMostSteps.
History load_history(const std::filesystem::path& log, Bytes block);
[[noreturn]] void refuse_gaps(std::string_view cause);

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed = 0);
inline std::uint64_t hash_of(std::initializer_list<std::uint64_t> numbers) {
  return hash_of({reinterpret_cast<const char*>(numbers.begin()), numbers.size() * 8});
}
inline bool is_zeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == bytes.npos; }

}  // namespace orderfs::lab::crash
