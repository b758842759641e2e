// Disks or SSDs behind one address space: a single one, RAID-0, RAID-10 and RAID-5.
#include "scheduler/device/disk.h"
#include "scheduler/device/ssd.h"
#include "scheduler/random.h"

namespace orderfs::scheduler {
namespace {

enum class RaidLevel { striped, mirrored, parity };

template <typename Member>
class Array final : public Device {
 public:
  Array(const DeviceSettings& settings, RaidLevel level, std::uint32_t disks)
      : level_(level),
        data_disks_(level == RaidLevel::mirrored ? disks / 2
                    : level == RaidLevel::parity ? disks - 1
                                                 : disks),
        unit_(disks == 1 ? settings.capacity : settings.stripe),
        capacity_(settings.capacity / unit_ * unit_ * data_disks_),
        depth_(settings.depth()) {
    Random phases(disks);  // spindles are not synchronised
    for (std::uint32_t i = 0; i < disks; ++i) {
      if constexpr (Member::kRotates) {
        members_.emplace_back(settings, phases.share());
      } else {
        members_.emplace_back(settings);
      }
    }
  }

  void submit(Time now, Request& request) override {
    Task& task = tasks_.make();
    task.request = &request;
    if (request.kind == RequestKind::flush) return send_flush(now, task);
    // Only a parity write has a second step; its first reads the old data and parity.
    task.rewrites = level_ == RaidLevel::parity && request.kind != RequestKind::read;
    send(now, task, false);
  }

  Time next_event() const override {
    Time next = kNever;
    for (const Member& member : members_) next = std::min(next, member.next_event());
    return next;
  }

  void advance(Time now, std::vector<Request*>& served) override {
    for (Member& member : members_) {
      while (const auto done = member.advance(now, habits)) {
        Task& task = *static_cast<Task*>(done->tag);
        task.request->service += done->service / static_cast<int>(members_.size());
        if (--task.commands == 0 && std::exchange(task.rewrites, false)) send(now, task, true);
        if (task.commands == 0) {
          served.push_back(task.request);
          tasks_.recycle(task);
        }
        if (Member::kRotates) break;  // it chooses its next command after the host has had its say
      }
    }
  }

  std::uint32_t depth() const override { return depth_; }
  Bytes capacity() const override { return capacity_; }
  Duration fastest_service() const override { return members_.front().fastest_service(); }

 private:
  struct Task {
    Request* request = nullptr;
    std::uint32_t commands = 0;
    bool rewrites = false;
  };

  // The flush comes with the time that each member takes for it.
  void send_flush(Time now, Task& task) {
    const Duration each = std::max(std::exchange(task.request->service, {}), Duration(1));
    task.commands = members_.size();
    for (Member& member : members_) member.submit(now, {.tag = &task, .flush = each});
  }

  // A row is one stripe unit of each disk.
  void send(Time now, Task& task, bool second_step) {
    const Request& request = *task.request;
    const Range whole{request.address, request.range.length};
    const Bytes row_size = unit_ * data_disks_;
    for (Bytes row = whole.offset / row_size; row * row_size < whole.end(); ++row) {
      const Range part = overlap(whole, {row * row_size, row_size});
      bool write = request.kind != RequestKind::read;
      const bool with_parity = write && level_ == RaidLevel::parity;
      if (with_parity) {
        const bool full = part.length == row_size;
        if (full && second_step) continue;
        write = full || second_step;
      }
      send_row(now, task, row, {part.offset % row_size, part.length}, write, with_parity);
    }
  }

  void send_row(Time now, Task& task, Bytes row, Range part, bool write, bool with_parity) {
    const auto command = [&](std::size_t disk, Range in_unit) {
      ++task.commands;
      members_[disk].submit(now, {&task,
                                  write,
                                  task.request->kind == RequestKind::destage,
                                  {row * unit_ + in_unit.offset, in_unit.length}});
    };
    // Left-symmetric: the parity moves back one disk a row, and the data starts after it.
    const std::size_t parity = members_.size() - 1 - row % members_.size();
    const Bytes first = part.offset / unit_;
    const Bytes last = (part.end() - 1) / unit_;
    for (Bytes column = first; column <= last; ++column) {
      Range in_unit = overlap(part, {column * unit_, unit_});
      in_unit.offset %= unit_;
      if (level_ == RaidLevel::striped) {
        command(column, in_unit);
      } else if (level_ == RaidLevel::parity) {
        command((parity + 1 + column) % members_.size(), in_unit);
      } else if (write) {
        command(2 * column, in_unit);
        command(2 * column + 1, in_unit);
      } else {
        const bool second = members_[2 * column + 1].load() < members_[2 * column].load();
        command(2 * column + (second ? 1 : 0), in_unit);
      }
    }
    if (with_parity) {
      command(parity, first == last ? Range{part.offset % unit_, part.length} : Range{0, unit_});
    }
  }

  RaidLevel level_;
  std::uint32_t data_disks_;
  Bytes unit_;
  Bytes capacity_;
  std::uint32_t depth_;
  std::vector<Member> members_;
  Pool<Task> tasks_;
};

}  // namespace

std::unique_ptr<Device> make_device(const DeviceSettings& settings) {
  if (settings.real()) return nullptr;
  if (settings.kind == DeviceKind::cloud) return make_cloud(settings);
  const RaidLevel level = settings.kind == DeviceKind::raid10  ? RaidLevel::mirrored
                          : settings.kind == DeviceKind::raid5 ? RaidLevel::parity
                                                               : RaidLevel::striped;
  const std::uint32_t disks = settings.array() ? settings.disks : 1;
  if (settings.medium() == DeviceKind::ssd)
    return std::make_unique<Array<Ssd>>(settings, level, disks);
  return std::make_unique<Array<Disk>>(settings, level, disks);
}

Duration fastest_service(const Settings& settings) {
  const auto device = make_device(settings.device);
  return device ? device->fastest_service() : Duration::zero();
}

}  // namespace orderfs::scheduler
