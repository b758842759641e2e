#include "lab/replay/what_if.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "postgres/roles.h"

namespace orderfs::lab {
namespace {

constexpr Bytes kCombineLimit = 128 * kKiB;  // the default of PostgreSQL's io_combine_limit

}  // namespace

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
  if (event->op == trace::Op::process) {
    if (postgres::role_of(event->text) == postgres::Role::checkpointer) {
      checkpointers.insert(event->process);
    } else {
      checkpointers.erase(event->process);
    }
  } else if (event->op == trace::Op::file) {
    const postgres::PathInfo name = postgres::classify(event->text);
    if (name.kind == postgres::FileKind::relation) {
      relations[event->file] = {name, std::string(event->text), event->length};
    } else if (name.kind == postgres::FileKind::control) {
      control_file = event->file;
    }
  }
  return event;
}

bool RewrittenTrace::Cursor::is_checkpoint_io(const trace::Event& event, trace::Op op) const {
  return event.op == op && event.outcome.error == 0 && checkpointers.contains(event.process) &&
         relations.contains(event.file);
}

RewrittenTrace::RewrittenTrace(const std::filesystem::path& path, WhatIf what_if)
    : what_if_(what_if), main_(path) {
  if (what_if.any()) scout_.emplace(path);
}

const trace::Event* RewrittenTrace::next() {
  if (!scout_) return main_.reader.next();
  while (ready_.empty()) {
    const trace::Event* event = main_.next();
    if (event == nullptr) return nullptr;
    if (main_.is_checkpoint_io(*event, trace::Op::hint)) {
      rewrite_hint(*event);
      continue;
    }
    const bool write = main_.is_checkpoint_io(*event, trace::Op::write);
    if (!write && !main_.is_checkpoint_io(*event, trace::Op::fsync)) return event;
    // The recorded burst of hints was shorter than the new one. The rest have no recorded end.
    last_hint_.time = event->time;
    last_hint_.flags |= trace::kUnfinished;
    while (!hints_.empty()) issue_hint(last_hint_);
    if (write) {
      rewrite_write(*event);
    } else {
      ready_.push_back(*event);
    }
  }
  current_ = ready_.front();
  ready_.pop_front();
  return &current_;
}

// A write phase ends when the checkpointer first syncs a relation or, failing that, the control
// file.
void RewrittenTrace::plan_checkpoint() {
  std::unordered_set<FileId> shrunk;
  while (const trace::Event* event = scout_->next()) {
    if (scout_->is_checkpoint_io(*event, trace::Op::write)) {
      plan_.push_back({event->file, {event->offset, event->length}});
    } else if (plan_.empty()) {
      continue;
    } else if (event->op == trace::Op::truncate || event->op == trace::Op::remove) {
      shrunk.insert(event->file);
    } else if (scout_->is_checkpoint_io(*event, trace::Op::fsync) ||
               (event->op == trace::Op::write && event->file == scout_->control_file &&
                scout_->checkpointers.contains(event->process))) {
      break;
    }
  }
  ++checkpoints_;
  unhinted_.clear();
  if (what_if_.sorted) sort_plan(shrunk);
  if (what_if_.combined) combine_plan(shrunk);
}

// Writes to a file that was truncated or removed meanwhile stay where they were.
void RewrittenTrace::sort_plan(const std::unordered_set<FileId>& shrunk) {
  const auto movable = [&shrunk](const Pages& pages) { return !shrunk.contains(pages.file); };
  std::vector<Pages> sorted;
  std::copy_if(plan_.begin(), plan_.end(), std::back_inserter(sorted), movable);
  const auto key = [this](const Pages& pages) {
    const postgres::PathInfo& name = scout_->relations.at(pages.file).name;
    return std::tuple(name.relation.tablespace, name.relation.filenode, name.fork, name.segment,
                      pages.file, pages.range.offset, pages.range.length);
  };
  std::sort(sorted.begin(), sorted.end(),
            [&key](const Pages& a, const Pages& b) { return key(a) < key(b); });
  auto next = sorted.begin();
  for (Pages& pages : plan_) {
    if (movable(pages)) pages = *next++;
  }
}

void RewrittenTrace::combine_plan(const std::unordered_set<FileId>& shrunk) {
  for (std::size_t i = 1; i < plan_.size(); ++i) {
    Range& earlier = plan_[i - 1].range;
    Range& later = plan_[i].range;
    if (plan_[i - 1].file != plan_[i].file || earlier.end() != later.offset ||
        earlier.length + later.length > kCombineLimit || shrunk.contains(plan_[i].file)) {
      continue;
    }
    later = {earlier.offset, earlier.length + later.length};
    earlier = {};
  }
}

void RewrittenTrace::rewrite_write(trace::Event event) {
  if (plan_.empty()) plan_checkpoint();
  if (plan_.empty()) throw Error("the trace changed while it was being read");
  const Pages pages = plan_.front();
  plan_.pop_front();
  if (pages.range.length == 0) return;
  const auto [known, is_new] =
      main_.relations.try_emplace(pages.file, scout_->relations.at(pages.file));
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
  unhinted_.push_back(pages);
}

// As the server does: a burst of hints names the pages written since the last, sorted and merged.
void RewrittenTrace::rewrite_hint(const trace::Event& event) {
  std::sort(unhinted_.begin(), unhinted_.end(), [](const Pages& a, const Pages& b) {
    return std::tie(a.file, a.range.offset, a.range.length) <
           std::tie(b.file, b.range.offset, b.range.length);
  });
  for (const Pages& pages : unhinted_) {
    if (!hints_.empty() && hints_.back().file == pages.file &&
        hints_.back().range.end() == pages.range.offset) {
      hints_.back().range.length += pages.range.length;
    } else {
      hints_.push_back(pages);
    }
  }
  unhinted_.clear();
  last_hint_ = event;
  if (!hints_.empty()) issue_hint(event);
}

void RewrittenTrace::issue_hint(trace::Event event) {
  event.file = hints_.front().file;
  event.offset = hints_.front().range.offset;
  event.length = hints_.front().range.length;
  hints_.pop_front();
  ready_.push_back(event);
}

}  // namespace orderfs::lab
