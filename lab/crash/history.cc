#include "lab/crash/history.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <cstring>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/fd.h"

namespace orderfs::lab::crash {
namespace {

// Numbers and hashes are what sets apart the files that one piece of code has made.
std::string without_numbers(std::string_view path) {
  std::string shape;
  while (!path.empty()) {
    const std::string_view word = path.substr(0, path.find_first_of("/.-_ "));
    const bool hexadecimal = word.find_first_not_of("0123456789abcdefABCDEF") == word.npos &&
                             (word.size() == 2 || word.size() >= 8);
    for (const char c : path.substr(0, word.size() + 1)) {
      const bool number = hexadecimal ? std::isxdigit(c) != 0 : c >= '0' && c <= '9';
      if (!number || !shape.ends_with('#')) shape += number ? '#' : c;
    }
    path.remove_prefix(std::min(path.size(), word.size() + 1));
  }
  return shape;
}

// Turns records, which speak of the host's inodes and of names, into steps on nodes.
struct Loader {
  void read(std::string_view rest) {
    const auto next = [&](Bytes length) {
      if (length > rest.size()) refuse_gaps("its log ends early; is the disk of --work-dir full?");
      return std::exchange(rest, rest.substr(length)).substr(0, length);
    };
    for (trace::Change change; change.kind != Kind::end;) {
      std::memcpy(&change, next(sizeof change).data(), sizeof change);
      const std::string_view name = next(change.name_size);
      take(change, name, next(change.data_size));
    }
    if (!unfinished_line_.empty()) take_output("\n");
  }

  NodeId node_of(std::uint64_t inode) const {
    const auto known = nodes_.find(inode);
    if (known == nodes_.end()) refuse_gaps("a file was made behind the mount");
    return known->second;
  }

  NodeId take_from(Place place) {
    const auto entry = names_.extract(place);
    return entry ? entry.mapped() : kNone;
  }

  void give(Place place, NodeId node) {
    names_[place] = node;
    history_.nodes[node].names.emplace_back(history_.end(), place);
  }

  void add(const Step& step) {
    if (history_.end() == kMostSteps) throw Error("the recording has over {} steps", kMostSteps);
    history_.steps.push_back(step);
    if (history_.start == 0 || step.node == kNone || step.is_sync()) return;
    for (const NodeId node : {step.node, step.from.directory, step.to.directory}) {
      if (node != kNone) history_.nodes[node].modified = {};
    }
  }

  void take(const trace::Change& change, std::string_view name, std::string_view data) {
    if (change.kind == Kind::output) return take_output(data);
    if (change.kind == Kind::syncfs || change.kind == Kind::begin) add({Kind::syncfs});
    if (change.kind == Kind::begin) history_.start = history_.end();
    if (change.kind == Kind::create) {
      nodes_[change.inode] = history_.nodes.size();
      history_.nodes.push_back({change.attributes, data, change.modified});
    }
    if (!name.empty()) return take_name(change, {node_of(change.parent), name}, data);
    if (change.kind < Kind::attributes || change.kind >= Kind::syncfs) return;
    Range range{change.offset, change.length + data.size()};
    if (change.kind >= Kind::fsync) range = Range::of_hint(range.offset, range.length);
    add({change.kind,
         node_of(change.inode),
         kNone,
         {},
         {},
         range,
         data,
         change.attributes,
         change.mapped});
  }

  void take_name(const trace::Change& change, Place place, std::string_view new_name) {
    if (change.kind <= Kind::link) {
      give(place, node_of(change.inode));
      return add({.kind = change.kind, .node = node_of(change.inode), .to = place});
    }
    Step step{.kind = change.kind, .node = take_from(place), .from = place};
    if (step.node == kNone) refuse_gaps("a name was made behind the mount");
    if (step.kind != Kind::unlink) {
      step.other = take_from(step.to = {node_of(change.new_parent), new_name});
      give(step.to, step.node);
    }
    if (step.kind == Kind::exchange) give(place, step.other);
    add(step);
  }

  void take_output(std::string_view text) {
    for (const char c : text) {
      unfinished_line_ += c;
      if (c != '\n') continue;
      history_.line_steps.push_back(history_.end());
      history_.lines.push_back(std::exchange(unfinished_line_, {}));
      add({Kind::output});
    }
  }

  History& history_;
  std::map<std::uint64_t, NodeId> nodes_;
  std::map<Place, NodeId> names_;
  std::string unfinished_line_;
};

// A block on the disk is the cached block as it was at some moment, and a size on the disk is one
// that the file has had. So the writes to one block survive as a prefix, and so do the sizes.
struct Splitter {
  void take(const Step& step) {
    if (step.is_sync() || step.kind == Kind::output) return;
    File& file = files_[step.node];
    if (step.kind == Kind::write) return take_write(step, file);
    const Bytes size = step.range.offset;
    if (step.kind == Kind::allocate && size <= file.size) return;
    if (step.kind == Kind::truncate && size < file.size) {
      // The rest of the last block is zeroed in the cache, and may be written first.
      if (size < block_end(size)) add_bytes(file, {size, block_end(size) - size}, nullptr);
      file.blocks.erase(file.blocks.lower_bound(block_end(size)), file.blocks.end());
      file.old_size = std::min(file.old_size, size);
    }
    const UnitId unit = add({.range = step.range});
    if (step.kind <= Kind::attributes) return;
    // Bytes that are written there later go to new blocks, which the old layout does not reach.
    const Bytes from = block_end(std::min(size, file.size));
    file.remade.erase(file.remade.lower_bound(from), file.remade.end());
    file.resize = file.remade[from] = unit;
    if (step.kind != Kind::erase) file.size = size;
    if (moment_ < history_.start) file.old_size = size;  // the log leaves out its blocks of zeros
  }

  struct File {
    Bytes size = 0;
    Bytes old_size = 0;  // up to here it has blocks from before the program
    UnitId resize = kNone;
    UnitId growth = kNone;
    std::map<Bytes, UnitId> blocks;              // the last write to each, by its offset
    std::map<Bytes, UnitId> remade{{0, kNone}};  // the last change of layout from each offset on
  };

  static Bytes round_up(Bytes size, Bytes to) { return (size + to - 1) / to * to; }
  Bytes block_end(Bytes size) const { return round_up(size, history_.block); }

  UnitId add(Unit unit) {
    unit.step = moment_;
    unit.node = history_.steps[moment_].node;
    if (unit.data != nullptr) unit.hash = hash_of({unit.data, unit.range.length});
    const UnitId id = history_.units.size();
    history_.units.push_back(unit);
    if (!history_.steps[moment_].changes_name()) history_.nodes[unit.node].units.push_back(id);
    return id;
  }

  // Returns whether it is the first write into a hole.
  bool add_bytes(File& file, Range range, const char* data) {
    const Bytes block = range.offset - range.offset % history_.block;
    const auto [last, first_write] = file.blocks.try_emplace(block, kNone);
    const bool hole = last->second == kNone && block >= file.old_size;
    if (hole && (data == nullptr || is_zeros({data, range.length}))) return first_write;
    last->second = add({.part = Unit::Part::bytes,
                        .allocates = hole && first_write,
                        .earlier = last->second,
                        .resize = std::prev(file.remade.upper_bound(block))->second,
                        .range = range,
                        .data = data});
    return hole && first_write;
  }

  // A size that the file has reached already stands outside the order of sizes.
  void grow(File& file, Range range) {
    const bool is_new = range.end() > file.size;
    const UnitId unit =
        add({Unit::Part::growth, true, 0, 0, is_new ? file.growth : kNone, file.resize, range});
    if (is_new) std::tie(file.growth, file.size) = std::pair(unit, range.end());
  }

  void take_write(const Step& step, File& file) {
    if (moment_ < history_.start) {
      add({.part = Unit::Part::bytes, .range = step.range, .data = step.data.data()});
      return grow(file, {file.old_size = step.range.end(), 0});
    }
    // The writeback of any page may record its end as the size: the old last one, or one in a hole.
    const Bytes old_end = round_up(file.size, kPageSize);
    if (file.size < old_end && old_end <= step.range.offset) grow(file, {old_end, 0});
    for (Bytes at = step.range.offset, end = 0; at < step.range.end(); at = end) {
      end = std::min(block_end(at + 1), step.range.end());
      const bool fills = add_bytes(file, {at, end - at}, &step.data[at - step.range.offset]);
      if (end % kPageSize != 0 && end != step.range.end()) continue;
      const Bytes page = at - at % kPageSize;
      const Bytes reach = std::min(page + kPageSize, std::max(end, file.size));
      if (end > file.size || (fills && file.growth != kNone)) grow(file, {page, reach - page});
    }
  }

  History& history_;
  std::vector<File> files_{history_.nodes.size()};  // by node
  Moment moment_ = 0;
};

}  // namespace

void refuse_gaps(std::string_view cause) { throw Error("the recording has gaps: {}", cause); }

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::size_t History::lines_before(Moment cut) const {
  return std::ranges::lower_bound(line_steps, cut) - line_steps.begin();
}

std::string History::printed_before(Moment cut) const {
  return std::accumulate(lines.begin(), lines.begin() + lines_before(cut), std::string());
}

Place History::place_of(NodeId node, Moment cut) const {
  const auto& names = nodes[node].names;
  const auto later = std::ranges::lower_bound(names, cut, {}, &std::pair<Moment, Place>::first);
  return names.empty() ? Place() : (later == names.begin() ? later : later - 1)->second;
}

std::string History::path_of(NodeId node, Moment cut) const {
  return node == kTop ? "." : path_of(place_of(node, cut), cut);
}

std::string History::path_of(Place place, Moment cut) const {
  if (!place) return "(no name)";
  return (place.directory == kTop ? "" : path_of(place.directory, cut) + "/").append(place.name);
}

std::uint64_t History::likeness(Moment step) const {
  const NodeId node = steps[step].node;
  return hash_of({Bytes(steps[step].kind), node == kNone ? 0 : nodes[node].likeness});
}

History load_history(const std::filesystem::path& log, Bytes block) {
  const Fd file(::open(log.c_str(), O_RDONLY | O_CLOEXEC));
  const Bytes size = std::filesystem::file_size(log);
  void* const mapping = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (mapping == MAP_FAILED) throw Error("cannot read {}: {}", log.string(), errno_text(errno));
  History history{.block = block, .size = size};
  history.log.reset(static_cast<char*>(mapping), [=](char*) { ::munmap(mapping, size); });
  Loader{history}.read({history.log.get(), size});
  for (NodeId node = 0; node < history.nodes.size(); ++node) {
    history.nodes[node].likeness = hash_of(without_numbers(history.path_of(node, history.end())));
  }
  for (Splitter splitter{history}; splitter.moment_ < history.end(); ++splitter.moment_) {
    splitter.take(history.steps[splitter.moment_]);
  }
  return history;
}

}  // namespace orderfs::lab::crash
