// The slowest syncs, each explained in a few lines.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "stats/format/numbers.h"
#include "stats/text/sections.h"
#include "trace/names.h"

namespace orderfs::stats {
namespace {

constexpr std::size_t kStallsShown = 3;
constexpr std::string_view kDetailIndent = "             ";

std::string_view stage_phrase(Stage stage) {
  switch (stage) {
    case Stage::throttle:
      return "at the dirty limit";
    case Stage::queue:
      return "in the queue";
    case Stage::controller:
      return "for room in the controller";
    case Stage::flush:
      return "for a cache flush";
    case Stage::journal:
      return "for the journal";
    default:
      return "for the device";
  }
}

std::string stall_headline(const Stall& stall) {
  std::string who = stall.of_server ? stall.role : fmt::format("pid {}", stall.pid);
  if (!stall.of_server && stall.role != "other") who += fmt::format(" ({})", stall.role);
  const std::string what = stall.op == trace::Op::syncfs ? "syncfs"
                           : stall.op == trace::Op::write
                               ? "synchronous write to " + stall.name
                               : fmt::format("{} of {}", trace::name(stall.op), stall.name);
  return fmt::format("{} by {} at {}", what, who, moment(stall.time));
}

std::string stall_circumstances(const Stall& stall, const Summary& summary) {
  std::string text;
  if (stall.checkpoint != 0) {
    text = fmt::format("Checkpoint {} was in its {} phase. ", stall.checkpoint,
                       phase_name(stall.phase));
  }
  if (stall.late > stall.duration / 2) {
    text +=
        fmt::format("The host held it {} longer than the model did. ", human_duration(stall.late));
  } else if (stall.stage != Stage::none) {
    text += fmt::format("It waited mostly {}. ", stage_phrase(stall.stage));
  } else if (summary.run.modelled) {
    text += "The model didn't delay it. ";
  }
  if (stall.op == trace::Op::syncfs) return std::string(trim(text));
  std::vector<std::string> writes;
  for (const Actor actor : kActors) {
    const Stall::Share& part = stall.shares[actor];
    if (part.unsynced_writes == 0) continue;
    const bool anonymous = actor == Actor::wal || !(summary.postgres || summary.has_rules);
    writes.push_back(fmt::format("{}{} ({})", counted(part.unsynced_writes, "write"),
                                 anonymous ? "" : fmt::format(" by {}", summary.name_of(actor)),
                                 human_size(part.unsynced_bytes)));
  }
  if (writes.empty()) writes = {"no new write"};
  return fmt::format("{}It covered {}.", text, fmt::join(writes, ", "));
}

std::string stall_device_work(const Stall& stall, const Summary& summary) {
  std::vector<std::string> served;
  for (const Actor actor : largest_first(stall.device_seconds())) {
    const Stall::Share& part = stall.shares[actor];
    if (part.busy == Duration::zero() && part.writes == 0) continue;
    std::vector<std::string> requests;
    if (part.writes != 0) requests.push_back(counted(part.writes, "write"));
    if (part.destages != 0) requests.push_back(counted(part.destages, "destage"));
    if (part.reads != 0) requests.push_back(counted(part.reads, "read"));
    if (part.flushes != 0) requests.push_back(counted(part.flushes, "flush"));
    served.push_back(fmt::format("{} {} ({})", summary.name_of(actor), human_duration(part.busy),
                                 fmt::join(requests, ", ")));
  }
  if (served.empty()) return "";
  return fmt::format("Meanwhile the device served: {}.", fmt::join(served, "; "));
}

}  // namespace

void add_stalls(TextLayout& layout, std::string_view title, const std::vector<Stall>& stalls,
                const Summary& summary) {
  if (stalls.empty()) return;
  const bool both = summary.run.modelled && summary.call_basis() == Basis::measured;
  layout.heading(title,
                 both ? "times measured, causes modelled" : basis_name(summary.call_basis()));
  for (std::size_t i = 0; i < std::min(stalls.size(), kStallsShown); ++i) {
    const Stall& stall = stalls[i];
    layout.paragraph(stall_headline(stall),
                     fmt::format("  {:>9}  ", human_duration(stall.duration)));
    layout.paragraph(stall_circumstances(stall, summary), kDetailIndent);
    layout.paragraph(stall_device_work(stall, summary), kDetailIndent);
  }
}

}  // namespace orderfs::stats
