#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "stats/report/findings.h"
#include "stats/report/packed.h"
#include "stats/report/palette.h"
#include "stats/report/provenance.h"
#include "stats/report/run_data.h"
#include "stats/report/script_json.h"
#include "stats/report/tables.h"

namespace orderfs::stats::report {
namespace {

using nlohmann::json;

// A series holds whole multiples of its unit, and is shown multiplied by `factor`. It is null if
// they are all 0.
json series_data(const std::vector<double>& values, double unit, double factor = 1) {
  constexpr double kLargest = 1e15;  // differences stay exact in JavaScript
  std::vector<std::int64_t> steps;
  steps.reserve(values.size());
  for (const double value : values)
    steps.push_back(std::llround(std::clamp(value / unit, 0.0, kLargest)));
  if (std::all_of(steps.begin(), steps.end(), [](std::int64_t step) { return step == 0; })) {
    return nullptr;
  }
  return {{"unit", unit * factor}, {"values", packed(steps)}};
}

json time_bins_data(const Subject& subject, const Recording& recording) {
  const TimeBins& time_bins = recording.time_bins;
  using Bin = TimeBins::Bin;
  const double width = to_seconds(time_bins.width());
  json series = json::object();
  const auto add = [&](const std::string& name, double unit, auto value_of, double factor = 1) {
    std::vector<double> values;
    values.reserve(time_bins.bins().size());
    for (const Bin& bin : time_bins.bins()) values.push_back(value_of(bin));
    if (json data = series_data(values, unit, factor); !data.is_null())
      series[name] = std::move(data);
  };
  const bool paced = recording.summary.own_pace();
  for (const Actor actor : kActors) {
    const std::string name(recording.summary.actor_names.name(actor));
    const auto written = [&](const Bin& bin) { return bin.written[actor] / bin.seconds; };
    if (paced) add("written " + name, 512 / width, written, subject.rate_factor());
    add("busy " + name, 0.002, [&](const Bin& bin) { return bin.busy[actor] / bin.seconds; });
  }
  add("others busy", 0.002, [](const Bin& bin) { return bin.others_busy / bin.seconds; });
  if (!subject.shrunken()) {
    add("dirty", kPageSize, [](const Bin& bin) { return bin.dirty / bin.seconds; });
    add("writeback", kPageSize, [](const Bin& bin) { return bin.writeback / bin.seconds; });
    add("controller", kPageSize, [](const Bin& bin) { return bin.controller / bin.seconds; });
    add("queued", 0.1, [](const Bin& bin) { return bin.queued / bin.seconds; });
    if (paced)
      add("WAL flushes", 1 / width, [](const Bin& bin) { return bin.wal_flushes / bin.seconds; });
    add("longest WAL flush", 1e-6,
        [](const Bin& bin) { return to_seconds(bin.longest_wal_flush); });
    add("longest sync", 1e-6, [](const Bin& bin) { return to_seconds(bin.longest_sync); });
  }
  return {{"start", subject.seconds(time_bins.begin())},
          {"width", width * subject.time_factor()},
          {"count", time_bins.bins().size()},
          {"series", std::move(series)}};
}

// Neighbouring bins are joined until they are few enough. The lowest of them is kept, as it may be
// a stall.
json transactions_data(const Subject& subject, const TransactionBins& bins, std::size_t most) {
  const std::size_t count = bins.tps.size();
  const std::size_t join = std::max<std::size_t>((count + most - 1) / most, 1);
  std::vector<double> tps;
  std::vector<double> lowest;
  std::vector<double> mean;
  std::vector<double> longest;
  for (std::size_t first = 0; first < count; first += join) {
    const std::size_t end = std::min(first + join, count);
    double rate = 0;
    double weighted_ms = 0;
    double longest_ms = 0;
    for (std::size_t i = first; i < end; ++i) {
      rate += bins.tps[i];
      if (i >= std::min(bins.mean_latency_ms.size(), bins.max_latency_ms.size())) continue;
      weighted_ms += bins.tps[i] * bins.mean_latency_ms[i];
      longest_ms = std::max(longest_ms, bins.max_latency_ms[i]);
    }
    tps.push_back(rate / (end - first));
    lowest.push_back(*std::min_element(&bins.tps[first], &bins.tps[end - 1] + 1));
    mean.push_back(rate > 0 ? weighted_ms / rate / 1000 : 0);
    longest.push_back(longest_ms / 1000);
  }
  const double factor = subject.rate_factor();
  json series = {{"tps", series_data(tps, 0.1 / factor, factor)}};
  if (join > 1) series["lowest tps"] = series_data(lowest, 0.1 / factor, factor);
  if (!subject.shrunken()) {
    series["mean latency"] = series_data(mean, 1e-6);
    series["longest latency"] = series_data(longest, 1e-6);
  }
  const double width = bins.width_s * subject.time_factor();
  return {{"start", subject.seconds(Time(from_seconds(bins.start_s)))},
          {"width", width * join},
          {"count", tps.size()},
          {"parts", {{"width", width}, {"count", count}}},
          {"series", std::move(series)}};
}

json clouds_data(const Subject& subject, const Recording& recording, const Axes& axes) {
  constexpr const char* kKinds[] = {"written", "issued", "read"};
  const Duration tick =
      std::max<Duration>((recording.end - recording.begin) / 4'000'000, Duration(1000));
  json clouds = json::array();
  for (const Cloud& cloud : recording.clouds.all()) {
    if (cloud.seen == 0) continue;
    std::vector<std::int64_t> ticks;
    std::vector<std::int64_t> pages;
    for (const Cloud::Point& point : cloud.points) {
      ticks.push_back((point.time - subject.origin) / tick);
      pages.push_back(point.pages);
    }
    const bool written = cloud.kind == Cloud::Kind::written;
    clouds.push_back(
        {{"kind", kKinds[static_cast<int>(cloud.kind)]},
         {"actor", cloud_name(recording, cloud)},
         {"seen", cloud.seen},
         {"times", {{"unit", to_seconds(tick) * subject.time_factor()}, {"values", packed(ticks)}}},
         {"pages", packed(pages)},
         {"files", packed(axes.file_positions(recording, cloud))},
         {"devices", written ? "" : packed(axes.device_positions(cloud))}});
  }
  return clouds;
}

json histograms_data(const Recording& recording) {
  const Summary& summary = recording.summary;
  return {{summary.checkpoints.empty() ? "writtenRuns" : "checkpointRuns",
           summary.main_order().runs_by_length},
          {"seeks", recording.seeks},
          {"walFlushes", recording.wal_flushes},
          {"syncs", recording.other_syncs}};
}

void add_checkpoints(json& data, const Subject& subject, const Recording& recording,
                     const Detail& detail) {
  const auto inside = [&](Time time) {
    return subject.seconds(std::clamp(time, recording.begin, recording.end));
  };
  for (const postgres::Checkpoint& phases : recording.phases) {
    data["phases"].push_back({inside(phases.begin), inside(phases.sync_begin), inside(phases.end)});
  }
  for (const CheckpointSummary& checkpoint : recording.summary.checkpoints) {
    if (data["checkpoints"].size() == detail.checkpoints) {
      data["warnings"].push_back(fmt::format(
          "Only the first {} of its {} checkpoints are shaded and listed; --from and --to choose "
          "others.",
          detail.checkpoints, recording.summary.checkpoints.size()));
      return;
    }
    data["checkpoints"].push_back({{"begin", subject.seconds(checkpoint.begin)},
                                   {"end", subject.seconds(checkpoint.end)},
                                   {"cells", checkpoint_row(subject, checkpoint)},
                                   {"actors", actor_rows(subject, checkpoint.figures)}});
  }
}

void add_recording(json& data, const Subject& subject, const Recording& recording,
                   const Detail& detail) {
  const Summary& summary = recording.summary;
  data["begin"] = subject.seconds(recording.begin);
  data["end"] = subject.seconds(recording.end);
  data["callBasis"] = basis_name(summary.call_basis());
  data["requestBasis"] = basis_name(summary.request_basis());
  data["requestsLabel"] = summary.requests_label();
  data["warnings"] = summary.warnings;
  data["timeline"] = time_bins_data(subject, recording);
  data["writtenRemark"] = written_remark(summary);
  if (!summary.own_pace()) data["lacks"]["pace"] = "a replay has no pace of its own";
  data["actors"] = actor_rows(subject, summary.run);
  add_checkpoints(data, subject, recording, detail);
  for (const Recording::Note& note : recording.notes) {
    data["notes"].push_back({{"time", subject.seconds(note.time)}, {"text", clipped(note.text)}});
  }
  if (recording.notes_left_out > 0) {
    data["warnings"].push_back(
        fmt::format("{} later marks are not drawn.", recording.notes_left_out));
  }
  if (subject.shrunken()) return;
  data["histograms"] = histograms_data(recording);
  for (const auto* stalls : {&summary.slowest_wal_flushes, &summary.slowest_syncs}) {
    for (std::size_t i = 0; i < std::min(stalls->size(), detail.stalls); ++i) {
      const Stall& stall = (*stalls)[i];
      data["stalls"].push_back({{"begin", subject.seconds(stall.time)},
                                {"end", subject.seconds(stall.time + stall.duration)},
                                {"wal", stalls == &summary.slowest_wal_flushes},
                                {"cells", stall_row(subject, stall)}});
    }
  }
  const Finding finding = main_finding(subject);
  data["finding"] = finding.text;
  if (finding.begin < finding.end) {
    data["dip"] = {{"begin", subject.seconds(finding.begin)},
                   {"end", subject.seconds(finding.end)}};
  }
}

}  // namespace

TextMap settings_of(const Subject& subject) {
  TextMap settings;
  const auto add = [&settings](const std::string& group, const TextMap& values) {
    for (const auto& [key, value] : values) settings[group + ": " + clipped(key)] = clipped(value);
  };
  if (subject.run != nullptr) {
    add("machine", subject.run->machine);
    add("server", subject.run->server);
    add("host", subject.run->environment);
    for (const auto& [key, guess] : subject.run->assumed) add("assumed", {{key, guess.value}});
  } else if (subject.recording) {
    add("machine", subject.recording->summary.settings);
  }
  return settings;
}

std::string run_data(const Subject& subject, const Axes& axes, const Detail& detail,
                     const TextMap& common) {
  json data = {{"begin", 0},
               {"end", 0},
               {"card", card_rows(subject)},
               {"headlines", headline_rows(subject)}};
  for (const char* list :
       {"warnings", "clouds", "actors", "phases", "checkpoints", "notes", "stalls"}) {
    data[list] = json::array();
  }
  data["histograms"] = data["settings"] = data["lacks"] = json::object();
  if (subject.shrunken()) data["lacks"]["bursts"] = "it does not convert from a shrunken run";
  TextMap settings = settings_of(subject);
  for (const auto& [key, value] : common) settings.try_emplace(key);
  for (const auto& [key, value] : settings) {
    if (!common.contains(key) || common.at(key) != value) data["settings"][key] = value;
  }
  if (subject.run != nullptr && subject.run->ok()) {
    data["end"] = subject.seconds(Time(from_seconds(subject.run->end_s)));
    data["transactionBasis"] = transaction_basis(subject.run->virtual_clock);
    data["transactions"] = transactions_data(subject, subject.run->bins, detail.bins);
    if (subject.run->ten_second.width_s != subject.run->bins.width_s) {
      data["tenSeconds"] = transactions_data(subject, subject.run->ten_second, detail.bins);
    }
  }
  if (subject.recording) {
    add_recording(data, subject, *subject.recording, detail);
    data["clouds"] = clouds_data(subject, *subject.recording, axes);
    for (const auto& [start, label] : axes.own_labels(*subject.recording)) {
      if (data["fileLabels"].size() == detail.notes) break;
      data["fileLabels"][std::to_string(start)] = clipped(label);
    }
  }
  if (const auto shrunken = shrinking_text(subject)) data["warnings"].push_back(*shrunken);
  return script_json(data);
}

}  // namespace orderfs::stats::report
