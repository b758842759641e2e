// A network volume with two separate caps, on operations and on bytes. Sequential requests count
// as one operation up to device.merge bytes, and a larger request counts as several.
#include "scheduler/device/timed_device.h"

namespace orderfs::scheduler {
namespace {

class Cloud final : public TimedDevice {
 public:
  using TimedDevice::TimedDevice;

  void submit(Time now, Request& request) override {
    const Costs costs = costs_of(request);
    const double operations = costs.operation * static_cast<double>(count(request));
    const Time was_free = std::max({now, operations_free_, bytes_free_});
    // Each cap admits it in turn; a request that needs no new operation skips that line.
    const Time counted = operations > 0 ? std::max(now, operations_free_) : now;
    const Time start = std::max(counted, bytes_free_);
    if (operations > 0) operations_free_ = counted + slowed(operations);
    bytes_free_ = start + slowed(costs.transfer);
    finish_at(request, start + slowed(costs.alone),
              std::max(operations_free_, bytes_free_) - was_free);
  }

 private:
  std::uint64_t count(const Request& request) {
    const bool read = request.kind == RequestKind::read;
    if (request.address != last_end_ || read != last_read_) room_ = 0;
    last_end_ = request.address_end();
    last_read_ = read;
    const Bytes unit = settings().merge;
    const Bytes rest = request.range.length - std::min(room_, request.range.length);
    const std::uint64_t operations = (rest + unit - 1) / unit;
    room_ = room_ + operations * unit - request.range.length;
    return operations;
  }

  Time operations_free_;
  Time bytes_free_;
  Bytes last_end_ = kEndOfFile;
  bool last_read_ = false;
  Bytes room_ = 0;  // left in the last operation
};

}  // namespace

std::unique_ptr<Device> make_cloud(const DeviceSettings& settings) {
  return std::make_unique<Cloud>(settings);
}

}  // namespace orderfs::scheduler
