#include "lab/replay/what_if.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"

namespace orderfs::lab {

WhatIf parse_what_if(std::string_view text) {
  if (text == "none") return {};
  if (text == "sorted") return {.sorted = true};
  if (text == "combined") return {.combined = true};
  if (text == "sorted+combined") return {.sorted = true, .combined = true};
  throw UsageError("unknown what-if '{}'; choose from none, sorted, combined, sorted+combined",
                   text);
}

const trace::Event* RewrittenTrace::Cursor::next() {
  const trace::Event* event = reader.next();
  if (event == nullptr) return nullptr;
  catalog.add(*event);
  const stats::Catalog::File& file = catalog.file(event->file);
  if (event->op == trace::Op::file && file.info.kind == postgres::FileKind::relation) {
    relations[event->file] = {file.info, file.path, event->length};
  }
  return event;
}

bool RewrittenTrace::Cursor::is_checkpoint_io(const trace::Event& event, trace::Op op) const {
  return event.op == op && event.outcome.error == 0 && relations.contains(event.file) &&
         catalog.process(event.process).role == postgres::Role::checkpointer;
}

const trace::Event* RewrittenTrace::next() {
  if (!what_if_.any()) return main_.reader.next();
  while (ready_.empty()) {
    const trace::Event* event = main_.next();
    if (event == nullptr) return nullptr;
    const bool hint = main_.is_checkpoint_io(*event, trace::Op::hint);
    const bool write = main_.is_checkpoint_io(*event, trace::Op::write);
    if (!hint && !write && !main_.is_checkpoint_io(*event, trace::Op::fsync)) return event;
    Checkpointer& own = checkpointers_.try_emplace(event->process, path_).first->second;
    if (hint) {
      rewrite_hint(own, *event);
      continue;
    }
    // The recorded burst of hints was shorter than the new one. The rest have no recorded end.
    own.last_hint.time = event->time;
    own.last_hint.flags |= trace::kUnfinished;
    while (!own.hints.empty()) issue_hint(own, own.last_hint);
    if (write) {
      rewrite_write(own, *event);
    } else {
      ready_.push_back(*event);
    }
  }
  current_ = ready_.front();
  ready_.pop_front();
  return &current_;
}

// A write phase ends when the checkpointer first syncs a relation or, failing that, begins its next
// checkpoint. Only in a trace that shows no beginnings does a write of the control file end it,
// because a standby makes those all through the phase.
void RewrittenTrace::plan_checkpoint(Checkpointer& own, ProcessId process) {
  using postgres::FileKind;
  std::unordered_set<FileId> shrunk;
  while (const trace::Event* event = own.scout.next()) {
    if (!own.plan.empty() && (event->op == trace::Op::truncate || event->op == trace::Op::remove)) {
      shrunk.insert(event->file);
    }
    if (event->process != process) continue;
    const FileKind kind = own.scout.catalog.file(event->file).info.kind;
    const bool begins = event->op == trace::Op::opendir && kind == FileKind::snapshots_directory;
    own.shows_beginnings = own.shows_beginnings || begins;
    const bool ends =
        begins || own.scout.is_checkpoint_io(*event, trace::Op::fsync) ||
        (event->op == trace::Op::write && kind == FileKind::control && !own.shows_beginnings);
    if (ends && !own.plan.empty()) break;
    if (own.scout.is_checkpoint_io(*event, trace::Op::write)) {
      own.plan.push_back({event->file, {event->offset, event->length}});
    }
  }
  changed_ = true;
  own.unhinted.clear();
  if (what_if_.sorted) sort_plan(own, shrunk);
  if (what_if_.combined) combine_plan(own, shrunk);
}

// Writes to a file that was truncated or removed meanwhile stay where they were.
void RewrittenTrace::sort_plan(Checkpointer& own, const std::unordered_set<FileId>& shrunk) {
  const auto movable = [&shrunk](const Pages& pages) { return !shrunk.contains(pages.file); };
  std::vector<Pages> sorted;
  std::copy_if(own.plan.begin(), own.plan.end(), std::back_inserter(sorted), movable);
  const auto key = [&own](const Pages& pages) {
    const postgres::PathInfo& name = own.scout.relations.at(pages.file).name;
    return std::tuple(name.relation.tablespace, name.relation.filenode, name.fork, name.segment,
                      pages.file, pages.range.offset, pages.range.length);
  };
  std::ranges::sort(sorted, {}, key);
  auto next = sorted.begin();
  for (Pages& pages : own.plan) {
    if (movable(pages)) pages = *next++;
  }
}

void RewrittenTrace::combine_plan(Checkpointer& own, const std::unordered_set<FileId>& shrunk) {
  constexpr Bytes kCombineLimit = 128 * kKiB;  // the default of PostgreSQL's io_combine_limit
  for (std::size_t i = 1; i < own.plan.size(); ++i) {
    Range& earlier = own.plan[i - 1].range;
    Range& later = own.plan[i].range;
    if (own.plan[i - 1].file != own.plan[i].file || earlier.end() != later.offset ||
        earlier.length + later.length > kCombineLimit || shrunk.contains(own.plan[i].file)) {
      continue;
    }
    later = {earlier.offset, earlier.length + later.length};
    earlier = {};
  }
}

void RewrittenTrace::rewrite_write(Checkpointer& own, trace::Event event) {
  if (own.plan.empty()) plan_checkpoint(own, event.process);
  if (own.plan.empty()) throw Error("the trace changed while it was being read");
  const Pages pages = own.plan.front();
  own.plan.pop_front();
  if (pages.range.length == 0) return;
  const auto [known, is_new] =
      main_.relations.try_emplace(pages.file, own.scout.relations.at(pages.file));
  if (is_new) {
    ready_.push_back({.time = event.time,
                      .op = trace::Op::file,
                      .file = pages.file,
                      .length = known->second.size,
                      .text = known->second.path});
  }
  event.file = pages.file;
  event.offset = pages.range.offset;
  event.length = pages.range.length;
  ready_.push_back(event);
  own.unhinted.push_back(pages);
}

// As the server does: a burst of hints names the pages written since the last, sorted and merged.
void RewrittenTrace::rewrite_hint(Checkpointer& own, const trace::Event& event) {
  std::ranges::sort(own.unhinted, {}, [](const Pages& pages) {
    return std::tuple(pages.file, pages.range.offset, pages.range.length);
  });
  for (const Pages& pages : own.unhinted) {
    if (!own.hints.empty() && own.hints.back().file == pages.file &&
        own.hints.back().range.end() == pages.range.offset) {
      own.hints.back().range.length += pages.range.length;
    } else {
      own.hints.push_back(pages);
    }
  }
  own.unhinted.clear();
  own.last_hint = event;
  if (!own.hints.empty()) issue_hint(own, event);
}

void RewrittenTrace::issue_hint(Checkpointer& own, trace::Event event) {
  event.file = own.hints.front().file;
  event.offset = own.hints.front().range.offset;
  event.length = own.hints.front().range.length;
  own.hints.pop_front();
  ready_.push_back(event);
}

}  // namespace orderfs::lab
