#include "lab/observe/sample.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/error.h"

namespace orderfs::lab {
namespace {

using Samples = std::span<const Sample>;

// A figure is one counter's rise for each of another's.
struct Quotient {
  const char* column;
  const char* above;
  const char* below;
  bool needs_cycle;  // it rises and falls with the checkpoints
};
constexpr Quotient kQuotients[] = {
    {"tps", "commits", "time", true},
    {"wal_bytes_per_transaction", "wal_bytes", "commits", true},
    {"server_read_bytes_per_transaction", "read_bytes", "commits", false},
    {"server_read_mean_ms", "read_ms", "reads", false},
    {"commit_mean_ms", "wal_sync_ms", "wal_syncs", true},
    {"checkpoint_spacing_s", "time", "cycles", true},
    {"device_read_bytes_per_transaction", "device_read_bytes", "commits", false},
    {"device_write_bytes_per_transaction", "device_write_bytes", "commits", true},
    {"device_read_wait_ms", "device_read_ms", "device_reads", false},
    {"device_write_wait_ms", "device_write_ms", "device_writes", true},
    {"cpu_busy_share", "cpu_share_s", "time", false}};

// Fewer of the counter below the line make a mean that is mostly chance.
constexpr double kLeastEvents = 100;

double length_of(Samples samples) {
  return samples.size() < 2
             ? 0
             : samples.back().counters.at("time") - samples.front().counters.at("time");
}

// The stretches in which nothing was reset.
std::vector<Samples> stretches_of(Samples samples) {
  std::vector<Samples> stretches;
  for (auto from = samples.begin(); from != samples.end(); from += std::ssize(stretches.back())) {
    stretches.emplace_back(from, std::find_if(from, samples.end(), [&](const Sample& one) {
                             return one.epoch != from->epoch;
                           }));
  }
  return stretches;
}

// From one checkpoint's beginning to another's, or from end to end if that is longer.
std::pair<Samples, int> whole_cycles(Samples samples) {
  std::pair<Samples, int> longest;
  for (const char* mark : {"checkpoints_begun", "checkpoint_ms"}) {
    std::vector<std::size_t> steps;
    for (std::size_t i = 1; i < samples.size(); ++i) {
      if (samples[i].counters.at(mark) > samples[i - 1].counters.at(mark)) steps.push_back(i);
    }
    if (steps.size() < 2) continue;
    const Samples cycles = samples.subspan(steps.front(), steps.back() - steps.front() + 1);
    const auto rise = [&](const char* name) {
      return cycles.back().counters.at(name) - cycles.front().counters.at(name);
    };
    // The server counts a timed checkpoint even if it had nothing to do, and skipped it.
    if (rise("checkpoint_ms") == 0 || length_of(cycles) <= length_of(longest.first)) continue;
    // Several may fall between two samples. From end to end, one more may have begun.
    const auto begun = static_cast<int>(rise("checkpoints_begun"));
    longest = {cycles, mark == std::string_view("checkpoint_ms")
                           ? std::max<int>(std::ssize(steps) - 1, begun - 1)
                           : begun};
  }
  return longest;
}

double mean_level(Samples samples, const char* name) {
  double sum = 0;
  for (const Sample& sample : samples) sum += sample.counters.at(name);
  return sum / static_cast<double>(samples.size());
}

}  // namespace

bool hold_a_cycle(const std::vector<Sample>& samples) {
  return !samples.empty() && whole_cycles(stretches_of(samples).back()).second > 0;
}

Rates rates_of(const std::vector<Sample>& samples) {
  Rates rates;
  const std::vector<Samples> stretches = stretches_of(samples);
  const auto worth = [](Samples one) {
    return std::pair(length_of(whole_cycles(one).first), length_of(one));
  };
  Samples used = stretches.empty() ? Samples() : std::ranges::max(stretches, {}, worth);
  if (length_of(used) <= 0)
    throw Error("no two readings of the server can be compared; watch it for longer");
  if (stretches.size() > 1) {
    rates.notes.push_back(
        fmt::format("The server restarted or its statistics were reset. Only {:.0f} s in which "
                    "neither happened are used.",
                    length_of(used)));
  }
  const auto [cycles, count] = whole_cycles(used);
  if (count > 0) {
    used = cycles;
  } else {
    rates.notes.emplace_back(
        "No whole checkpoint cycle was seen, so the figures of writing and the TPS are left out. "
        "Watch for longer.");
  }
  Counters rise{{"cycles", count}};
  for (const auto& [name, last] : used.back().counters) {
    const Counters& first = used.front().counters;
    if (first.contains(name) && last >= first.at(name)) rise[name] = last - first.at(name);
  }
  rise["commits"] -= rise["own_commits"];
  for (const auto& [name, amount] : rise) rates.per_second[name] = amount / rise.at("time");
  rates.clients = static_cast<int>(std::lround(mean_level(used, "clients")));
  if (rise.at("commits") < kLeastEvents) {
    rates.notes.emplace_back("The server was all but idle, so there are no figures to match.");
    return rates;
  }
  for (const auto& [column, above, below, needs_cycle] : kQuotients) {
    if (!rise.contains(above) || !rise.contains(below) || (needs_cycle && count == 0)) continue;
    const bool counted = below != std::string_view("time") && below != std::string_view("cycles");
    if (!counted || rise[below] >= kLeastEvents) rates.figures[column] = rise[above] / rise[below];
  }
  // The kernel's counters are the whole host's. Readahead may add to the server's reads.
  constexpr double kMostReadAhead = 4;
  if (rise["device_read_bytes"] > kMostReadAhead * rise["read_bytes"]) {
    rates.figures.erase("device_read_bytes_per_transaction");
    rates.figures.erase("device_read_wait_ms");
  }
  // The server writes its WAL, a few pages for each flush, and those that leave its pool.
  constexpr double kMostUnexplained = 3;
  const double pages =
      2 * std::max(rise["wal_syncs"], rise["commits"]) + rise["checkpoint_buffers"] + rise["reads"];
  if (rise["device_write_bytes"] > kMostUnexplained * (rise["wal_bytes"] + pages * 8 * kKiB)) {
    rates.notes.emplace_back(
        "Other programs wrote far more to the device than the server did, so its writes are left "
        "out.");
    rates.figures.erase("device_write_bytes_per_transaction");
    rates.figures.erase("device_write_wait_ms");
  }
  // So few reads may be those of a pool that is still filling.
  constexpr double kFewReads = 0.2;  // for each transaction
  if (rise["reads"] < kFewReads * rise["commits"]) {
    rates.at_most.insert(
        {"server_read_bytes_per_transaction", "device_read_bytes_per_transaction"});
    rates.figures.erase("server_read_mean_ms");
    rates.figures.erase("device_read_wait_ms");
  }
  const auto has_dirty = [](const Sample& one) { return one.counters.contains("dirty_bytes"); };
  if (count > 0 && std::ranges::all_of(used, has_dirty))
    rates.figures["dirty_bytes"] = mean_level(used, "dirty_bytes");
  // The kernel times a write from before its queue, where a checkpoint's may wait for long.
  rates.at_most.insert({"dirty_bytes", "device_write_wait_ms"});
  return rates;
}

}  // namespace orderfs::lab
