// The engine's side of the calls that may have to wait. It records each one, applies the user's
// faults, moves its bytes and gives it to the model. Thread-safe.
//
// Every request gets one reply, at once or later.
#pragma once

#include "fs/engine/faults.h"
#include "fs/engine/files.h"

namespace orderfs::fs {

struct WriteFlags {
  bool direct = false;
  bool mapped = false;      // the kernel's writeback of a shared mapping
  bool past_cache = false;  // the kernel's pages do not get these bytes
  SyncScope sync = SyncScope::none;
};

struct ReadFlags {
  bool direct = false;
  bool no_atime = false;
  bool for_cache = false;  // the kernel fills its pages, and may be reading ahead
};

struct CallCounts {
  std::uint64_t writes = 0;
  std::uint64_t compared_writes = 0;  // those that followed another write of their file
  std::uint64_t ascending_writes = 0;
  Bytes written = 0;
  std::uint64_t syncs = 0;
  std::uint64_t by_shim = 0;
  std::uint64_t recorded = 0;          // reads, writes, syncs and hints
  std::uint64_t by_short_cut = 0;      // of those
  std::uint64_t memory_shortages = 0;  // each landed all held bytes early
};

class Calls {
 public:
  Calls(Core& core, Files& files) : core_(core), files_(files) {}

  void write(Request request, Handle& handle, Bytes offset, std::span<const char> bytes,
             WriteFlags flags);
  void read(Request request, Handle& handle, Range range, ReadFlags flags);
  void sync(Request request, Handle& handle, SyncScope scope);
  void hint(Request request, Handle& handle, const Hint& hint);
  // Calls `done` before the reply, if it has succeeded.
  void fallocate(Request request, Handle& handle, int mode, Range range,
                 const std::function<void()>& done);
  // Counts a read, write or sync that a client made on the backing file, and tells the model. The
  // caller has a turn, and then records it.
  void note_short_cut(OpenFile& file, const trace::Event& call);

  // Adds a fault, after removing all others and ending their delays if `clear` is set. Returns
  // those in force. Throws UsageError, and then changes nothing.
  std::vector<Fault> edit_faults(bool clear, const std::optional<Fault>& add);
  std::vector<Fault> faults();
  bool has_faults() const;  // the caller has a turn
  CallCounts counts();

 private:
  using Paths = std::vector<std::string>;

  // After a power cut the call comes back failed.
  Call& admit(const Core::Turn& turn, Request request, Handle& handle, const trace::Event& event)
      REQUIRES(core_.mutex);
  Paths paths_for_faults(const Handle& handle) const EXCLUDES(core_.mutex);
  void inject(Call& call, Fault::On on, const Paths& paths) REQUIRES(core_.mutex);
  bool on_real_device(FileId file) REQUIRES(core_.mutex);

  int make_room(OpenFile& file, Range range) EXCLUDES(core_.mutex);
  int refusal_to_hold() REQUIRES(core_.mutex);
  void count_write(OpenFile& file, Range range) REQUIRES(core_.mutex);
  int mend_stale_bytes(Handle& handle, const KernelPages::Claim& claim, Bytes offset,
                       std::span<const char>& bytes) EXCLUDES(core_.mutex);
  void write_through(Call& call, std::span<const char> bytes, KernelPages::Claim& claim)
      EXCLUDES(core_.mutex);
  Transfer fetch(Handle& handle, Bytes offset, std::span<char> out, ReadFlags flags)
      EXCLUDES(core_.mutex);

  Core& core_;
  Files& files_;
  Faults faults_ GUARDED_BY(core_.mutex);
  std::atomic<bool> faults_were_set_ = false;  // since they were last cleared
  CallCounts counts_ GUARDED_BY(core_.mutex);
};

}  // namespace orderfs::fs
