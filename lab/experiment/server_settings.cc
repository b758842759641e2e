#include "lab/experiment/server_settings.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace orderfs::lab {
namespace {

// The runner finds the server by these, and follows its checkpoints in the log.
constexpr std::string_view kReservedSettings[] = {
    "config_file",       "data_directory",   "external_pid_file",       "hba_file",
    "lc_messages",       "listen_addresses", "log_checkpoints",         "log_destination",
    "log_line_prefix",   "log_min_messages", "logging_collector",       "port",
    "unix_socket_group", "cluster_name",     "unix_socket_directories", "unix_socket_permissions"};

constexpr std::string_view kPatchSettings[] = {"checkpoint_sort", "checkpoint_write_late_dirty",
                                               "checkpoint_sync_pause", "flush_method"};

// A setting with a quantity. A bare number is in `unit`, as in postgresql.conf.
struct ServerQuantity {
  const char* name;
  const char* unit;
  const char* stock;
};

constexpr ServerQuantity kSharedBuffers{"shared_buffers", "8kB", "128MB"};
constexpr ServerQuantity kMaxWalSize{"max_wal_size", "1MB", "1GB"};
constexpr ServerQuantity kMinWalSize{"min_wal_size", "1MB", "80MB"};
constexpr ServerQuantity kCheckpointTimeout{"checkpoint_timeout", "1s", "5min"};
constexpr ServerQuantity kSyncPause{"checkpoint_sync_pause", "1ms", "0"};
constexpr ServerQuantity kCheckpointNap{kNapSetting, "1ms", "100ms"};
constexpr ServerQuantity kAutovacuumNap{"autovacuum_naptime", "1s", "1min"};
constexpr ServerQuantity kWalWriterDelay{"wal_writer_delay", "1ms", "200ms"};
constexpr ServerQuantity kBgwriterDelay{"bgwriter_delay", "1ms", "200ms"};

bool is_bare_number(const std::string& text) {
  return !text.empty() && text.size() < 10 &&
         text.find_first_not_of("0123456789") == std::string::npos;
}

template <typename Parse>
auto server_quantity(const ServerSettings& settings, const ServerQuantity& what, Parse parse) {
  const auto given = settings.find(what.name);
  const std::string text = given == settings.end() ? what.stock : given->second;
  try {
    return is_bare_number(text) ? parse(what.unit) * std::stoi(text) : parse(text);
  } catch (const UsageError& error) {
    throw UsageError("server.{}: {}", what.name, error.what());
  }
}

Bytes server_size(const ServerSettings& settings, const ServerQuantity& what) {
  return server_quantity(settings, what, parse_size);
}

Duration server_time(const ServerSettings& settings, const ServerQuantity& what) {
  return server_quantity(settings, what, parse_duration);
}

// Rounds to the server's unit. A value that this would change by much is refused, unless it only
// has to be small.
long in_server_units(double exact, const ServerQuantity& what, long least, bool must_fit) {
  const long rounded = std::max(least, std::lround(exact));
  if (must_fit && std::abs(rounded - exact) > 0.1 * exact) {
    throw UsageError(
        "server.{} shrinks to {:.2g} x {}, which the server cannot be set to; "
        "use a smaller shrink factor",
        what.name, exact, what.unit);
  }
  return rounded;
}

void shrink_server_sizes(ServerSettings& settings, double factor) {
  const auto shrink = [&](const ServerQuantity& what, long least, bool must_fit) {
    const Bytes unit = parse_size(what.unit);
    const double exact = static_cast<double>(server_size(settings, what)) / factor / unit;
    settings[what.name] = exact_size(unit * in_server_units(exact, what, least, must_fit));
  };
  shrink(kSharedBuffers, 16, true);
  shrink(kMaxWalSize, 2, true);
  shrink(kMinWalSize, 2, false);
}

void shrink_server_periods(ServerSettings& settings, const Shrink& shrink) {
  const auto set = [&](const ServerQuantity& what, Duration value, bool must_fit) {
    if (value == server_time(settings, what)) return;
    const Duration unit = parse_duration(what.unit);
    const long count = in_server_units(to_seconds(value) / to_seconds(unit), what, 1, must_fit);
    settings[what.name] = exact_duration(unit * count);
  };
  for (const ServerQuantity& what : {kCheckpointTimeout, kSyncPause}) {
    set(what, shrink.period(server_time(settings, what)), true);
  }
  for (const ServerQuantity& what : {kCheckpointNap, kAutovacuumNap}) {
    set(what, shrink.period(server_time(settings, what)), false);
  }
  // The WAL writer competes with commits, so it keeps its pace relative to them.
  constexpr Duration kLongestDelay = std::chrono::seconds(10);
  set(kWalWriterDelay,
      std::min(kLongestDelay, shrink.latency(server_time(settings, kWalWriterDelay))), false);

  // The background writer's top rate, pages over delay, falls as TPS does. Its rounds come as much
  // sooner as whole pages and a stock server's shortest delay allow.
  const auto given = settings.find("bgwriter_lru_maxpages");
  if (given != settings.end() && !is_bare_number(given->second)) return;
  const int pages = given == settings.end() ? 100 : std::stoi(given->second);
  const double delay = to_seconds(server_time(settings, kBgwriterDelay));
  if (pages == 0 || delay == 0) return;
  const double rate = pages / delay / shrink.slowdown();
  const double fewer = std::ceil(rate * std::max(0.010, delay / shrink.time) - 1e-9);
  settings["bgwriter_lru_maxpages"] = std::to_string(std::lround(fewer));
  set(kBgwriterDelay, std::min(kLongestDelay, from_seconds(fewer / rate)), false);
}

}  // namespace

ServerSettings read_server_settings(Keys& keys, const Shrink& shrink) {
  ServerSettings settings;
  for (const DefinedKey& key : keys.section("server.")) {
    const std::string name = lower(key.key);
    const std::string full = "server." + key.key;
    if (name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos) {
      keys.reject(full, "is not the name of a PostgreSQL setting");
    }
    if (std::count(std::begin(kReservedSettings), std::end(kReservedSettings), name) != 0) {
      keys.reject(full, "is set by orderfs run itself; leave it out");
    }
    settings[name] = keys.text(full);
  }
  if (shrink.size != 1) shrink_server_sizes(settings, shrink.size);
  if (!shrink.none()) shrink_server_periods(settings, shrink);
  return settings;
}

Bytes max_wal_size(const ServerSettings& settings) { return server_size(settings, kMaxWalSize); }

Duration checkpoint_timeout(const ServerSettings& settings) {
  return server_time(settings, kCheckpointTimeout);
}

std::string patch_dependency(const ServerSettings& settings) {
  for (const auto& [name, value] : settings) {
    if (std::count(std::begin(kPatchSettings), std::end(kPatchSettings), name) != 0 ||
        (name == kCheckpointTimeout.name &&
         checkpoint_timeout(settings) < std::chrono::seconds(30))) {
      return fmt::format("{} = {}", name, value);
    }
  }
  return "";
}

}  // namespace orderfs::lab
