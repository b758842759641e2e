#include "fs/shortcut/grants.h"

namespace orderfs::fs {
namespace {

constexpr std::size_t kMostRings = 2048;
// Dropping pages may wait for requests, so it must never occupy every worker.
constexpr unsigned kMostDropping = 8;

}  // namespace

bool Grants::on_offer(const OpenFile& file) {
  return board_.is_open() && !core_.crashed() && !calls_.has_faults() &&
         core_.store.find(file.id) == nullptr;
}

int Grants::give_board(pid_t thread, orderfs_short_cut& message) {
  message.now = (board_.zero() + core_.surroundings.clock.now().time_since_epoch()).count();
  return hand_over(message, Processes::process_of(thread), board_.descriptor()) ? 0 : EOPNOTSUPP;
}

int Grants::give_ring(pid_t thread, const orderfs_short_cut& message) {
  SharedMemory<orderfs_ring> memory("orderfs-ring", SharedMemory<orderfs_ring>::Clients::write);
  if (!memory.memory) return EAGAIN;
  const Fd for_client = std::move(memory.fd);
  const auto ring = std::make_shared<Ring>(std::move(memory), board_.zero(), thread,
                                           Processes::process_of(thread));
  if (!hand_over(message, ring->process, for_client.get())) return EOPNOTSUPP;
  const Core::Turn turn(core_, thread);
  if (const auto old = rings_.of(thread)) rings_.remove(*old);  // from before an exec
  if (rings_.all().size() == kMostRings) return EAGAIN;
  ring->id = turn.process;
  ring->checked = core_.driver.now();
  rings_.add(ring);
  sweeper_.wake();
  return 0;
}

int Grants::give_lease(pid_t thread, OpenHandle& handle, orderfs_short_cut& message) {
  OpenFile& file = *handle.file;
  // The mount is nosuid, and the backing directory need not be.
  if (handle.inode->set_id) return EOPNOTSUPP;
  Access access = handle.advice;
  access.direct = (message.traits & ORDERFS_TRAIT_DIRECT) != 0;
  access.no_atime = (message.traits & ORDERFS_TRAIT_NO_ATIME) != 0;
  const std::shared_ptr<HostFile> host = handle.inode->host.lock();
  const Fd backing = KeptFd::has_room() ? host->reopen(handle.access, access) : Fd();
  if (!backing) return EAGAIN;
  // The new descriptor will hear of later failures, but not of one that another has heard of.
  if (const int error = host->take_writeback_error()) file.errors.note(error);

  pid_t process = 0;
  {
    const Lock gate(file.gate);
    const Core::Turn turn(core_);
    const auto ring = rings_.of(thread);
    const Lease* lease = ring && on_offer(file) ? leases_.grant(handle, ring->process) : nullptr;
    if (lease == nullptr) return EAGAIN;
    handle.leased = handle.inode->was_lent = true;
    leases_.show(*lease->leased);
    process = ring->process;
    message.slot = lease->slot;
    message.serial = board_.serial(lease->slot);
  }
  message.inode = handle.inode->key.second;
  message.traits = (handle.uncached ? ORDERFS_TRAIT_UNCACHED : 0) |
                   (handle.sees_closes ? ORDERFS_TRAIT_SEES_CLOSES : 0);
  return hand_over(message, process, backing.get()) ? 0 : EAGAIN;
}

int Grants::clear(const OpenHandle& handle, orderfs_short_cut& message, const DropPages& drop) {
  OpenFile& file = *handle.file;
  Bytes from = 0;
  {
    const Lock gate(file.gate);
    const Core::Turn turn(core_);
    const Lease* lease = leases_.find(handle);
    if (lease == nullptr) return EAGAIN;
    const int answer = begin_round(*lease->leased, message.clearing);
    leases_.show(*lease->leased);
    if (answer != EINPROGRESS) return answer;
    from = lease->leased->clearing.clear();
  }
  const bool dropped = drop(from);
  const Lock lock(core_.mutex);
  --dropping_;
  if (LeasedFile* leased = leases_.find(file))
    leased->clearing.note_dropped(message.clearing, dropped);
  return EINPROGRESS;
}

// First ends the `round` from which the client has come back. Returns EINPROGRESS for a new one.
int Grants::begin_round(LeasedFile& leased, std::uint64_t& round) {
  Clearing& clearing = leased.clearing;
  const Time now = core_.driver.now();
  const bool is_back = clearing.awaits(round);
  if (!is_back && clearing.is_under_way(now)) return EBUSY;
  if (is_back) clearing.end_round();
  clearing.end();
  if (!on_offer(*leased.file) || dropping_ == kMostDropping) {
    clearing.put_off(now);
    return EAGAIN;
  }
  if (clearing.clear() == kEndOfFile) return 0;
  if (!is_back && (round != 0 || now < clearing.not_before())) return EAGAIN;
  if (!is_back) clearing.begin(now);
  round = ++last_round_;
  if (!clearing.begin_round(round, now)) return EAGAIN;
  leased.file->leased_below = kEndOfFile;
  rings_.wake();
  ++dropping_;
  return EINPROGRESS;
}

int Grants::drain(pid_t thread, const orderfs_short_cut& message) {
  const Core::Turn turn(core_);
  const auto ring = rings_.of(thread);
  if (!ring || core_.crashed()) return EAGAIN;
  rings_.catch_up(*ring, message.events);
  return 0;
}

}  // namespace orderfs::fs
