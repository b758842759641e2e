#include "stats/analysis/window.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "stats/format/numbers.h"

namespace orderfs::stats {
namespace {

Error missing_mark(const std::string& text, const std::string& where, std::string_view option) {
  return Error(
      "the trace has no mark '{}'{}; orderfs stats without {} lists its marks, and a time needs "
      "a unit, as in 90s",
      printable(text), where, option);
}

}  // namespace

void WindowWalk::look_for_edges(const trace::Event& event) {
  const auto is_mark = [&event](const std::optional<std::string>& text) {
    return is_user_mark(event) && event.text == text;
  };
  bool closes = event.time >= window_.to || is_mark(window_.to_mark);
  if (place_ == Place::before) {
    latest_ = event.time;
    if (window_.from_mark ? !is_mark(window_.from_mark) : event.time < window_.from) return;
    place_ = Place::inside;
    begin_ = window_.from_mark ? event.time : window_.from;
    if (window_.from_mark) closes = event.time >= window_.to;  // one mark is not both edges
  }
  if (place_ == Place::inside && closes) {
    place_ = Place::after;
    end_ = std::clamp(window_.to, begin_, event.time);
  }
}

void WindowWalk::check_found() const {
  if (place_ == Place::before) {
    if (window_.from_mark) throw missing_mark(*window_.from_mark, "", "--from");
    throw Error("the trace ends at {}, before the span begins at {}", moment(latest_),
                moment(window_.from));
  }
  if (window_.to <= begin_) {
    throw Error("the span ends at {}, before it begins at {}", moment(window_.to), moment(begin_));
  }
  if (window_.to_mark && place_ == Place::inside) {
    const std::string start =
        window_.from_mark ? "'" + printable(*window_.from_mark) + "'" : moment(begin_);
    throw missing_mark(*window_.to_mark, window_.starts_late() ? " after " + start : "", "--to");
  }
}

}  // namespace orderfs::stats
