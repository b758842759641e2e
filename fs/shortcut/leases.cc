#include "fs/shortcut/leases.h"

#include <algorithm>

#include "fs/engine/processes.h"

namespace orderfs::fs {

LeasedFile* Leases::find(const OpenFile& file) {
  const auto found = files_.find(&file);
  return found == files_.end() ? nullptr : &found->second;
}

Lease* Leases::find(const OpenHandle& handle) {
  const LeasedFile* leased = find(*handle.file);
  if (leased == nullptr) return nullptr;
  const auto found = std::ranges::find(leased->leases, &handle, &Lease::handle);
  return found == leased->leases.end() ? nullptr : *found;
}

const Lease* Leases::allowing(pid_t process, const RingCall& call) const {
  const Lease* lease = call.slot < by_slot_.size() ? by_slot_[call.slot].get() : nullptr;
  if (lease == nullptr || call.range.end() > lease->furthest) return nullptr;
  if (call.op == trace::Op::read && lease->handle->access == O_WRONLY) return nullptr;
  if (call.op == trace::Op::write && lease->handle->access == O_RDONLY) return nullptr;
  return std::ranges::find(lease->holders, process) != lease->holders.end() ? lease : nullptr;
}

std::vector<std::shared_ptr<OpenFile>> Leases::files() const {
  std::vector<std::shared_ptr<OpenFile>> all;
  all.reserve(files_.size());
  for (const auto& [key, leased] : files_) all.push_back(leased.file);
  return all;
}

Lease* Leases::grant(OpenHandle& handle, pid_t process) {
  Lease* lease = find(handle);
  if (lease == nullptr) {
    const std::optional<std::uint32_t> slot = board_.take_slot();
    if (!slot) return nullptr;
    LeasedFile& leased = files_[handle.file.get()];
    if (leased.leases.empty()) board_.count_leased_file(handle.inode->key.second, 1);
    if (*slot >= by_slot_.size()) by_slot_.resize(*slot + 1);
    by_slot_[*slot] = std::make_unique<Lease>(Lease{&handle, &leased, *slot});
    lease = by_slot_[*slot].get();
    leased.file = handle.file;
    leased.leases.push_back(lease);
  }
  std::erase_if(lease->holders,
                [&](pid_t one) { return one == process || Processes::has_ended(one); });
  lease->holders.push_back(process);
  return lease;
}

bool Leases::remove(const Lease& lease) {
  const OpenHandle& handle = *lease.handle;
  std::vector<Lease*>& others = lease.leased->leases;
  std::erase(others, &lease);
  board_.free_slot(lease.slot);
  by_slot_[lease.slot].reset();
  if (!others.empty()) return false;
  board_.count_leased_file(handle.inode->key.second, -1);
  files_.erase(handle.file.get());
  return true;
}

void Leases::show(const LeasedFile& leased) {
  const Clearing& clearing = leased.clearing;
  const Bytes limit = std::min(clearing.clear(), leased.file->size.load());
  for (Lease* lease : leased.leases) {
    const bool may_sync =
        clearing.clear() == kEndOfFile && !leased.file->errors.has_news(lease->handle->errors_seen);
    lease->furthest = std::max(lease->furthest, limit);
    const Board::Terms terms{limit, may_sync, clearing.until(), clearing.not_before()};
    board_.show(lease->slot, lease->ending ? Board::Terms() : terms);
  }
}

}  // namespace orderfs::fs
