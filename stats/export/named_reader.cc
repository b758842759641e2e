#include "stats/export/named_reader.h"

#include <fmt/core.h>

#include "stats/analysis/recorded_settings.h"

namespace orderfs::stats {

NamedReader::NamedReader(const Source& source)
    : reader_(source.trace), walk_(source.window), live_(source.live), catalog_(source.roles) {
  timed_window(source);  // fails before anything has been exported
}

const trace::Event* NamedReader::next() {
  while ((event_ = reader_.next()) != nullptr) {
    const bool inside = walk_.step(*event_) == WindowWalk::Place::inside;
    if (event_->op == trace::Op::set && what_if_.empty()) {
      what_if_ = what_if_in(event_->text);
      if (!what_if_.empty()) break;
    }
    if (event_->op == trace::Op::file || event_->op == trace::Op::process) {
      catalog_.add(*event_);
      if (event_->op == trace::Op::file) sizes_[event_->file] = event_->length;
    } else if (inside) {
      break;
    }
  }
  return event_;
}

std::string_view NamedReader::role() const {
  return event_->process == 0 ? "" : catalog_.role_name(process(), catalog_.file(event_->file));
}

std::vector<std::string> NamedReader::caveats() const {
  std::vector<std::string> lines;
  if (!what_if_.empty()) lines.push_back(what_if_warning(what_if_));
  if (!reader_.complete() && !live_) {
    lines.emplace_back("the trace is still being written or was cut short; read up to the cut");
  }
  if (reader_.lost_events() > 0) {
    lines.push_back(fmt::format("{} events were lost in recording", reader_.lost_events()));
  }
  return lines;
}

}  // namespace orderfs::stats
