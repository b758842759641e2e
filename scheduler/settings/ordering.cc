// Makes the order and the spelling of the keys in one request or one file irrelevant.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "scheduler/settings/declarations.h"
#include "scheduler/settings/profiles.h"

namespace orderfs::scheduler {
namespace {

// "route.NAME." for a key of that route, and "" for any other.
std::string route_prefix_of(const std::string& key) {
  return key.starts_with(kRoutePrefix) ? key.substr(0, key.find('.', kRoutePrefix.size()) + 1) : "";
}

// Each of these resets, or gives a default to, keys that come after it.
std::size_t rank_of(std::string_view key) {
  constexpr std::array kFirst{"version",     "extends",         "profile",     "routes",
                              "machine.ram", "controller.mode", "device.iops", "device.throughput"};
  return std::find(kFirst.begin(), kFirst.end(), key) - kFirst.begin();
}

}  // namespace

std::string canonical_key(std::string_view key) {
  std::string whole = lower(trim(key));
  const std::string prefix = route_prefix_of(whole);
  const std::string inner = whole.substr(prefix.size());
  if (inner == "device.kind") return prefix + "device";
  if (inner == "controller") return prefix + "controller.mode";
  return whole == "ram" ? std::string(kRamKey) : whole;
}

std::vector<std::string> both_directions(std::string_view key) {
  const bool iops = key.ends_with("device.iops");
  if (!iops && !key.ends_with("device.throughput")) return {};
  const std::string device(key.substr(0, key.rfind('.')));
  return {device + (iops ? ".read_iops" : ".read_rate"),
          device + (iops ? ".write_iops" : ".write_rate")};
}

std::vector<std::size_t> applying_order(std::span<const Assignment> changes) {
  using Place = std::tuple<std::size_t, std::size_t, std::size_t>;  // route, rank, index
  std::map<std::string, Place> places;
  std::map<std::string, std::size_t> routes{{"", 0}};
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const Assignment& change = changes[index];
    const std::string key = canonical_key(change.key);
    if (const auto known = places.find(key); known != places.end()) {
      const Assignment& earlier = changes[std::get<2>(known->second)];
      if (earlier.key != change.key && earlier.value != change.value) {
        throw UsageError("{}={} and {}={} are the same setting; keep one", printable(earlier.key),
                         printable(earlier.value), printable(change.key), printable(change.value));
      }
    }
    const std::string prefix = route_prefix_of(key);
    const std::size_t route = routes.try_emplace(prefix, routes.size()).first->second;
    places[key] = {route, rank_of(key.substr(prefix.size())), index};
  }
  std::vector<Place> sorted;
  sorted.reserve(places.size());
  for (const auto& [key, place] : places) sorted.push_back(place);
  std::sort(sorted.begin(), sorted.end());
  std::vector<std::size_t> order;
  order.reserve(sorted.size());
  for (const auto& [route, rank, index] : sorted) order.push_back(index);
  return order;
}

}  // namespace orderfs::scheduler
