#include "lab/crash/model.h"

#include <map>
#include <utility>

namespace orderfs::lab::crash {

// Goes through the history once.
struct Model::Builder {
  void run() {
    const Cures& cures = model_.cures_;
    for (UnitId unit = 0; now_ < history_.end(); ++now_) {
      const Step& step = history_.steps[now_];
      if (cures.before == now_) sync(cures.node, true, Range::from(0));
      for (; unit < history_.units.size() && history_.units[unit].step == now_; ++unit) take(unit);
      if (step.kind == Kind::syncfs) {
        while (all_synced_ < unit) commit(all_synced_++);
      } else if (step.is_sync()) {
        sync(step.node, step.kind == Kind::fsync, step.range);
      } else if (step.node != kNone && cures.after_each.contains(history_.likeness(now_))) {
        sync(step.node_to_sync(), true, Range::from(0));
      }
    }
  }

  struct Inode {
    UnitId creation = kNone;
    UnitId metadata = kNone;  // its last. Under posix, names are not its own
    UnitId journal = kNone;   // the last metadata of any inode, when this one last changed
    Moment changed = 0;
    Units unsynced;  // a file's bytes and sizes, or a directory's entries
  };

  void need(UnitId unit) {
    if (unit != kNone) model_.needs_.back().push_back(unit);
  }

  void touch(NodeId node) {
    inodes_[node].journal = last_metadata_;
    inodes_[node].changed = now_;
  }

  void take(UnitId id) {
    const Unit& unit = history_.units[id];
    const Step& step = history_.steps[now_];
    const bool metadata = unit.part == Unit::Part::metadata;
    model_.needs_.emplace_back();
    model_.durable_from_.push_back(kNone);
    need(unit.earlier);
    need(unit.resize);
    if (journal_ && (metadata || unit.allocates)) need(last_metadata_);
    if (metadata) last_metadata_ = id;
    if (step.changes_name()) take_name(id, step);
    if (step.kind > Kind::attributes) inodes_[unit.node].unsynced.push_back(id);
    for (const NodeId node : {step.node, step.other}) {
      if (node == kNone) continue;
      if (metadata && !(posix_ && step.changes_name())) {
        need(std::exchange(inodes_[node].metadata, id));
      }
      touch(node);
    }
  }

  void take_name(UnitId id, const Step& step) {
    if (step.kind == Kind::create) inodes_[step.node].creation = id;
    // A directory goes only when it is empty.
    const NodeId removed = step.kind == Kind::unlink ? step.node : step.other;
    if (step.kind != Kind::exchange && is_directory(removed)) {
      for (const UnitId entry : inodes_[removed].unsynced) need(entry);
    }
    // Out of order, moves of directories could make a loop.
    const bool moves = step.from && step.to && step.from.directory != step.to.directory;
    if (moves && (is_directory(step.node) || is_directory(step.other))) {
      need(std::exchange(last_move_, id));
    }
    for (const Place place : {step.from, step.to}) {
      if (!place) continue;
      need(std::exchange(last_at_.try_emplace(place, kNone).first->second, id));
      if (!posix_) need(inodes_[place.directory].creation);
      inodes_[place.directory].unsynced.push_back(id);
      touch(place.directory);
    }
  }

  void sync(NodeId node, bool with_metadata, Range range) {
    Inode& inode = inodes_[node];
    std::erase_if(inode.unsynced, [&](UnitId id) {
      const Unit& unit = history_.units[id];
      const bool outside = unit.range.offset >= range.end() ||
                           (unit.part == Unit::Part::bytes && unit.range.end() <= range.offset);
      if (unit.part != Unit::Part::metadata && outside) return false;
      commit(id);
      return true;
    });
    if (!posix_) commit(inode.creation);
    if (!with_metadata && !is_directory(node)) return;
    commit(inode.metadata);
    if (journal_) commit(inode.journal);
    // A parent that was renamed after the file's last change is in no commit that the file needs.
    for (Place place = history_.place_of(node, now_); place && !posix_;
         place = history_.place_of(place.directory, now_)) {
      const UnitId last = inodes_[place.directory].metadata;
      if (last != kNone && history_.units[last].step < inode.changed) commit(last);
    }
  }

  void commit(UnitId first) {
    for (Units todo{first}; !todo.empty();) {
      const UnitId unit = todo.back();
      todo.pop_back();
      if (unit == kNone || model_.durable_from_[unit] != kNone) continue;
      model_.durable_from_[unit] = now_ + 1;
      for (const UnitId needed : model_.needs_[unit]) todo.push_back(needed);
    }
  }

  bool is_directory(NodeId id) const { return id != kNone && history_.nodes[id].is_directory(); }

  Model& model_;
  const History& history_ = model_.history_;
  const bool journal_ = model_.filesystem_ == Filesystem::journal;
  const bool posix_ = model_.filesystem_ == Filesystem::posix;
  Moment now_ = 0;
  std::vector<Inode> inodes_{history_.nodes.size()};  // by node
  std::map<Place, UnitId> last_at_;
  UnitId last_metadata_ = kNone;
  UnitId last_move_ = kNone;
  UnitId all_synced_ = 0;
};

Model::Model(const History& history, Filesystem filesystem, const Cures& cures)
    : history_(history), filesystem_(filesystem), cures_(cures) {
  Builder{*this}.run();
}

Units Model::unsynced(Moment cut) const {
  Units units;
  for (UnitId unit = 0; unit < durable_from_.size() && history_.units[unit].step < cut; ++unit) {
    if (cut < durable_from_[unit]) units.push_back(unit);
  }
  return units;
}

State Model::losing(Moment cut, Units units) const {
  std::vector<bool> lost(durable_from_.size());
  for (const UnitId unit : units) lost[unit] = can_lose(unit, cut);
  units.clear();
  for (const UnitId unit : unsynced(cut)) {
    for (const UnitId needed : needs_[unit]) lost[unit] = lost[unit] || lost[needed];
    if (lost[unit]) units.push_back(unit);
  }
  return {cut, std::move(units)};
}

State Model::keeping(Moment cut, const Units& units) const {
  std::vector<bool> kept(durable_from_.size());
  for (const UnitId unit : units) kept[unit] = true;
  Units lost = unsynced(cut);
  for (auto unit = lost.rbegin(); unit != lost.rend(); ++unit) {
    for (const UnitId needed : needs_[*unit]) kept[needed] = kept[needed] || kept[*unit];
  }
  std::erase_if(lost, [&](UnitId unit) { return kept[unit]; });
  return {cut, std::move(lost)};
}

}  // namespace orderfs::lab::crash
