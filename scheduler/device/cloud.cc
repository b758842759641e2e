// A network volume with two separate caps, on operations and on bytes. Sequential requests count
// as one operation up to device.merge bytes, and a larger request counts as several.
#include "scheduler/device/device.h"

namespace orderfs::scheduler {
namespace {

class Cloud final : public Device {
 public:
  explicit Cloud(const DeviceSettings& settings) : settings_(settings) {}

  void submit(Time now, Request& request) override {
    const RatedCosts costs(settings_, request.kind != RequestKind::read, request.range.length);
    const double operations = costs.operation * static_cast<double>(count(request));
    const Time was_free = std::max({now, operations_free_, bytes_free_});
    // Each cap admits it in turn; a request that needs no new operation skips that line.
    const Time counted = operations > 0 ? std::max(now, operations_free_) : now;
    const Time start = std::max(counted, bytes_free_);
    if (operations > 0) operations_free_ = counted + slowed(operations);
    bytes_free_ = start + slowed(costs.transfer);
    request.due = start + slowed(costs.alone);
    request.service = std::max(operations_free_, bytes_free_) - was_free;
    serving_.insert(request);
  }

  Time next_event() const override { return serving_.empty() ? kNever : serving_.begin()->due; }

  void advance(Time now, std::vector<Request*>& served) override {
    while (!serving_.empty() && serving_.begin()->due <= now) {
      served.push_back(&*serving_.begin());
      serving_.erase(serving_.begin());
    }
  }

  std::uint32_t depth() const override { return settings_.queue_depth; }
  Bytes capacity() const override { return settings_.capacity; }
  Duration fastest_service() const override {
    return slowed(to_seconds(std::min(settings_.read_latency, settings_.write_latency)));
  }

 private:
  struct ByDue {
    using type = Time;
    type operator()(const Request& request) const { return request.due; }
  };

  Duration slowed(double seconds) const { return from_seconds(seconds * settings_.slowdown); }

  std::uint64_t count(const Request& request) {
    const bool read = request.kind == RequestKind::read;
    if (request.address != last_end_ || read != last_read_) room_ = 0;
    last_end_ = request.address_end();
    last_read_ = read;
    const Bytes unit = settings_.merge;
    const Bytes rest = request.range.length - std::min(room_, request.range.length);
    const std::uint64_t operations = (rest + unit - 1) / unit;
    room_ = room_ + operations * unit - request.range.length;
    return operations;
  }

  DeviceSettings settings_;
  // The policy and the write cache are done with this hook by now.
  boost::intrusive::multiset<Request, boost::intrusive::base_hook<TreeHook<ByAge>>,
                             boost::intrusive::key_of_value<ByDue>>
      serving_;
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
