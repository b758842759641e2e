#include "lab/replay/tally.h"

#include <utility>

#include "postgres/roles.h"
#include "trace/event.h"

namespace orderfs::lab {

void Tally::add(const trace::Event& event) {
  if (event.op == trace::Op::process) {
    name_process(event);
  } else if (trace::is_request(event.op)) {
    add_request(event);
    add_service(event.outcome.service, event.process);
  } else {
    add_call(event.op, event.flags, event.process, event.outcome.duration);
  }
}

void Tally::name_process(const trace::Event& definition) {
  if (definition.process >= checkpointers_.size()) checkpointers_.resize(definition.process + 1);
  checkpointers_[definition.process] =
      postgres::role_of(trace::title_of(definition)) == postgres::Role::checkpointer;
}

void Tally::add_request(const trace::Event& request) {
  stats::DeviceWork work = stats::DeviceWork::of(request);
  work.busy = {};  // add_service() has it
  figures_ += work;
  if (is_checkpointer(request.process)) figures_.checkpointer_writes += work.writes;
  if (work.reads + work.writes == 0) return;
  const Bytes from = std::exchange(position_[request.device], request.address + request.length);
  if (from == 0) return;
  figures_.seek_bytes += std::max(from, request.address) - std::min(from, request.address);
}

void Tally::add_service(Duration service, ProcessId origin) {
  add_time(figures_.busy, service);
  if (is_checkpointer(origin)) add_time(figures_.checkpointer_busy, service);
}

void Tally::add_call(trace::Op op, std::uint8_t flags, ProcessId process, Duration duration) {
  if (op == trace::Op::write && is_checkpointer(process)) ++figures_.checkpointer_calls;
  if (!trace::waits_for_durability(op, flags)) return;
  ++figures_.syncs;
  add_time(figures_.sync_time, duration);
  figures_.longest_sync = std::max(figures_.longest_sync, duration);
}

}  // namespace orderfs::lab
