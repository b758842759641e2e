// The checkpoints of all the servers on a mount. Each checkpointer has a tracker of its own, so the
// checkpoints of different servers may overlap. Not thread-safe.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "postgres/checkpoint_tracker.h"
#include "stats/analysis/catalog.h"
#include "stats/analysis/ledger.h"
#include "stats/analysis/span.h"
#include "stats/analysis/summary.h"

namespace orderfs::stats {

// Is told of each checkpoint that finished, inside the window or not.
using CheckpointListener = std::function<void(const postgres::Checkpoint&)>;

class Checkpoints {
 public:
  struct Position {
    std::uint64_t number = 0;  // 0: no checkpoint is under way
    postgres::Phase phase = postgres::Phase::idle;
  };

  // `origin` is where a span would start now, and is empty outside the window.
  Checkpoints(const Catalog& catalog, Ledger& ledger,
              std::function<std::optional<Span::Origin>()> origin, CheckpointListener listener)
      : catalog_(catalog),
        ledger_(ledger),
        origin_(std::move(origin)),
        listener_(std::move(listener)) {}

  // Takes a call or a mark. `count` adds it to the spans: it runs after the event has moved its
  // checkpoint to a new phase, and before the event begins or ends a checkpoint.
  template <typename Count>
  void follow(const trace::Event& event, postgres::Role role, const Catalog::File& file,
              Count count) {
    if (file.info.kind == postgres::FileKind::control) note_control_file(event, role, file);
    Server* server = server_of(event, role);
    const Step step =
        server != nullptr ? server->tracker.observe(event, role, file.info.kind) : Step::none;
    count();
    if (server != nullptr) take(*server, step, event, file);
  }
  void add_loss(std::uint64_t events);
  void close_window(Time now);

  template <typename Action>
  void each_span(Action action) {
    for (Server& server : servers_) {
      if (server.span) action(*server.span);
    }
  }

  // The checkpoint that `event` falls in: that of its own process, or else the latest to begin.
  Position position_of(const trace::Event& event) const;
  // Those that the listener has not been told of, as if they ended at `now`.
  std::vector<postgres::Checkpoint> untold(Time now) const;

  // Fills in the checkpoints, and the reasons why some may be missing. It needs
  // `summary.run`.
  void describe(Summary& summary) const;

 private:
  using Step = postgres::CheckpointTracker::Step;

  struct Server {
    bool in_use = false;
    ProcessId checkpointer = 0;
    postgres::CheckpointTracker tracker;
    std::optional<std::string> data_directory;
    std::set<std::string, std::less<>> homes;  // of the files that it wrote or synced
    // Of its latest checkpoint:
    std::uint64_t number = 0;
    bool open = false;
    std::uint64_t lost_events = 0;
    std::optional<Span> span;                 // while it is open, if it began inside the window
    std::optional<CheckpointSummary> ending;  // as it stood when it may have ended
  };

  Server* server_of(const trace::Event& event, postgres::Role role);
  void note_control_file(const trace::Event& event, postgres::Role role, const Catalog::File& file);
  void note_checkpointer_call(Server& server, const trace::Event& event, const Catalog::File& file);
  void take(Server& server, Step step, const trace::Event& event, const Catalog::File& file);
  void open(Server& server);
  void note_ending(Server& server, const postgres::Checkpoint& seen);
  void close(Server& server, const postgres::Checkpoint& seen);
  void retire(Server& server, Time now);
  void retire_predecessors(const Server& server, Time now);
  bool owns(const Server& server, const Catalog::File& file) const;
  static CheckpointSummary summary_of(const Server& server, const postgres::Checkpoint& seen);
  static CheckpointSummary summary_at(const Server& server, Time now);

  const Catalog& catalog_;
  Ledger& ledger_;
  std::function<std::optional<Span::Origin>()> origin_;
  CheckpointListener listener_;

  std::vector<Server> servers_;
  std::vector<CheckpointSummary> closed_;
  std::uint64_t begun_ = 0;
  std::uint64_t opened_ = 0;  // of those, inside the window

  // Signs of checkpoints that cannot be found.
  std::set<std::string, std::less<>> data_directories_;  // where a server wrote its control file
  bool control_written_ = false;
  bool checkpointer_worked_ = false;
  std::uint64_t unknown_blocks_ = 0;  // that a checkpointer wrote to files of no known kind
};

}  // namespace orderfs::stats
