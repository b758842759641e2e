#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "stats/explain/logs.h"
#include "stats/report/findings.h"
#include "stats/report/page.h"
#include "stats/report/provenance.h"
#include "stats/report/tables.h"
#include "stats/results/sample.h"

namespace orderfs::stats::report {
namespace {

using nlohmann::json;

constexpr const char* kNotConverted = "it does not convert from a shrunken run";

// Integers as short text, which web/data.js unpacks. Each is stored as its difference from the one
// before, with the sign in the lowest bit, five bits to a character and the lowest first. The
// characters count from '?', and their sixth bit says that more follow.
std::string packed(const std::vector<std::int64_t>& values) {
  std::string text;
  std::int64_t previous = 0;
  for (const std::int64_t value : values) {
    const std::int64_t step = value - std::exchange(previous, value);
    std::uint64_t rest = step < 0 ? -2 * step - 1 : 2 * step;
    for (; rest >= 32; rest /= 32) text += static_cast<char>('?' + 32 + rest % 32);
    text += static_cast<char>('?' + rest);
  }
  return text;
}

// The bins of a series, in seconds on the page's axis.
struct SeriesBins {
  double start;
  double end;
  double width;
  double finest = width;

  // The values are rounded to whole multiples of `unit`, and shown multiplied by `factor`.
  json with(const std::vector<double>& values, double unit, double factor) const {
    static constexpr double kLargest = 1e15;  // differences stay exact in JavaScript
    std::vector<std::int64_t> steps(values.size());
    std::ranges::transform(values, steps.begin(), [unit](double value) {
      return std::llround(std::clamp(value / unit, 0.0, kLargest));
    });
    return {{"start", start},        {"end", end},
            {"width", width},        {"finest", finest},
            {"unit", unit * factor}, {"values", packed(steps)}};
  }
};

void add_timeline(json& data, const Subject& subject, const Recording& recording) {
  using Bin = TimeBins::Bin;
  const TimeBins& time_bins = recording.time_bins;
  const double width = to_seconds(time_bins.width());
  const SeriesBins bins{subject.seconds(time_bins.begin()), subject.seconds(recording.end),
                        width * subject.time_factor()};
  const auto add = [&](const std::string& name, double unit, auto value_of,
                       const char* lack = nullptr, double factor = 1) {
    std::vector<double> values(time_bins.bins().size());
    std::ranges::transform(time_bins.bins(), values.begin(), value_of);
    if (lack != nullptr) {
      data["lacks"][name] = lack;
    } else if (std::ranges::max(values) >= unit / 2) {
      data["series"][name] = bins.with(values, unit, factor);
    }
  };
  const char* unpaced = recording.summary.own_pace() ? nullptr : "a replay has no pace of its own";
  const char* shrunken = subject.shrunken() ? kNotConverted : nullptr;
  for (const Actor actor : kActors) {
    const std::string name(recording.summary.actor_names.name(actor));
    const auto written = [&](const Bin& bin) { return bin.written[actor] / bin.seconds; };
    add("written " + name, 512 / width, written, unpaced, subject.rate_factor());
    add("busy " + name, 0.002, [&](const Bin& bin) { return bin.busy[actor] / bin.seconds; });
  }
  const auto mean = [](double Bin::*sum) {
    return [=](const Bin& bin) { return bin.*sum / bin.seconds; };
  };
  add("others busy", 0.002, mean(&Bin::others_busy));
  add("dirty", kPageSize, mean(&Bin::dirty), shrunken);
  add("writeback", kPageSize, mean(&Bin::writeback), shrunken);
  add("controller", kPageSize, mean(&Bin::controller), shrunken);
  add("queued", 0.1, mean(&Bin::queued), shrunken);
  add("WAL flushes", 1 / width, mean(&Bin::wal_flushes), subject.shrunken() ? shrunken : unpaced);
  add("longest WAL flush", 1e-6, &Bin::longest_wal_flush, shrunken);
  add("longest sync", 1e-6, &Bin::longest_sync, shrunken);
}

// Neighbouring bins are joined until they are few enough. The lowest of them is kept, as it may be
// a stall.
void add_transactions(json& data, const Subject& subject, std::size_t most) {
  using Values = std::span<const double>;
  const auto add = [&](const char* name, const TransactionBins& bins, Values values, auto join,
                       double unit, double factor) {
    const std::size_t count = (values.size() + most - 1) / most;
    std::vector<double> joined;
    for (std::size_t first = 0; first < values.size(); first += count)
      joined.push_back(join(values.subspan(first, std::min(count, values.size() - first))));
    const double start = subject.seconds(Time(from_seconds(bins.start_s)));
    const double width = bins.width_s * subject.time_factor();
    const SeriesBins wider{start, start + values.size() * width, count * width, width};
    if (count > 0) data["series"][name] = wider.with(joined, unit / factor, factor);
  };
  const TransactionBins& bins = subject.run->bins;
  const TransactionBins& smooth = subject.run->ten_second;
  const double rate = subject.rate_factor();
  add("tps", bins, bins.tps, mean_of, 0.01, rate);
  add("lowest tps", bins, bins.tps, std::ranges::min, 0.1, rate);
  if (smooth.width_s != bins.width_s) add("smooth tps", smooth, smooth.tps, mean_of, 0.1, rate);
  if (subject.shrunken()) {
    data["lacks"]["waiting"] = kNotConverted;
    return;
  }
  // The transactions under way are TPS times their latency. Unlike latencies, these can be
  // averaged.
  std::vector<double> waiting = bins.mean_latency_ms;
  waiting.resize(std::min(waiting.size(), bins.tps.size()));
  for (std::size_t i = 0; i < waiting.size(); ++i) waiting[i] *= bins.tps[i];
  add("waiting", bins, waiting, mean_of, 1e-5, 1e-3);
  add("longest latency", bins, bins.max_latency_ms, std::ranges::max, 1e-6, 1e-3);
}

// From pgbench's logs, in bins that are wide enough for a hundred transactions at the mean rate.
void add_p99(json& data, const Subject& subject, std::size_t most) try {
  const RunResult& run = *subject.run;
  if (run.figure("thinking_clients") > 0) throw Error("the logs count think time as latency");
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(run.folder)) {
    if (entry.path().filename().native().starts_with("transactions-")) paths.push_back(entry);
  }
  if (paths.empty() || run.bins.tps.empty() || run.figure("tps") <= 0) return;
  const double length = run.bins.tps.size() * run.bins.width_s;
  const double least = std::min(std::max(100 / run.figure("tps"), length / most), length);
  const double width = std::ceil(least / run.bins.width_s - 1e-9) * run.bins.width_s;
  const Time start(from_seconds(run.bins.start_s));
  explain::PgbenchLogs logs(paths, Duration(subject.recording->summary.header.started_unix_ns));
  std::vector<double> values(static_cast<std::size_t>(std::ceil(length / width - 1e-9)));
  for (std::size_t i = 0; i < values.size(); ++i) {
    Histogram latencies;
    while (const auto one =
               logs.next_before(start + from_seconds(std::min((i + 1) * width, length)))) {
      if (one->end >= start) latencies.add(one->latency);
    }
    values[i] = to_seconds(latencies.permille(990));
  }
  const double from = subject.seconds(start);
  data["series"]["p99"] = SeriesBins{from, from + length, width}.with(values, 1e-6, 1);
} catch (const Error& error) {
  data["warnings"].push_back(fmt::format("Its p99 is not drawn: {}.", error.what()));
}

void add_checkpoints(json& data, const Subject& subject, const Recording& recording,
                     std::size_t most) {
  const auto inside = [&](Time time) {
    return subject.seconds(std::clamp(time, recording.begin, recording.end));
  };
  for (const postgres::Checkpoint& phases : recording.phases) {
    data["phases"].push_back({inside(phases.begin), inside(phases.sync_begin), inside(phases.end)});
  }
  for (const CheckpointSummary& checkpoint : recording.summary.checkpoints) {
    if (data["checkpoints"].size() == most) {
      data["warnings"].push_back(fmt::format(
          "Only the first {} of its {} checkpoints are shaded and listed; --from and --to choose "
          "others.",
          most, recording.summary.checkpoints.size()));
      return;
    }
    data["checkpoints"].push_back({{"span", subject.span(checkpoint.begin, checkpoint.end)},
                                   {"cells", checkpoint_row(subject, checkpoint)},
                                   {"actors", actor_rows(subject, checkpoint.figures)}});
  }
}

// What a shrunken run cannot show.
void add_bursts(json& data, const Subject& subject, const Recording& recording,
                const Detail& detail) {
  const Summary& summary = recording.summary;
  const Order order = summary.main_order();
  Recording::Classes lengths;
  for (std::size_t i = 0; i < Order::kRunClasses; ++i) {
    if (order.runs_by_length[i] > 0) lengths[1 << i] = order.runs_by_length[i];
  }
  data["histograms"] = {
      {summary.checkpoints.empty() ? "Run length" : "Checkpoint run length", lengths},
      {"Seek distance", recording.seeks},
      {"WAL flush time", recording.wal_flushes},
      {"fsync time", recording.other_syncs}};
  for (const auto* stalls : {&summary.slowest_wal_flushes, &summary.slowest_syncs}) {
    for (const Stall& stall : std::span(*stalls).first(std::min(stalls->size(), detail.stalls))) {
      data["stalls"].push_back({{"span", subject.span(stall.time, stall.time + stall.duration)},
                                {"wal", stalls == &summary.slowest_wal_flushes},
                                {"cells", stall_row(subject, stall)}});
    }
  }
  if (subject.run != nullptr) add_p99(data, subject, detail.bins);
  json& finding = data["finding"] = {{"text", finding_text(subject)}, {"spans", json::array()}};
  if (recording.explanation.episodes.empty()) return;
  const Episode& worst = recording.explanation.episodes.front();
  finding["name"] = "stall: " + worst.cause;
  finding["spans"].push_back(subject.span(worst.from, worst.to));
  for (std::size_t i = 0; i < std::min(worst.stalls.size(), detail.notes); ++i)
    finding["spans"].push_back(subject.span(worst.stalls[i].from, worst.stalls[i].to));
}

void add_recording(json& data, const Subject& subject, const Recording& recording,
                   const Detail& detail) {
  const Summary& summary = recording.summary;
  data["begin"] = subject.seconds(recording.begin);
  data["end"] = subject.seconds(recording.end);
  data["basis"].update({{"calls", basis_name(summary.call_basis())},
                        {"requests", basis_name(summary.request_basis())},
                        {"written", written_remark(summary)},
                        {"issued", summary.requests_label()}});
  data["warnings"] = summary.warnings;
  data["actors"] = actor_rows(subject, summary.run);
  add_timeline(data, subject, recording);
  add_checkpoints(data, subject, recording, detail.checkpoints);
  if (!subject.shrunken()) add_bursts(data, subject, recording, detail);
  for (const Recording::Note& note : recording.notes) {
    data["notes"].push_back({{"time", subject.seconds(note.time)}, {"text", clipped(note.text)}});
  }
  if (recording.notes_left_out > 0) {
    data["warnings"].push_back(
        fmt::format("{} later marks are not drawn.", recording.notes_left_out));
  }
}

}  // namespace

json run_data(const Results& results, const Subject& subject, const Detail& detail) {
  json data = {{"begin", 0}, {"end", 0}, {"figures", figure_rows(subject, results.metrics)}};
  for (const char* list : {"warnings", "actors", "phases", "checkpoints", "notes", "stalls"})
    data[list] = json::array();
  for (const char* map : {"basis", "series", "lacks", "histograms"}) data[map] = json::object();
  if (subject.run != nullptr && subject.run->ok()) {
    data["end"] = subject.seconds(Time(from_seconds(subject.run->end_s)));
    data["basis"]["transactions"] = subject.load_basis();
    add_transactions(data, subject, detail.bins);
  }
  if (subject.recording) add_recording(data, subject, *subject.recording, detail);
  if (const auto shrunken = shrinking_text(subject)) data["warnings"].push_back(*shrunken);
  return data;
}

json clouds_data(const Subject& subject, const Axes& axes) {
  json clouds = json::array();
  if (!subject.recording) return clouds;
  const Recording& recording = *subject.recording;
  const Duration tick =
      std::max<Duration>((recording.end - recording.begin) / 4'000'000, Duration(1000));
  for (const Cloud& cloud : recording.clouds.all()) {
    if (cloud.seen == 0) continue;
    std::vector<std::int64_t> ticks;
    std::vector<std::int64_t> pages;
    for (const Cloud::Point& point : cloud.points) {
      ticks.push_back((point.time - subject.origin) / tick);
      pages.push_back(point.pages);
    }
    clouds.push_back(
        {{"picture", cloud.issued() ? "issued" : "written"},
         {"actor", cloud.name(recording.summary.actor_names)},
         {"seen", cloud.seen},
         {"tick", to_seconds(tick) * subject.time_factor()},
         {"times", packed(ticks)},
         {"pages", packed(pages)},
         {"files", packed(axes.positions(recording, cloud, false))},
         {"devices", cloud.issued() ? packed(axes.positions(recording, cloud, true)) : ""}});
  }
  return clouds;
}

}  // namespace orderfs::stats::report
