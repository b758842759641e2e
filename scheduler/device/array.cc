// Disks behind one address space: a single disk, RAID-0, RAID-10 and RAID-5.
#include "scheduler/device/disk.h"
#include "scheduler/random.h"

namespace orderfs::scheduler {
namespace {

enum class RaidLevel { striped, mirrored, parity };

class Array final : public Device {
 public:
  Array(const DeviceSettings& settings, RaidLevel level, std::uint32_t disks)
      : level_(level),
        data_disks_(level == RaidLevel::mirrored ? disks / 2
                    : level == RaidLevel::parity ? disks - 1
                                                 : disks),
        unit_(disks == 1 ? settings.capacity : settings.stripe),
        capacity_(settings.capacity / unit_ * unit_ * data_disks_),
        depth_(settings.queue_depth * disks) {
    Random phases(disks);  // spindles are not synchronised
    for (std::uint32_t i = 0; i < disks; ++i) disks_.emplace_back(settings, phases.share());
  }

  void submit(Time now, Request& request) override {
    Task& task = tasks_.make();
    task.request = &request;
    // Only a parity write has a second step; its first reads the old data and parity.
    task.rewrites = level_ == RaidLevel::parity && request.kind != RequestKind::read;
    send(now, task, false);
  }

  Time next_event() const override {
    Time next = kNever;
    for (const Disk& disk : disks_) next = std::min(next, disk.next_event());
    return next;
  }

  void advance(Time now, std::vector<Request*>& served) override {
    for (Disk& disk : disks_) {
      const auto done = disk.advance(now, habits);
      if (!done) continue;
      Task& task = *static_cast<Task*>(done->tag);
      task.request->service += done->service / static_cast<int>(disks_.size());
      if (--task.commands == 0 && std::exchange(task.rewrites, false)) send(now, task, true);
      if (task.commands > 0) continue;
      served.push_back(task.request);
      tasks_.recycle(task);
    }
  }

  std::uint32_t depth() const override { return depth_; }
  Bytes capacity() const override { return capacity_; }
  Duration fastest_service() const override { return disks_.front().fastest_service(); }

 private:
  struct Task {
    Request* request = nullptr;
    std::uint32_t commands = 0;
    bool rewrites = false;
  };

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
      disks_[disk].submit(now, {&task,
                                write,
                                task.request->kind == RequestKind::destage,
                                {row * unit_ + in_unit.offset, in_unit.length}});
    };
    // Left-symmetric: the parity moves back one disk a row, and the data starts after it.
    const std::size_t parity = disks_.size() - 1 - row % disks_.size();
    const Bytes first = part.offset / unit_;
    const Bytes last = (part.end() - 1) / unit_;
    for (Bytes column = first; column <= last; ++column) {
      Range in_unit = overlap(part, {column * unit_, unit_});
      in_unit.offset %= unit_;
      if (level_ == RaidLevel::striped) {
        command(column, in_unit);
      } else if (level_ == RaidLevel::parity) {
        command((parity + 1 + column) % disks_.size(), in_unit);
      } else if (write) {
        command(2 * column, in_unit);
        command(2 * column + 1, in_unit);
      } else {
        const bool second = disks_[2 * column + 1].load() < disks_[2 * column].load();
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
  std::vector<Disk> disks_;
  Pool<Task> tasks_;
};

}  // namespace

std::unique_ptr<Device> make_disk(const DeviceSettings& settings) {
  return std::make_unique<Array>(settings, RaidLevel::striped, 1);
}

std::unique_ptr<Device> make_raid0(const DeviceSettings& settings) {
  return std::make_unique<Array>(settings, RaidLevel::striped, settings.disks);
}

std::unique_ptr<Device> make_raid10(const DeviceSettings& settings) {
  return std::make_unique<Array>(settings, RaidLevel::mirrored, settings.disks);
}

std::unique_ptr<Device> make_raid5(const DeviceSettings& settings) {
  return std::make_unique<Array>(settings, RaidLevel::parity, settings.disks);
}

}  // namespace orderfs::scheduler
