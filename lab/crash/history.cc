#include "lab/crash/history.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <cstring>
#include <map>
#include <unordered_map>

#include "base/error.h"
#include "base/fd.h"

namespace orderfs::lab::crash {
namespace {

using trace::Change;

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
    for (Change change; change.kind != Kind::end;) {
      std::memcpy(&change, next(sizeof change).data(), sizeof change);
      const std::string_view name = next(change.name_size);
      take(change, name, next(change.data_size));
    }
    if (!unfinished_line_.empty()) take_output("\n");
  }

  struct Present {
    Attributes attributes;
    Bytes size = 0;
  };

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
    if (history_.steps.size() == kMostSteps) {
      throw Error("the recording has more than {} operations", kMostSteps);
    }
    history_.steps.push_back(step);
    if (history_.start == 0 || step.node == kNone || step.is_sync()) return;
    for (const NodeId node : {step.node, step.from.directory, step.to.directory}) {
      if (node != kNone) history_.nodes[node].modified = {};
    }
  }

  void take(const Change& change, std::string_view name, std::string_view data) {
    if (change.kind == Kind::output) return take_output(data);
    if (change.kind == Kind::syncfs || change.kind == Kind::begin) add({Kind::syncfs});
    if (change.kind == Kind::begin) history_.start = history_.end();
    if (change.kind == Kind::create) {
      nodes_[change.inode] = history_.nodes.size();
      history_.nodes.push_back({change.attributes, data, change.modified});
      present_.push_back({change.attributes});
    }
    if (!name.empty()) return take_name(change, {node_of(change.parent), name}, data);
    if (change.kind < Kind::attributes || change.kind >= Kind::syncfs) return;
    Step step{.kind = change.kind,
              .node = node_of(change.inode),
              .range = {change.offset, change.length + data.size()},
              .data = data,
              .attributes = change.attributes};
    if (step.is_sync()) step.range = Range::of_hint(change.offset, change.length);
    if (changes(step, present_[step.node])) add(step);
  }

  void take_name(const Change& change, Place place, std::string_view new_name) {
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

  // Brings `now` up to date, and returns false if the step does nothing.
  static bool changes(const Step& step, Present& now) {
    const Bytes end = step.range.end();
    const Attributes given = step.attributes;
    if (step.kind == Kind::attributes) return std::exchange(now.attributes, given) != given;
    if (step.kind == Kind::truncate) return std::exchange(now.size, end) != end;
    if (step.kind != Kind::write && step.kind != Kind::allocate) return true;
    return std::exchange(now.size, std::max(now.size, end)) < end || step.kind == Kind::write;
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
  std::unordered_map<std::uint64_t, NodeId> nodes_;
  std::map<Place, NodeId> names_;
  std::vector<Present> present_;  // by node
  std::string unfinished_line_;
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
  std::string text;
  for (std::size_t line = 0, count = lines_before(cut); line < count; ++line) text += lines[line];
  return text;
}

Place History::place_of(NodeId node, Moment cut) const {
  const auto& names = nodes[node].names;
  const auto later = std::ranges::lower_bound(names, cut, {}, &std::pair<Moment, Place>::first);
  if (names.empty()) return {};
  return (later == names.begin() ? later : later - 1)->second;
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
  return hash_of(
      {static_cast<std::uint64_t>(steps[step].kind), node == kNone ? 0 : nodes[node].likeness});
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
  split_into_units(history);
  return history;
}

}  // namespace orderfs::lab::crash
