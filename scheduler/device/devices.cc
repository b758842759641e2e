#include "scheduler/device/device.h"

namespace orderfs::scheduler {

std::unique_ptr<Device> make_device(const DeviceSettings& settings) {
  switch (settings.kind) {
    case DeviceKind::disk:
    case DeviceKind::ssd:
      return make_drive(settings);
    case DeviceKind::raid0:
      return make_raid0(settings);
    case DeviceKind::raid10:
      return make_raid10(settings);
    case DeviceKind::raid5:
      return make_raid5(settings);
    case DeviceKind::cloud:
      return make_cloud(settings);
    case DeviceKind::real:
      break;
  }
  return nullptr;
}

Duration fastest_service(const Settings& settings) {
  const auto device = make_device(settings.device);
  return device ? device->fastest_service() : Duration::zero();
}

}  // namespace orderfs::scheduler
