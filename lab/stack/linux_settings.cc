#include "lab/stack/linux_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace orderfs::lab {
namespace {

using scheduler::JournalMode;
using scheduler::PolicyKind;

constexpr std::uint32_t kLoopDepth = 128;  // the driver's, which only a boot parameter changes

Duration vm_period(const std::string& name) {
  return std::chrono::milliseconds(10) * number_after<long>("", read_file("/proc/sys/vm/" + name));
}

// One of the whole host's thresholds, of which a device gets a part.
Bytes host_threshold(const std::string& name) {
  return kPageSize * number_after<Bytes>(name, read_file("/proc/vmstat"));
}

// Linux has had a limit for one device since 6.2. Every host has some device to ask.
bool can_limit_a_device() {
  std::error_code ignored;
  const std::filesystem::directory_iterator devices("/sys/class/bdi", ignored);
  return devices != end(devices) &&
         std::filesystem::exists(devices->path() / "strict_limit", ignored);
}

std::chrono::seconds commit_period(const scheduler::Settings& machine) {
  return std::max(std::chrono::seconds(1),
                  std::chrono::round<std::chrono::seconds>(machine.cache.journal_period));
}

bool differs(double wanted, double real) { return std::abs(real - wanted) > 0.1 * wanted; }

}  // namespace

scheduler::Settings machine_beneath(const scheduler::Settings& machine) {
  scheduler::Settings beneath = machine;
  beneath.policy = PolicyKind::noop;
  beneath.coalesce = false;
  beneath.ram = 0;
  beneath.cache = {};
  const auto in_arrival_order = [](scheduler::Storage& storage) {
    storage.queue = {.depth = storage.queue.depth, .max_request = storage.queue.max_request};
  };
  in_arrival_order(beneath);
  for (scheduler::Route& route : beneath.routes) in_arrival_order(route.storage);
  return beneath;
}

void configure_disk(const LoopDisk& disk, const scheduler::Settings& machine,
                    const scheduler::Storage& storage) {
  using namespace std::chrono_literals;
  const scheduler::QueueSettings& queue = storage.queue;
  const scheduler::DeviceSettings& device = storage.device;
  disk.set("queue/rotational", device.medium() == scheduler::DeviceKind::disk ? "1" : "0");
  disk.set("queue/scheduler", machine.policy == PolicyKind::noop ? "none" : "mq-deadline");
  if (machine.policy != PolicyKind::noop) {
    disk.set("queue/iosched/read_expire", std::to_string(device.timer(queue.read_expire) / 1ms));
    disk.set("queue/iosched/write_expire", std::to_string(device.timer(queue.write_expire) / 1ms));
    disk.set("queue/iosched/fifo_batch", std::to_string(queue.batch));
    disk.set("queue/iosched/writes_starved", std::to_string(queue.writes_starved));
  }
  constexpr std::uint32_t kFewestRequests = 4;
  const std::uint32_t most = machine.policy == PolicyKind::noop ? kLoopDepth : 16 * kLoopDepth;
  disk.set("queue/nr_requests", std::to_string(std::clamp(queue.size, kFewestRequests, most)));
  const Bytes largest = number_after<Bytes>("", disk.get("queue/max_hw_sectors_kb")) * kKiB;
  disk.set("queue/max_sectors_kb", std::to_string(std::min(queue.max_request, largest) / kKiB));
  disk.set("queue/read_ahead_kb", std::to_string(machine.cache.readahead / kKiB));
  disk.set("queue/nomerges", machine.coalesce ? "0" : "2");
  disk.set("queue/write_cache", storage.needs_flushes() ? "write back" : "write through");
  // unhonoured_settings() knows when these fail.
  disk.try_set("queue/wbt_lat_usec", std::to_string(device.timer(queue.wbt) / 1us));
  if (disk.try_set("bdi/max_bytes", std::to_string(machine.cache.limit())))
    disk.set("bdi/strict_limit", "1");
}

std::string mount_options(const RunSpec& spec) {
  if (spec.stack == Stack::xfs) return "";
  return fmt::format("data={},commit={}",
                     spec.machine.cache.journal == JournalMode::writeback ? "writeback" : "ordered",
                     commit_period(spec.machine).count());
}

std::vector<std::string> unhonoured_settings(const RunSpec& spec) {
  if (spec.stack == Stack::model) return {};
  const scheduler::Settings& machine = spec.machine;
  const auto& cache = machine.cache;
  std::map<std::string, std::string> wanted;
  for (const scheduler::Assignment& setting : scheduler::list(machine))
    wanted[setting.key] = setting.value;
  std::vector<std::string> phrases;
  const auto unless = [&](bool honoured, const char* key, const std::string& instead) {
    if (!honoured) phrases.push_back(fmt::format("{}={} ({})", key, wanted.at(key), instead));
  };
  const auto period = [&](const char* key, Duration given, Duration real) {
    unless(!differs(to_seconds(given), to_seconds(real)), key, "it is " + exact_duration(real));
  };

  unless(cache.size == 0, "cache.size", "all of the host's memory caches");
  const Bytes host_limit = host_threshold("nr_dirty_threshold");
  const double proportion =
      static_cast<double>(host_threshold("nr_dirty_background_threshold")) / host_limit;
  const Bytes limit = can_limit_a_device() ? std::min(cache.limit(), host_limit) : host_limit;
  unless(limit == cache.limit(), "cache.dirty_limit", "it is the host's " + human_size(limit));
  const double background = proportion * limit;
  unless(!differs(static_cast<double>(cache.background()), background), "cache.dirty_background",
         "it keeps the host's proportion to the limit, and is " +
             human_size(std::llround(background)));
  period("cache.expire", cache.expire, vm_period("dirty_expire_centisecs"));
  period("cache.flush_period", cache.flush_period, vm_period("dirty_writeback_centisecs"));
  const scheduler::Settings::Cache today;
  unless(cache.chunk == 0, "cache.chunk", "it follows the bandwidth");
  unless(cache.throttle == today.throttle, "cache.throttle", "it is gradual");
  unless(cache.flusher == today.flusher, "cache.flusher", "it is today's");
  unless(cache.journal_order == today.journal_order, "cache.journal_order", "it is by offset");
  unless(cache.datasync, "cache.datasync", "fdatasync leaves out the file's time");
  unless(cache.mtime_step == today.mtime_step, "cache.mtime_step", "it is the host's");
  unless(!cache.sync_lock, "cache.sync_lock", "a sync holds no such lock");
  const bool ext4 = spec.stack == Stack::ext4;
  unless(ext4 && (cache.journal == JournalMode::ext4 || cache.journal == JournalMode::writeback),
         "cache.journal", fmt::format("{} has its own", word_for(spec.stack)));
  if (ext4) period("cache.journal_period", cache.journal_period, commit_period(machine));
  unless(machine.policy == PolicyKind::deadline || machine.policy == PolicyKind::noop, "policy",
         "it is mq-deadline");
  unless(!machine.device.fua, "device.fua", "a loop device has none");
  return phrases;
}

}  // namespace orderfs::lab
