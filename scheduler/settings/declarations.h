// Each setting's name, range and meaning, once. Profiles, --set, `set`, `status`, shrinking and
// docs/reference/settings.md all come from here.
#pragma once

#include <variant>

#include "scheduler/settings/settings.h"

namespace orderfs::scheduler {

inline constexpr std::string_view kRoutePrefix = "route.";

// What shrink() does to a setting.
enum class Scaling {
  none,
  size,      // divided by the size factor
  period,    // divided by the time factor
  slowdown,  // multiplied by size / time
  spread,    // multiplied by the size factor
};

struct Declaration {
  // A Bytes is a size, or a size a second if the key ends in "rate".
  using Field = std::variant<bool*, std::uint32_t*, double*, Bytes*, Duration*, std::string*,
                             PolicyKind*, Durability*, ThrottleMode*, JournalMode*, ControllerMode*,
                             DestageOrder*, DeviceKind*, MemberKind*, JournalOrder*, FlusherKind*>;

  std::string key;
  Field (*field)(Settings&);
  struct {
    std::string_view least;  // of a quantity, spelt as a value
    std::string_view most;
    std::string_view zero;  // a word for 0, which is then allowed too
  } range;
  Scaling scaling = Scaling::none;
  std::span<const DeviceKind> devices;  // the kinds that use it, also as members; empty: all
  std::string_view help;
  std::vector<std::string> choices;  // the words of an enumeration

  bool per_device() const;
  bool used_by(DeviceKind device) const;
  bool used_by(const DeviceSettings& device) const {
    return used_by(device.kind) || used_by(device.medium());
  }

  // Throws UsageError.
  void set(Settings& settings, std::string_view value) const;
  std::string get(const Settings& settings) const;
  // "on, off", "1ms to 1h".
  std::string allowed() const;
  void scale(Settings& settings, double factor) const;
};

std::span<const Declaration> declarations();
// `key` is canonical. Throws UsageError.
const Declaration& declaration_of(std::string_view key);

// with(), in two halves. The first takes one change; the second checks what no single setting can.
// Both throw UsageError.
void assign(Settings& settings, const Assignment& change);
void check(const Settings& settings);
bool is_about_routes(const Assignment& change);

// The next three make the order and the spelling of the keys in one request or one file irrelevant.

// In lower case, with `device` for `device.kind`, `controller.mode` for `controller` and
// `machine.ram` for `ram`.
std::string canonical_key(std::string_view key);

// A volume is sold with one figure for both directions. These are the keys that `device.iops` or
// `device.throughput` stands for, behind whatever precedes it in `key`; none for any other key.
std::vector<std::string> both_directions(std::string_view key);

// The indices of `changes`, such that a change that sets other keys comes before those keys. Routes
// keep the order in which they are first named. Of a key that is repeated letter for letter, only
// the last is listed. Throws UsageError if two spellings of one key have different values.
std::vector<std::size_t> applying_order(std::span<const Assignment> changes);

// The manual's reference page, or the same for a terminal.
std::string describe_settings(bool markdown);

// The declarations address a Settings, so a route's storage borrows one.
inline Settings as_settings(const Storage& storage) {
  Settings settings;
  static_cast<Storage&>(settings) = storage;
  return settings;
}

}  // namespace orderfs::scheduler
