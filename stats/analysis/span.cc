#include "stats/analysis/span.h"

namespace orderfs::stats {
namespace {

std::size_t run_class(std::uint32_t length) {
  return std::min<std::size_t>(std::bit_width(length), Order::kRunClasses) - 1;
}

void add_if_finished(Histogram& histogram, const trace::Event& event) {
  if ((event.flags & trace::kUnfinished) == 0) histogram.add(event.outcome.duration);
}

void add_counts(Activity& sum, const Activity& part) {
  sum.written += part.written;
  sum.relation_written += part.relation_written;
  sum.extensions += part.extensions;
  sum.allocations += part.allocations;
  sum.extended_bytes += part.extended_bytes;
  sum.relation_syncs += part.relation_syncs;
  sum.reads += part.reads;
  sum.read_bytes += part.read_bytes;
  sum.syncs += part.syncs;
  sum.hints += part.hints;
  sum.fadvises += part.fadvises;
  sum.failed_calls += part.failed_calls;
  sum.issued += part.issued;
  sum.issued_parts += part.issued_parts;
  sum.fetched += part.fetched;
  sum.destaged += part.destaged;
  sum.flushes += part.flushes;
  add_time(sum.device_time, part.device_time);
}

}  // namespace

Span::Span(std::size_t slot, const Origin& origin, ProcessId checkpointer)
    : slot_(slot),
      checkpointer_(checkpointer),
      serial_(origin.serial),
      figures_{.begin = origin.time, .modelled = origin.modelled, .peak_dirty = origin.dirty} {}

Actor Span::charged(Actor actor, const trace::Event& event) const {
  const bool foreign =
      checkpointer_ != 0 && actor == Actor::checkpointer && event.process != checkpointer_;
  return foreign ? Actor::other : actor;
}

void Span::add_write(const Transfer& write, postgres::Role role, Bytes growth) {
  const Actor actor = charged(write.actor, write.event);
  Activity& activity = activities_[actor];
  place(write, activity.written, write.relation ? &activity.relation_written : nullptr);
  if (write.relation && growth != 0) {
    ++activity.extensions;
    activity.extended_bytes += growth;
  }
  if (actor == Actor::wal) {
    ++wal_user(role).use.writes;
    wal_user(role).use.written_bytes += write.event.length;
  }
  Histograms& histograms = histograms_of(actor, role);
  add_if_finished(histograms.writes, write.event);
  if ((write.event.flags & trace::kSynchronous) != 0) {
    add_if_finished(histograms.synchronous_writes, write.event);
  }
}

void Span::add_call(const trace::Event& event, Actor actor, postgres::Role role, bool on_relation) {
  using trace::Op;
  actor = charged(actor, event);
  Activity& activity = activities_[actor];
  if (event.outcome.error != 0) {
    ++activity.failed_calls;
  } else if (event.op == Op::read) {
    ++activity.reads;
    activity.read_bytes += event.length;
    if (actor != Actor::wal) return;
    ++wal_user(role).use.reads;
    wal_user(role).use.read_bytes += event.length;
  } else if (event.op == Op::hint) {
    ++activity.hints;
    if ((event.flags & trace::kFadvise) != 0) ++activity.fadvises;
    add_if_finished(histograms_of(actor, role).hints, event);
  } else if (trace::is_sync(event.op)) {
    ++activity.syncs;
    if (on_relation) ++activity.relation_syncs;
    if (actor == Actor::wal) ++wal_user(role).use.syncs;
    add_if_finished(histograms_of(actor, role).syncs, event);
  }
}

void Span::add_allocation(const trace::Event& event, Actor actor, Bytes growth) {
  Activity& activity = activities_[charged(actor, event)];
  ++activity.allocations;
  activity.extended_bytes += growth;
}

void Span::add_request(const Transfer& request) {
  using trace::Op;
  const trace::Event& event = request.event;
  Activity& activity = activities_[charged(request.actor, event)];
  if (event.op == Op::device_write) {
    place(request, activity.issued);
    activity.issued_parts += event.parts;
  } else if (event.op == Op::device_flush) {
    ++activity.flushes;
  } else {
    place(request, event.op == Op::destage ? activity.destaged : activity.fetched);
  }
  add_time(activity.device_time, event.outcome.service);

  figures_.modelled = true;
  if (event.device >= figures_.devices.size()) figures_.devices.resize(event.device + 1);
  figures_.devices[event.device] += DeviceWork::of(event);
}

// Compares a transfer with its predecessor. A run is counted from its first transfer and moves to
// the next class as it grows, so the counts are right whenever the span ends.
void Span::place(const Transfer& transfer, Order& order, Order* also) const {
  const bool compared = transfer.trail.serial > serial_;
  // Arithmetic and not branches: the direction of an unsorted stream cannot be predicted.
  const unsigned counts = compared ? 1 : 0;
  const unsigned ascending = counts & static_cast<unsigned>(transfer.ascending);
  const unsigned adjacent = counts & static_cast<unsigned>(transfer.adjacent);
  const double distance = compared ? transfer.distance : 0;

  auto& runs = transfer.trail.runs;
  if (slot_ >= runs.size()) runs.resize(slot_ + 1);
  std::uint32_t& run = runs[slot_];
  const bool own = charged(transfer.actor, transfer.event) == transfer.actor;
  const bool continues = transfer.continues && compared && own && run != 0 && run != UINT32_MAX;
  run = continues ? run + 1 : 1;

  const auto count_in = [&](Order* target) {
    ++target->count;
    target->bytes += transfer.event.length;
    target->compared += counts;
    target->ascending += ascending;
    target->adjacent += adjacent;
    target->distance += distance;
    if (continues) --target->runs_by_length[run_class(run - 1)];
    ++target->runs_by_length[run_class(run)];
    target->longest_run = std::max<std::uint64_t>(target->longest_run, run);
  };
  count_in(&order);
  if (also != nullptr) count_in(also);
  if (!own) run = 0;
}

Span::Histograms& Span::Histograms::operator+=(const Histograms& other) {
  writes += other.writes;
  syncs += other.syncs;
  hints += other.hints;
  synchronous_writes += other.synchronous_writes;
  return *this;
}

Latency Span::Histograms::durable_latency() const {
  return Latency::of(Histogram(syncs) += synchronous_writes);
}

void Span::Histograms::describe(Activity& activity) const {
  activity.write_latency = Latency::of(writes);
  activity.sync_latency = Latency::of(syncs);
  activity.durable_latency = durable_latency();
  activity.hint_latency = Latency::of(hints);
}

Figures Span::figures(Time end) const {
  Figures figures = figures_;
  figures.end = std::max(end, figures.begin);
  Histograms wal;
  for (std::size_t role = 0; role < wal_users_.size(); ++role) {
    const auto& [use, histograms] = wal_users_[role];
    wal += histograms;
    if (use.writes + use.reads + use.syncs == 0) continue;
    WalUse& listed = figures.wal_users.emplace_back(use);
    listed.role = static_cast<postgres::Role>(role);
    listed.durable_latency = histograms.durable_latency();
  }
  Histograms all;
  for (const Actor actor : kActors) {
    if (!activities_[actor].took_part()) continue;
    Activity activity = activities_[actor];
    const Histograms& own = actor == Actor::wal ? wal : histograms_[actor];
    own.describe(activity);
    figures.actors.add(actor, activity);
    add_counts(figures.all, activity);
    all += own;
  }
  all.describe(figures.all);
  return figures;
}

}  // namespace orderfs::stats
