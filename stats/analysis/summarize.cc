#include "stats/analysis/summarize.h"

#include "base/error.h"
#include "base/text.h"
#include "stats/analysis/exposure.h"
#include "stats/analysis/lateness.h"
#include "stats/analysis/ledger.h"
#include "stats/analysis/stalls.h"
#include "stats/analysis/stretches.h"

namespace orderfs::stats {
namespace {

constexpr std::size_t kListedFiles = 20;

bool changes_file(trace::Op op) {
  using trace::Op;
  return op == Op::truncate || op == Op::fallocate || op == Op::unlink || op == Op::remove;
}

SummaryOptions with_names_beside(const std::filesystem::path& trace, SummaryOptions options) {
  if (!options.names) options.names = postgres::RelationNames::beside(trace);
  return options;
}

}  // namespace

SummaryOptions SummaryOptions::of(const Source& source) {
  const Window& window = source.window;
  return {.from_mark = window.from_mark,
          .to_mark = window.to_mark,
          .from = window.from,
          .to = window.to,
          .roles = source.roles,
          .live = source.live,
          .shrunken = source.shrunken};
}

class Summarizer::Impl {
 public:
  Impl(const trace::Header& header, SummaryOptions options)
      : names_(std::move(options.names).value_or(postgres::RelationNames())),
        catalog_(std::move(options.roles)),
        ledger_(catalog_, names_),
        stretches_({options.from_mark, options.to_mark, options.from, options.to}, catalog_,
                   ledger_, std::move(options.on_checkpoint)),
        facts_{.header = header,
               .shrunken = options.shrunken,
               .actor_names = catalog_.actor_names(),
               .has_rules = catalog_.has_rules(),
               .live = options.live} {}

  void add(const trace::Event& event) {
    using trace::Op;
    stretches_.advance(event);
    switch (event.op) {
      case Op::file:
      case Op::process:
        catalog_.add(event);
        if (event.op == Op::file) ledger_.note_change(event);
        break;
      case Op::device_read:
      case Op::device_write:
      case Op::device_flush:
      case Op::destage:
        add_request(event);
        break;
      case Op::mark:
        if (is_user_mark(event)) stretches_.add_user_mark(event.text);
        stretches_.checkpoints().follow(event, postgres::Role::other, catalog_.file(0), [] {});
        break;
      case Op::set:
        stretches_.add_settings(event.text);
        break;
      case Op::sample:
        stretches_.add_sample(*event.gauges);
        break;
      case Op::lost:
        stretches_.checkpoints().add_loss(event.length);
        break;
      case Op::fault:
        if (stretches_.inside()) ++facts_.faults;
        break;
      case Op::crash:
        if (stretches_.inside()) facts_.crash = event.time;
        break;
      default:
        add_call(event);
    }
  }

  Summary summary(bool complete, std::uint64_t lost_events) const {
    Summary summary = facts_;
    stretches_.describe(summary);
    if (summary.settings.contains(kWhatIfKey)) summary.what_if = summary.settings.at(kWhatIfKey);
    summary.events = stretches_.serial();
    summary.lost_events = lost_events;
    summary.complete = complete;
    summary.lateness = lateness_.latency();
    summary.late_share = lateness_.late_share();
    summary.shim_missing = server_synced_ && !server_used_shim_;
    summary.slowest_syncs = stalls_.slowest(kOtherSync, ledger_);
    summary.slowest_wal_flushes = stalls_.slowest(kWalFlush, ledger_);
    exposure_.list(catalog_, summary);
    summary.files = ledger_.busiest_files(kListedFiles);
    add_warnings(summary);
    return summary;
  }

 private:
  friend Summarizer;

  struct Call {
    const trace::Event& event;
    const Catalog::Process& process;
    const Catalog::File& file;
    Actor actor;
  };
  // A destage does not pass through the queue, so it is compared only with other destages.
  struct DeviceTrails {
    Trail issued;
    Trail destaged;
  };

  void add_call(const trace::Event& event) {
    const Catalog::Process& process = catalog_.process(event.process);
    const Catalog::File& file = catalog_.file(event.file);
    const Call call{event, process, file, catalog_.actor(process, file)};
    stretches_.checkpoints().follow(event, process.role, file, [&] { count_call(call); });
  }

  void count_call(const Call& call) {
    const trace::Event& event = call.event;
    const bool succeeded = event.outcome.error == 0;
    if (stretches_.inside()) note_reliability(call);
    if (succeeded) exposure_.add(event, catalog_, ledger_);
    if (succeeded && event.op == trace::Op::write) {
      add_write(call);
    } else {
      const bool relation = call.file.info.kind == postgres::FileKind::relation;
      stretches_.each_span(
          [&](Span& span) { span.add_call(event, call.actor, call.process.role, relation); });
      if (succeeded && is_sync(event.op)) add_sync(call);
      if (succeeded && changes_file(event.op)) add_change(call);
    }
  }

  void note_reliability(const Call& call) {
    const trace::Event& event = call.event;
    if ((event.flags & trace::kUnfinished) != 0) ++facts_.unfinished_calls;
    if (!facts_.header.replayed) lateness_.add(event.outcome);
    if (call.process.role == postgres::Role::other) return;
    facts_.postgres = true;
    server_synced_ = server_synced_ || is_sync(event.op);
    server_used_shim_ = server_used_shim_ || (event.flags & trace::kShim) != 0;
  }

  void add_write(const Call& call) {
    const trace::Event& event = call.event;
    Ledger::Account& account = ledger_.account(event.file);
    Ledger::Writer& writer = account.writer(call.actor);
    const Bytes end = event.offset + event.length;
    const Transfer write{event, call.actor, event.offset, writer.trail,
                         call.file.info.kind == postgres::FileKind::relation};
    const Bytes growth = end - std::min(end, account.size);
    stretches_.each_span([&](Span& span) { span.add_write(write, call.process.role, growth); });
    write.extend_trail(stretches_.serial());
    if (stretches_.inside()) {
      ++account.writes;
      account.bytes += event.length;
      if ((event.flags & trace::kSynchronous) != 0) consider_stall(call);
    }
    ledger_.note_write(event, account, writer);
  }

  void add_change(const Call& call) {
    const Ledger::Account& account = ledger_.account(call.event.file);
    const Bytes before = account.size;
    ledger_.note_change(call.event);
    if (call.event.op != trace::Op::fallocate || account.size == before ||
        call.file.info.kind != postgres::FileKind::relation)
      return;
    stretches_.each_span(
        [&](Span& span) { span.add_allocation(call.event, call.actor, account.size - before); });
  }

  void add_sync(const Call& call) {
    if (stretches_.inside()) {
      if (call.event.op != trace::Op::syncfs) ++ledger_.account(call.event.file).syncs;
      consider_stall(call);
    }
    ledger_.note_sync(call.event);
  }

  void consider_stall(const Call& call) {
    const trace::Event& event = call.event;
    const bool one_file = event.op != trace::Op::syncfs;
    const StallKind kind = catalog_.flushes_wal(event) ? kWalFlush : kOtherSync;
    if ((event.flags & trace::kUnfinished) != 0 || !stalls_.wants(kind, event.outcome.duration)) {
      return;
    }
    const Checkpoints::Position position = stretches_.checkpoints().position_of(event);
    Stall stall{.time = event.time,
                .duration = event.outcome.duration,
                .late = event.outcome.late,
                .op = event.op,
                .stage = event.outcome.stage,
                .role = std::string(catalog_.role_name(call.process, call.file)),
                .of_server = call.process.role != postgres::Role::other,
                .pid = call.process.pid,
                .path = call.file.path,
                .name = names_.describe(call.file.path),
                .checkpoint = position.number,
                .phase = position.phase};
    if (event.op == trace::Op::write) {
      stall.shares[call.actor] = {{}, 1, event.length};
    } else if (one_file) {
      for (const Ledger::Writer& writer : ledger_.account(event.file).writers) {
        stall.shares[writer.trail.actor] = {{}, writer.unsynced_writes, writer.unsynced_bytes};
      }
    }
    stalls_.add_sync(kind, std::move(stall), one_file ? event.file : 0);
  }

  void add_request(const trace::Event& event) {
    const Actor actor = catalog_.actor(event);
    DeviceTrails& trails = device_trails_[event.device];
    const Transfer request{event, actor, event.address,
                           event.op == trace::Op::destage ? trails.destaged : trails.issued};
    stretches_.each_span([&](Span& span) { span.add_request(request); });
    if (event.op != trace::Op::device_flush) request.extend_trail(stretches_.serial());
    if (event.file != 0) ledger_.account(event.file).device = event.device;
    stalls_.add_request(event, actor);
    const bool real = stretches_.settings().is_real(event.device);
    if (stretches_.inside()) (real ? facts_.real_device : facts_.modelled_device) = true;
  }

  postgres::RelationNames names_;
  Catalog catalog_;
  Ledger ledger_;
  Exposure exposure_;
  Stretches stretches_;
  StallFinder stalls_;
  std::array<DeviceTrails, 256> device_trails_{};
  Summary facts_;  // those of its members that are counted here
  Lateness lateness_;
  bool server_synced_ = false;
  bool server_used_shim_ = false;
};

Summarizer::Summarizer(const trace::Header& header, SummaryOptions options)
    : impl_(std::make_unique<Impl>(header, std::move(options))) {}
Summarizer::~Summarizer() = default;

void Summarizer::add(const trace::Event& event) { impl_->add(event); }
const Catalog& Summarizer::catalog() const { return impl_->catalog_; }
const Checkpoints& Summarizer::checkpoints() const { return impl_->stretches_.checkpoints(); }

Summary Summarizer::summary(bool complete, std::uint64_t lost_events) const {
  return impl_->summary(complete, lost_events);
}

Summary summarize(const std::filesystem::path& trace, SummaryOptions options,
                  const EventListener& listener) try {
  trace::Reader reader(trace);
  Summarizer summarizer(reader.header(), with_names_beside(trace, std::move(options)));
  while (const trace::Event* event = reader.next()) {
    summarizer.add(*event);
    if (listener) listener(*event, summarizer);
  }
  return summarizer.summary(reader.complete(), reader.lost_events());
} catch (const std::bad_alloc&) {
  throw Error("there is not enough memory for the files and processes of {}",
              printable(trace.native()));
}

Summary summarize(const Source& source) {
  return summarize(source.trace, SummaryOptions::of(source));
}

Follower::Follower(const std::filesystem::path& trace)
    : reader_(trace), summarizer_(reader_.header(), with_names_beside(trace, {})) {}

Summary Follower::catch_up() {
  reader_.refresh();
  while (const trace::Event* event = reader_.next()) summarizer_.add(*event);
  return summarizer_.summary(reader_.complete(), reader_.lost_events());
}

}  // namespace orderfs::stats
