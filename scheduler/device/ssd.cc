// A solid-state drive, as a pipeline. A request holds its entrance for the greater of its shares of
// the IOPS and of the bandwidth, and leaves one latency after it entered. So IOPS x latency
// requests are served in parallel, and the address does not matter, except that a request that
// continues the previous one is limited by bandwidth alone.
#include "scheduler/device/timed_device.h"

namespace orderfs::scheduler {
namespace {

class Ssd final : public TimedDevice {
 public:
  using TimedDevice::TimedDevice;

  void submit(Time now, Request& request) override {
    const Costs costs = costs_of(request);
    const bool continues = request.address == last_end_;
    const Duration turn = slowed(std::max(continues ? 0 : costs.operation, costs.transfer));
    const Time start = std::max(now, entrance_free_);
    entrance_free_ = start + turn;
    last_end_ = request.address_end();
    finish_at(request, start + slowed(costs.alone), turn);
  }

 private:
  Time entrance_free_;
  Bytes last_end_ = kEndOfFile;
};

}  // namespace

std::unique_ptr<Device> make_ssd(const DeviceSettings& settings) {
  return std::make_unique<Ssd>(settings);
}

}  // namespace orderfs::scheduler
