#include "fs/shortcut/short_cut.h"

namespace orderfs::fs {
namespace {

Bytes start_of_page(Bytes offset) {
  static const Bytes page = ::sysconf(_SC_PAGESIZE);
  return offset & ~(page - 1);
}

}  // namespace

ShortCut::ShortCut(Engine& engine, trace::Writer& trace, bool reads_traced)
    : core_(engine.core),
      files_(engine.files),
      board_(core_.surroundings.clock.host_zero(), reads_traced),
      rings_(core_, engine.calls, trace, leases_),
      grants_(engine, board_, leases_, rings_, sweeper_) {}

ShortCut::~ShortCut() { core_.set_inflow(nullptr); }

std::jthread ShortCut::start() {
  if (!board_.can_come_up()) return {};
  core_.set_inflow(&rings_);
  std::jthread sweeper = sweeper_.start();
  const Lock lock(core_.mutex);
  show_settings();
  return sweeper;
}

void ShortCut::stop() {
  if (!is_possible()) return;
  pause();
  const Core::Turn turn(core_);
  rings_.record_all([](const Lease&, const RingCall&) { return true; });
}

void ShortCut::show_settings() {
  const scheduler::Settings& settings = core_.driver.settings();
  board_.set_open(pauses_ == 0 && settings.passthrough() && settings.short_cut,
                  settings.durability == scheduler::Durability::host);
}

void ShortCut::pause() {
  if (!is_possible()) return;
  std::vector<std::shared_ptr<OpenFile>> files;
  {
    const Lock lock(core_.mutex);
    ++pauses_;
    show_settings();
    files = leases_.files();
  }
  for (const std::shared_ptr<OpenFile>& file : files) {
    const Lock gate(file->gate);
    lower(0, *file, 0);
  }
  const Core::Turn turn(core_);
  rings_.rest();
}

void ShortCut::resume() {
  if (!is_possible()) return;
  const Lock lock(core_.mutex);
  --pauses_;
  show_settings();
}

void ShortCut::lower(pid_t thread, OpenFile& file, Bytes offset) {
  offset = start_of_page(offset);
  if (file.leased_below <= offset) return;
  std::vector<Straggler> stragglers;
  {
    const Lock lock(core_.mutex);
    LeasedFile& leased = *leases_.find(file);
    leased.clearing.note_cached_from(offset);
    if (!board_.is_open()) leased.clearing.forget_rest();
    leases_.show(leased);
    stragglers = rings_.stragglers([&](const Lease& lease, const RingCall& call) {
      return lease.leased == &leased && (trace::is_sync(call.op) || call.range.end() > offset);
    });
  }
  stop_stragglers(std::move(stragglers), thread, core_.surroundings.workers);
  file.leased_below = offset;
}

// A clearing that begins after this test drops the request's pages, which the kernel already has.
void ShortCut::make_way(pid_t thread, OpenFile& file, Bytes offset) {
  if (file.leased_below <= start_of_page(offset)) return;
  const Lock gate(file.gate);
  lower(thread, file, offset);
}

int ShortCut::truncate(pid_t thread, OpenFile& file, Bytes size) {
  const Lock gate(file.gate);
  lower(thread, file, size);
  return files_.truncate(thread, file, size);
}

void ShortCut::end_lease(pid_t thread, OpenHandle& handle) {
  if (!handle.leased) return;
  OpenFile& file = *handle.file;
  const Lock gate(file.gate);
  Lease* ended = nullptr;
  const auto is_on_it = [&](const Lease& lease, const RingCall&) { return &lease == ended; };
  std::vector<Straggler> stragglers;
  {
    const Lock lock(core_.mutex);
    ended = leases_.find(handle);
    if (ended == nullptr) return;
    ended->ending = true;
    leases_.show(*ended->leased);
    stragglers = rings_.stragglers(is_on_it);
  }
  stop_stragglers(std::move(stragglers), thread, core_.surroundings.workers);
  const Core::Turn turn(core_);
  rings_.record_all(is_on_it);
  if (leases_.remove(*ended)) file.leased_below = 0;
  handle.leased = false;
}

bool ShortCut::expects_lease(const OpenHandle& handle) const {
  return board_.is_open() && !handle.file->directory &&
         (handle.access != O_RDONLY || handle.uncached || handle.file->leased_below > 0);
}

int ShortCut::serve(pid_t thread, OpenHandle& handle, orderfs_short_cut& message,
                    const Grants::DropPages& drop) {
  // A caller in another pid namespace has no id here, so we could not see it stop or die.
  if (!is_possible() || thread == 0 || handle.file->directory || handle.access == O_ACCMODE) {
    return EOPNOTSUPP;
  }
  message.mount = board_.id();
  switch (message.step) {
    case ORDERFS_STEP_BOARD:
      return grants_.give_board(thread, message);
    case ORDERFS_STEP_RING:
      return grants_.give_ring(thread, message);
    case ORDERFS_STEP_LEASE:
      return grants_.give_lease(thread, handle, message);
    case ORDERFS_STEP_CLEAR:
      return grants_.clear(handle, message, drop);
    case ORDERFS_STEP_DRAIN:
      return grants_.drain(thread, message);
    default:
      end_lease(thread, handle);
      return 0;
  }
}

}  // namespace orderfs::fs
