// A call that the engine has taken and not yet answered, and the handle on which it was made.
//
// No thread waits with a call. It goes through these steps, as far as it needs them, and whichever
// thread finishes the last one replies:
//
//   the model ──► a fault's delay ──► the lander ──► a sync or hint on the host ──► the reply
#pragma once

#include <boost/intrusive/list.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fs/engine/surroundings.h"
#include "fs/store/open_file.h"
#include "scheduler/machine.h"
#include "trace/writer.h"

namespace orderfs::fs {

// One open() of the application's.
struct Handle {
  explicit Handle(std::shared_ptr<OpenFile> opened)
      : file(std::move(opened)), errors_seen(file->errors.cursor_for_new_handle()) {}

  const std::shared_ptr<OpenFile> file;
  SyncErrors::Cursor errors_seen;
  std::atomic<Access> advice = Access{};  // what posix_fadvise has said about its reads
  // Every path that the file is known by. It takes the names' lock, so only faults use it.
  std::function<std::vector<std::string>()> paths;
};

struct Call : boost::intrusive::list_base_hook<> {
  enum class HostStep : std::uint8_t { none, sync, hint };

  Request request;
  Handle* handle = nullptr;  // the kernel releases no handle that has a call outstanding
  trace::Event event;
  std::optional<trace::Writer::Handle> record;  // of the event, in the trace
  SyncScope sync = SyncScope::none;
  HostStep host_step = HostStep::none;

  Time arrived;
  Time due;  // when the model and a fault's delay let it go
  Stage stage = Stage::none;
  Duration fault_delay{};
  bool abandoned = false;  // it has been answered, and only the model still knows of it

  int error = 0;
  Bytes bytes = 0;
  std::vector<char> data;  // of a read

  void fail(int cause) {
    error = cause;
    bytes = 0;
  }
  Reply reply() const { return {event.op, error, bytes, data.data()}; }
  bool has(trace::Flag flag) const { return (event.flags & flag) != 0; }

  scheduler::Ticket ticket() { return reinterpret_cast<scheduler::Ticket>(this); }
  static Call& of(scheduler::Ticket ticket) { return *reinterpret_cast<Call*>(ticket); }
};

using CallList = boost::intrusive::list<Call>;

// The calls that wait for time to pass: those parked in the model, and those that a fault delays.
// Not thread-safe.
class WaitingCalls {
 public:
  ~WaitingCalls() { parked_.clear(); }

  void park(Call& call) { parked_.push_back(call); }
  void unpark(Call& call) { parked_.erase(parked_.iterator_to(call)); }
  // Until Call::due.
  void delay(Call& call) { delayed_.emplace(call.due, &call); }

  // Removes a delayed call that is due by `time`, and returns it. Null if there is none.
  Call* take_due(Time time) {
    return delayed_.empty() || next_due() > time ? nullptr
                                                 : delayed_.extract(delayed_.begin()).mapped();
  }
  Time next_due() const { return delayed_.empty() ? Time::max() : delayed_.begin()->first; }

  // Removes the delayed calls that `chosen` picks, and returns them.
  template <typename Choice>
  std::vector<Call*> take_delayed(Choice chosen) {
    std::vector<Call*> taken;
    std::erase_if(delayed_, [&](const auto& entry) {
      if (!chosen(*entry.second)) return false;
      taken.push_back(entry.second);
      return true;
    });
    return taken;
  }

  std::vector<Call*> parked() {
    std::vector<Call*> calls;
    for (Call& call : parked_) calls.push_back(&call);
    return calls;
  }
  std::vector<Call*> all() {
    std::vector<Call*> calls = parked();
    for (const auto& [due, call] : delayed_) calls.push_back(call);
    return calls;
  }

  bool any_parked() const { return !parked_.empty(); }
  std::size_t size() const { return parked_.size() + delayed_.size(); }

 private:
  CallList parked_;
  std::multimap<Time, Call*> delayed_;
};

}  // namespace orderfs::fs
