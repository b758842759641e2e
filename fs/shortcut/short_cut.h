// The daemon's side of the short cut, whose terms and invariants are in control/short_cut.h. It
// takes the short cut away wherever FUSE needs the file; Grants gives it. Thread-safe.
//
// The board, the leases and the rings are under the engine's lock. A file's limit changes only
// under its OpenFile::gate, which is kept until the calls past a lowered limit have been stopped.
#pragma once

#include "fs/shortcut/grants.h"

namespace orderfs::fs {

class ShortCut {
 public:
  // While one lives, every call takes the slow way. Settings and faults change only under one.
  class Pause {
   public:
    explicit Pause(ShortCut& short_cut) : short_cut_(short_cut) { short_cut.pause(); }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { short_cut_.resume(); }

   private:
    ShortCut& short_cut_;
  };

  ShortCut(Engine& engine, trace::Writer& trace, bool reads_traced);
  ~ShortCut();

  // There is no short cut without this, which needs the wall clock. It lasts as long as the result.
  [[nodiscard]] std::jthread start();
  // Takes it away for good, and records what is left in the rings.
  void stop();
  bool is_possible() const { return board_.is_up(); }

  // Takes one step of the protocol, and fills in the reply. Returns 0 or an errno value.
  int serve(pid_t thread, OpenHandle& handle, orderfs_short_cut& message,
            const Grants::DropPages& drop);

  // Whether a new handle is likely to get a lease, so that hearing of its closes is worth the cost.
  bool expects_lease(const OpenHandle& handle) const;
  // Comes before each read or write by FUSE: the kernel may now cache the pages from `offset` on.
  void make_way(pid_t thread, OpenFile& file, Bytes offset);
  // As Files::truncate().
  int truncate(pid_t thread, OpenFile& file, Bytes size);
  // The handle was closed, or is used in another way from now on.
  void end_lease(pid_t thread, OpenHandle& handle);

 private:
  void pause();
  void resume();
  void show_settings() REQUIRES(core_.mutex);
  void lower(pid_t thread, OpenFile& file, Bytes offset) REQUIRES(file.gate);

  Core& core_;
  Files& files_;
  Board board_;
  Leases leases_{board_};
  Rings rings_;
  Sweeper sweeper_{core_, board_, rings_};
  Grants grants_;
  unsigned pauses_ GUARDED_BY(core_.mutex) = 0;
};

}  // namespace orderfs::fs
