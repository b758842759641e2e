#include "fs/shortcut/board.h"

#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <cstring>

namespace orderfs::fs {
namespace {

// Before Linux 5.8, a late reply could bring back attributes that the kernel was told to drop.
bool kernel_is_fit() {
  utsname system{};
  return ::uname(&system) == 0 && ::strverscmp(system.release, "5.8") >= 0;
}

}  // namespace

// A client may map a new mount's board over an old one's, so serials start at random.
Board::Board(std::optional<Duration> zero, bool reads_traced) : zero_(zero.value_or(Duration())) {
  if (!zero || !kernel_is_fit() || ::getrandom(&id_, sizeof id_, GRND_NONBLOCK) != sizeof id_)
    return;
  last_serial_ = id_ / 2;
  using Memory = SharedMemory<orderfs_board>;
  auto shared = std::make_unique<Memory>("orderfs-board", Memory::Clients::read);
  if (!shared->memory) return;
  shared->memory->reads_traced = reads_traced;
  shared_ = std::move(shared);
}

// A robust pthread mutex would do the same, but would show the daemon's addresses to every client.
void Board::tie_to_this_thread() {
  robust_entry_.next = &robust_head_.list;
  robust_head_.list.next = &robust_entry_;
  robust_head_.futex_offset = reinterpret_cast<std::intptr_t>(&board().daemon) -
                              reinterpret_cast<std::intptr_t>(&robust_entry_);
  if (::syscall(SYS_set_robust_list, &robust_head_, sizeof robust_head_) != 0) return;
  std::atomic_ref(board().daemon) = ::gettid();
  up_ = true;
}

void Board::set_open(bool open, bool host_sync) {
  if (!up_) return;
  std::atomic_ref(board().host_sync) = host_sync;
  std::atomic_ref(board().open) = open_ = open;
}

void Board::count_leased_file(ino_t inode, int change) {
  std::atomic_ref(board().leased_files[inode % ORDERFS_BOARD_BUCKETS]) += change;
}

std::optional<std::uint32_t> Board::take_slot() {
  if (free_slots_.empty()) {
    if (used_slots_ == ORDERFS_BOARD_SLOTS) return std::nullopt;
    free_slots_.push_back(used_slots_++);
  }
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  std::atomic_ref(board().slots[slot].serial) = ++last_serial_;
  return slot;
}

void Board::free_slot(std::uint32_t slot) {
  show(slot, {});
  std::atomic_ref(board().slots[slot].serial) = 0;
  free_slots_.push_back(slot);
}

// Those who wait for a clearing find the new limit when it has ended.
void Board::show(std::uint32_t slot, const Terms& terms) {
  const auto on_host = [this](Time time) {
    return time == Time() ? 0 : (zero_ + time.time_since_epoch()).count();
  };
  orderfs_slot& shown = board().slots[slot];
  std::atomic_ref(shown.may_sync) = terms.may_sync;
  std::atomic_ref(shown.limit) = terms.limit;
  std::atomic_ref(shown.ask_after) = on_host(terms.ask_after);
  std::atomic_ref(shown.clearing_until) = on_host(terms.clearing_until);
}

}  // namespace orderfs::fs
