// The experiment that `observe` writes. What it knows is a key, and what it does not is a range.
#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "lab/observe/observe.h"
#include "stats/results/metrics.h"

namespace orderfs::lab {
namespace {

constexpr std::string_view kOpening =
    R"(# Written by `orderfs observe`. Before you run it, add three things:
#   1. a backup of the cluster, as data.from;
#   2. a load that is like the real one, as workload.script or workload.command;
#   3. the change that you want to try, in an arm at the end.
{notes}version = 1
title = {title}
clock = "virtual"
repeats = 8 # one for each machine that matches
pg_bin = "stock" # it has to be PostgreSQL {version}

[data]
from = "backup" # ADD: pg_basebackup -D backup --checkpoint=fast
database = {database} # {size}

[workload]
script = "load.pgbench" # ADD
clients = {clients} # the connections that were open
rate = {rate:.1f} # as it was seen; leave it out if the clients go as fast as they can
)";

class ExperimentText {
 public:
  explicit ExperimentText(const Observation& seen) : seen_(seen) {}

  std::string machine() const;
  std::string assumptions() const;

 private:
  double rate(const char* name) const {
    return seen_.rates.per_second.contains(name) ? seen_.rates.per_second.at(name) : 0;
  }
  double figure(const char* name, double otherwise) const {
    const Counters& figures = seen_.rates.figures;
    return figures.contains(name) && figures.at(name) > 0 ? figures.at(name) : otherwise;
  }
  std::string queue(const char* name) const { return seen_.host ? seen_.host->queue(name) : ""; }

  const Observation& seen_;
};

std::string megabytes(Bytes size) {
  return fmt::format("\"{}MB\"", std::max<Bytes>(1, size / kMiB));
}

std::string ExperimentText::machine() const {
  std::string text =
      "\n[machine]\nprofile = \"cloud-gp3\" # only its shape: two latencies and two caps, which "
      "[assume] sets\n";
  if (!seen_.host) return text;
  const WatchedHost& host = *seen_.host;
  text += fmt::format(
      "ram = {}\ncache.dirty_background = {}\ncache.dirty_limit = {}\ncache.expire = \"{}\"\n",
      megabytes(host.ram), megabytes(host.dirty_background), megabytes(host.dirty_limit),
      exact_duration(host.dirty_expire));
  if (host.filesystem == "ext4" || host.filesystem == "xfs")
    text += fmt::format("cache.journal = \"ext4\" # the filesystem is {}\n", host.filesystem);
  const std::string scheduler = queue("scheduler");
  const auto chosen = [&](const char* name) { return scheduler.find(name) != std::string::npos; };
  if (chosen("deadline]") || chosen("[bfq]"))
    text += fmt::format("policy = \"{}\"\n", chosen("[bfq]") ? "cfq" : "deadline");
  for (const auto& [file, line] : {std::pair{"nr_requests", "queue.size = {}\n"},
                                   {"max_sectors_kb", "queue.max_request = \"{}kB\"\n"},
                                   {"wbt_lat_usec", "queue.wbt = \"{}us\"\n"},
                                   {"read_ahead_kb", "cache.readahead = \"{}kB\"\n"}}) {
    if (const auto number = number_in<int>(queue(file)))
      text += fmt::format(fmt::runtime(line), *number);
  }
  if (host.wal_apart)
    text += "route.wal = { paths = \"pg_wal\", profile = \"cloud-gp3\" } # a device of its own\n";
  return text + fmt::format("\n[cpu]\ncores = {}\n", host.cores);
}

// A device is no slower than its waits were, and can do at least what it did.
std::string ExperimentText::assumptions() const {
  std::string text =
      "\n# Nobody has stated these. The runner looks for values that show what was "
      "observed.\n[assume]\n";
  const auto range = [&](std::string_view key, double low, double high, const char* unit,
                         const char* why) {
    const auto end = [&](double value) {
      const double step = std::pow(10, std::max(0.0, std::floor(std::log10(value)) - 1));
      const double round = std::max(1.0, std::round(value / step) * step);
      return *unit == '\0' ? fmt::format("{:.0f}", round)
                           : fmt::format("\"{:.0f}{}\"", round, unit);
    };
    text += fmt::format("{} = [{}, {}] # {}\n", key, end(low), end(std::max(high, 4 * low)), why);
  };
  const auto latency = [&](std::string_view key, double seen_ms) {
    range(key, seen_ms > 0 ? std::max(2.0, 1e3 * seen_ms / 30) : 30,
          seen_ms > 0 ? 1.5e3 * seen_ms : 5000, "us",
          seen_ms > 0 ? "below the waits that were seen" : "no wait of this kind was seen");
  };
  const double commit_ms = figure("commit_mean_ms", 0);
  const double write_ms = figure("device_write_wait_ms", commit_ms);
  latency("machine.device.read_latency", figure("device_read_wait_ms", 0));
  latency("machine.device.write_latency", write_ms);
  if (seen_.host && seen_.host->wal_apart)
    latency("machine.route.wal.device.write_latency", commit_ms);
  if (rate("device_flushes") >= 1)
    latency("machine.device.flush",
            std::max(1e-3, rate("device_flush_ms") / rate("device_flushes")));
  const double iops =
      std::max(100.0, rate("device_reads") + rate("device_writes") - rate("device_flushes"));
  const double megabytes_a_second =
      std::max(10.0, (rate("device_read_bytes") + rate("device_write_bytes")) / kMiB);
  range("machine.device.iops", iops, std::max(50'000.0, 10 * iops), "",
        "narrow this if you know the cap");
  range("machine.device.throughput", megabytes_a_second, 2000, "MB/s", "and this");
  range("cpu.statement", 15, 1000, "us", "the CPU time of a statement");
  text += "# Without a rate, add the time of the clients themselves and of their network:\n# ";
  range("workload.think_time", 10, 5000, "us", "for each transaction");
  if (queue("rotational") == "1" && write_ms > 2) {
    text +=
        "machine.device.kind = [\"cloud\", \"disk\"] # it says that it rotates, as virtual ones do "
        "too\n";
    range("machine.device.rpm", 4200, 15000, "", "if it is a disk");
  }
  if (seen_.host) return text;
  const auto pool = seen_.server.settings.find("shared_buffers");
  const double pool_mb =
      (pool == seen_.server.settings.end() ? 128.0 * kMiB
                                           : quantity_in(pool->second).value_or(kGiB)) /
      kMiB;
  range("machine.ram", 1.5 * pool_mb, 8 * pool_mb, "MB",
        "SQL does not show the host; state it under [machine] if you know it");
  range("cpu.cores", 2, 32, "", "nor this");
  return text;
}

}  // namespace

std::string experiment_of(const Observation& seen) {
  const ServerFacts& server = seen.server;
  std::string notes;
  for (const std::string& note : seen.rates.notes) notes += fmt::format("# NOTE: {}\n", note);
  std::string text = fmt::format(
      kOpening, fmt::arg("notes", notes),
      fmt::arg("title", json_string("The database " + server.database)),
      fmt::arg("version", server.version), fmt::arg("database", json_string(server.database)),
      fmt::arg("size", human_size(server.size)),
      fmt::arg("clients", std::max(1, seen.rates.clients)),
      fmt::arg("rate", std::max(0.1, seen.rates.per_second.at("commits"))));
  text += "\n[measure]\ncheckpoints = 1\n";
  if (const auto cycle = seen.rates.figures.find("checkpoint_spacing_s");
      cycle != seen.rates.figures.end())
    text += fmt::format("expected_cycle = \"{:.0f}s\"\n", std::ceil(cycle->second));
  text += "\n[server]\n";
  for (const auto& [name, value] : server.settings)
    text += fmt::format("{} = {}\n", name, json_string(value));
  for (const std::string& name : server.left_out)
    text += fmt::format("# {} is left out: it may be a secret, or need its own host\n",
                        printable(name));
  const ExperimentText parts(seen);
  text += parts.machine() + parts.assumptions();
  text +=
      "\n# What the real system showed. Remove a figure that other programs had a part "
      "in.\n[observed]\n";
  if (!seen.rates.figures.contains("commit_mean_ms"))
    text +=
        "# With track_wal_io_timing and track_io_timing on, the server would show its waits too.\n";
  for (const auto& [column, value] : seen.rates.figures) {
    std::string figure = fmt::format("{:.{}f}", value, value < 1 ? 4 : value < 100 ? 2 : 0);
    if (seen.rates.at_most.contains(column)) figure = fmt::format("[0, {}]", figure);
    text += fmt::format("{} = {} # {}\n", column, figure, stats::metric_named(column).label);
  }
  return text +
         "\n[arms.today]\n\n# ADD the change to try, such as:\n# [arms.larger-wal]\n# "
         "server.max_wal_size = \"16GB\"\n";
}

}  // namespace orderfs::lab
