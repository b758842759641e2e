#include "stats/analysis/difference.h"

#include <algorithm>
#include <cassert>

namespace orderfs::stats {
namespace difference {
namespace {

using Unit = Difference::Unit;
using Value = std::optional<double>;

// One side's figures, each as `a`. Both sides list the same ones, in the same order.
using Readings = std::vector<Difference::Figure>;

Value if_known(bool known, Value value) { return known ? value : std::nullopt; }

Value time_of(const Latency& latency, Duration Latency::*part) {
  return if_known(latency.count != 0, to_seconds(latency.*part));
}

Readings calls_of(const Summary& summary) {
  const Activity& all = summary.run.all;
  const double seconds = to_seconds(summary.run.duration());
  const bool paced = summary.own_pace();
  return {{"duration_s", "duration", Unit::seconds, if_known(paced, seconds)},
          {"writes", "writes", Unit::count, all.written.count},
          {"written_bytes", "written", Unit::bytes, all.written.bytes},
          {"written_bytes_per_s", "written a second", Unit::bytes,
           if_known(paced, share(all.written.bytes, seconds))},
          {"ascending_share", "ascending", Unit::share, all.written.ascending_share()},
          {"adjacent_share", "adjacent", Unit::share, all.written.adjacent_share()},
          {"mean_run", "mean run", Unit::number, all.written.mean_run()},
          {"reads", "reads", Unit::count, if_known(summary.header.reads_traced, all.reads)},
          {"syncs", "syncs", Unit::count, all.syncs},
          {"hints", "hints", Unit::count, all.hints}};
}

Readings latency_of(const Summary& summary) {
  const Latency& syncs = summary.run.all.durable_latency;
  const Latency& wal = summary.run.actors[Actor::wal].durable_latency;
  const Latency& writes = summary.run.all.write_latency;
  return {{"sync_p50_s", "sync, median", Unit::seconds, time_of(syncs, &Latency::p50)},
          {"sync_p99_s", "sync, p99", Unit::seconds, time_of(syncs, &Latency::p99)},
          {"sync_max_s", "sync, max", Unit::seconds, time_of(syncs, &Latency::max)},
          {"sync_total_s", "sync, total", Unit::seconds, time_of(syncs, &Latency::total)},
          {"wal_flush_p50_s", "WAL flush, median", Unit::seconds, time_of(wal, &Latency::p50)},
          {"wal_flush_p99_s", "WAL flush, p99", Unit::seconds, time_of(wal, &Latency::p99)},
          {"wal_flush_max_s", "WAL flush, max", Unit::seconds, time_of(wal, &Latency::max)},
          {"write_p99_s", "write, p99", Unit::seconds, time_of(writes, &Latency::p99)}};
}

Readings device_of(const Summary& summary) {
  const Activity& all = summary.run.all;
  Readings readings{{"writes", "writes", Unit::count, all.issued.count},
                    {"written_bytes", "written", Unit::bytes, all.issued.bytes},
                    {"merge_ratio", "merged", Unit::number, all.merge_ratio()},
                    {"ascending_share", "ascending", Unit::share, all.issued.ascending_share()},
                    {"adjacent_share", "adjacent", Unit::share, all.issued.adjacent_share()},
                    {"mean_seek_bytes", "mean seek", Unit::bytes, all.issued.mean_distance()},
                    {"reads", "reads", Unit::count, all.fetched.count},
                    {"flushes", "flushes", Unit::count, all.flushes},
                    {"busy_s", "device time", Unit::seconds, to_seconds(all.device_time)},
                    {"absorbed_bytes", "absorbed", Unit::bytes, summary.run.absorbed}};
  for (Difference::Figure& figure : readings) figure.a = if_known(summary.run.modelled, figure.a);
  return readings;
}

Readings checkpoints_of(const Summary& summary) {
  const auto mean = [&summary](auto figure) {
    double sum = 0;
    for (const CheckpointSummary& checkpoint : summary.checkpoints) sum += figure(checkpoint);
    return share(sum, summary.checkpoints.size());
  };
  using One = const CheckpointSummary&;
  const Order order = summary.checkpoint_order();
  return {
      {"count", "checkpoints", Unit::count, if_known(summary.postgres, summary.checkpoints.size())},
      {"mean_buffers_written", "buffers, mean", Unit::number,
       mean([](One one) { return one.buffers_written; })},
      {"mean_write_s", "write phase, mean", Unit::seconds,
       if_known(summary.own_pace(), mean([](One one) { return to_seconds(one.write_time()); }))},
      {"mean_sync_s", "sync phase, mean", Unit::seconds,
       mean([](One one) { return to_seconds(one.sync_time()); })},
      {"ascending_share", "ascending", Unit::share, order.ascending_share()},
      {"adjacent_share", "adjacent", Unit::share, order.adjacent_share()}};
}

Readings role_of(const Summary& summary, Actor actor) {
  const Activity& did = summary.run.actors[actor];
  const bool modelled = summary.run.modelled;
  return {{"writes", "writes", Unit::count, did.written.count},
          {"written_bytes", "written", Unit::bytes, did.written.bytes},
          {"ascending_share", "ascending", Unit::share, did.written.ascending_share()},
          {"reads", "reads", Unit::count, if_known(summary.header.reads_traced, did.reads)},
          {"syncs", "syncs", Unit::count, did.syncs},
          {"device_writes", "device writes", Unit::count, if_known(modelled, did.issued.count)},
          {"device_busy_s", "device time", Unit::seconds,
           if_known(modelled, to_seconds(did.device_time))}};
}

Readings paired(Readings a, const Readings& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i].b = b[i].a;
  return a;
}

std::string both(const std::string& a, const std::string& b) {
  return a == b ? a : fmt::format("A {}, B {}", a, b);
}

}  // namespace
}  // namespace difference

std::map<std::string, Difference::Setting> Difference::settings() const {
  std::map<std::string, Setting> all;
  for (const auto& [key, value] : a.summary.settings) all[key].a = value;
  for (const auto& [key, value] : b.summary.settings) all[key].b = value;
  std::erase_if(all, [](const auto& setting) { return setting.second.a == setting.second.b; });
  return all;
}

std::vector<Difference::Group> Difference::groups() const {
  using namespace difference;
  const Summary& one = a.summary;
  const Summary& two = b.summary;
  const std::string counts = both(basis_name(one.count_basis()), basis_name(two.count_basis()));
  const std::string times = both(basis_name(one.call_basis()), basis_name(two.call_basis()));
  return {{"app", "Before the queue", counts, paired(calls_of(one), calls_of(two))},
          {"latency", "Latency", times, paired(latency_of(one), latency_of(two))},
          {"device", "After the queue", both(one.requests_label(), two.requests_label()),
           paired(device_of(one), device_of(two))},
          {"checkpoints", "Checkpoints", times, paired(checkpoints_of(one), checkpoints_of(two))}};
}

std::vector<Difference::Group> Difference::roles() const {
  using namespace difference;
  const Summary& one = a.summary;
  const Summary& two = b.summary;
  assert(one.actor_names.added() == two.actor_names.added());
  std::string basis = both(basis_name(one.count_basis()), basis_name(two.count_basis()));
  if (one.run.modelled || two.run.modelled) {
    basis += "; the device: " + both(one.requests_label(), two.requests_label());
  }
  std::vector<Group> groups;
  for (const Actor actor : kActors) {
    if (!one.run.actors[actor].took_part() && !two.run.actors[actor].took_part()) continue;
    groups.push_back({std::string(one.actor_names.key(actor)),
                      std::string((two.postgres ? two : one).name_of(actor)), basis,
                      paired(role_of(one, actor), role_of(two, actor))});
  }
  return groups;
}

std::vector<std::string> Difference::warnings() const {
  constexpr double kAlike = 0.9;
  std::vector<std::string> warnings;
  const Duration one = a.summary.run.duration();
  const Duration two = b.summary.run.duration();
  warn_if(std::min(one, two) < kAlike * std::max(one, two), warnings,
          "A covers {} and B {}, so their counts and totals are of unequal times.",
          human_duration(one), human_duration(two));
  warn_if(a.summary.call_basis() != b.summary.call_basis(), warnings,
          "The times of calls are measured on one side and modelled on the other.");
  return warnings;
}

}  // namespace orderfs::stats
