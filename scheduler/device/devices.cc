#include "base/error.h"
#include "scheduler/device/device.h"

namespace orderfs::scheduler {

std::span<const DeviceKind> device_kinds() {
  static constexpr DeviceKind kKinds[] = {
      {"real", nullptr},     {"disk", make_disk}, {"raid0", make_raid0}, {"raid10", make_raid10},
      {"raid5", make_raid5}, {"ssd", make_ssd},   {"cloud", make_cloud},
  };
  return kKinds;
}

std::unique_ptr<Device> make_device(const DeviceSettings& settings) {
  for (const DeviceKind& kind : device_kinds()) {
    if (kind.name == settings.kind) return kind.make == nullptr ? nullptr : kind.make(settings);
  }
  throw UsageError("unknown device '{}'", settings.kind);
}

Duration fastest_service(const Settings& settings) {
  const auto device = make_device(settings.device);
  return device ? device->fastest_service() : Duration::zero();
}

}  // namespace orderfs::scheduler
