// A block on the disk is the cached block as it was at some moment, and a size on the disk is one
// that the file has had. So the writes to one block survive as a prefix, and so do the sizes.
#include <map>

#include "lab/crash/history.h"

namespace orderfs::lab::crash {
namespace {

struct Splitter {
  void take(Moment moment) {
    const Step& step = history_.steps[moment];
    if (step.is_sync() || step.kind == Kind::output) return;
    moment_ = moment;
    node_ = step.node;
    File& file = files_[node_];
    if (step.kind == Kind::write) return take_write(step, file);
    const Bytes size = step.range.offset;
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
    file.remade[from] = unit;
    file.resize = unit;
    if (step.kind != Kind::erase) file.size = size;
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
    unit.node = node_;
    if (unit.data != nullptr) unit.hash = hash_of({unit.data, unit.range.length});
    const UnitId id = history_.units.size();
    history_.units.push_back(unit);
    if (!history_.steps[moment_].changes_name()) history_.nodes[node_].units.push_back(id);
    return id;
  }

  void add_bytes(File& file, Range range, const char* data) {
    const Bytes block = range.offset - range.offset % history_.block;
    const auto [last, first_write] = file.blocks.try_emplace(block, kNone);
    const bool hole = last->second == kNone && block >= file.old_size;
    if (hole && (data == nullptr || is_zeros({data, range.length}))) return;
    last->second = add({.part = Unit::Part::bytes,
                        .allocates = hole && first_write,
                        .earlier = last->second,
                        .resize = std::prev(file.remade.upper_bound(block))->second,
                        .range = range,
                        .data = data});
  }

  void grow(File& file, Bytes size) {
    if (size <= file.size) return;
    file.growth = add({.part = Unit::Part::growth,
                       .allocates = true,
                       .earlier = file.growth,
                       .resize = file.resize,
                       .range = {file.size, size - file.size}});
    file.size = size;
  }

  void take_write(const Step& step, File& file) {
    if (moment_ < history_.start) {
      add({.part = Unit::Part::bytes, .range = step.range, .data = step.data.data()});
      return grow(file, file.old_size = step.range.end());
    }
    // The writeback of the old last page records a size too.
    if (const Bytes page_end = round_up(file.size, kPageSize); page_end <= step.range.offset) {
      grow(file, page_end);
    }
    for (Bytes at = step.range.offset, end = 0; at < step.range.end(); at = end) {
      end = std::min(block_end(at + 1), step.range.end());
      add_bytes(file, {at, end - at}, step.data.data() + (at - step.range.offset));
      if (end % kPageSize == 0 || end == step.range.end()) grow(file, end);
    }
  }

  History& history_;
  std::vector<File> files_{history_.nodes.size()};  // by node
  Moment moment_ = 0;
  NodeId node_ = kNone;
};

}  // namespace

void split_into_units(History& history) {
  Splitter splitter{history};
  for (Moment moment = 0; moment < history.end(); ++moment) splitter.take(moment);
}

}  // namespace orderfs::lab::crash
