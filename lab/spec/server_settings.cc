#include "lab/spec/server_settings.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "lab/spec/read_spec.h"

namespace orderfs::lab {
namespace {

// A run's server has the files of its own copy of the cluster, and no others.
constexpr std::string_view kFileSettings[] = {"config_file", "data_directory", "external_pid_file",
                                              "hba_file"};

constexpr std::string_view kPatchSettings[] = {"checkpoint_sort",   "checkpoint_write_late_dirty",
                                               "checkpoint_pacing", "checkpoint_sync_pause",
                                               "flush_method",      "flush_range",
                                               "wal_rename_sync"};

// The patch lowers these floors of checkpoint_timeout and bgwriter_delay.
constexpr Duration kStockLeastTimeout = std::chrono::seconds(30);
constexpr Duration kStockLeastDelay = std::chrono::milliseconds(10);

// A setting with a quantity, which the server keeps as a whole number of `unit`.
struct ServerQuantity {
  const char* name;
  const char* unit;
  const char* stock;
};

constexpr ServerQuantity kSharedBuffers{"shared_buffers", "8kB", "128MB"};
constexpr ServerQuantity kMaxWalSize{"max_wal_size", "1MB", "1GB"};
constexpr ServerQuantity kMinWalSize{"min_wal_size", "1MB", "80MB"};
constexpr ServerQuantity kBackendFlush{"backend_flush_after", "8kB", "0"};
constexpr ServerQuantity kCheckpointTimeout{"checkpoint_timeout", "1s", "5min"};
constexpr ServerQuantity kSyncPause{"checkpoint_sync_pause", "1ms", "0"};
constexpr ServerQuantity kCheckpointNap{kNapSetting, "1ms", "100ms"};
constexpr ServerQuantity kAutovacuumNap{"autovacuum_naptime", "1s", "1min"};
constexpr ServerQuantity kWalWriterDelay{"wal_writer_delay", "1ms", "200ms"};
constexpr ServerQuantity kBgwriterDelay{"bgwriter_delay", "1ms", "200ms"};
constexpr ServerQuantity kBgwriterPages{"bgwriter_lru_maxpages", "", "100"};

// How many of the setting's own units one `unit` is. Throws UsageError.
double units_in(const std::string& unit, const ServerQuantity& what) {
  const std::string one = unit == "d" ? "24h" : "1 " + unit;
  if (std::string_view(what.unit).ends_with('B')) {
    return static_cast<double>(parse_size(one)) / static_cast<double>(parse_size(what.unit));
  }
  return to_seconds(parse_duration(one)) / to_seconds(parse_duration(what.unit));
}

// The number that the server makes of the setting: it takes decimal, octal, hexadecimal and real
// numbers, with or without a unit, and rounds. A plan is made without a server, so this reads every
// spelling that one takes. Whether the value is allowed is left to Installation::check().
long server_count(const ServerSettings& settings, const ServerQuantity& what) {
  const auto given = settings.find(what.name);
  const std::string text = given == settings.end() ? what.stock : given->second;
  const auto refuse = [&] {
    return UsageError("server.{}: '{}' is not a value for it; write it like {}", what.name, text,
                      what.stock);
  };
  char* end = nullptr;
  auto count = static_cast<double>(std::strtol(text.c_str(), &end, 0));
  if (*end == '.' || *end == 'e' || *end == 'E' || std::abs(count) > 0x1p62) {
    count = std::strtod(text.c_str(), &end);
  }
  try {
    if (!trim(end).empty()) count *= units_in(std::string(trim(end)), what);
  } catch (const UsageError&) {
    throw refuse();
  }
  count = std::rint(count);
  if (end == text.c_str() || std::isnan(count) || count < 0 || count > INT_MAX) throw refuse();
  return std::lround(count);
}

Bytes server_size(const ServerSettings& settings, const ServerQuantity& what) {
  return server_count(settings, what) * parse_size(what.unit);
}

Duration server_time(const ServerSettings& settings, const ServerQuantity& what) {
  return server_count(settings, what) * parse_duration(what.unit);
}

// Shrinks the settings, and knows what the server's units and limits do to them.
class ServerShrinker {
 public:
  ServerShrinker(ServerSettings& settings, std::vector<std::string>& rounded)
      : settings_(settings), rounded_(rounded) {}

  void shrink_sizes(double factor) {
    // By default it is a 32nd of the pool. It serves the clients, and they do not shrink.
    const auto buffers = settings_.try_emplace("wal_buffers", "-1").first;
    if (buffers->second == "-1") {
      const Bytes pages = server_count(settings_, kSharedBuffers) / 32;
      buffers->second = exact_size(std::clamp(pages * 8 * kKiB, 64 * kKiB, 16 * kMiB));
    }
    set_size(kSharedBuffers, factor, 16, Misfit::refused);
    set_size(kMaxWalSize, factor, 2, Misfit::refused);
    set_size(kMinWalSize, factor, 2,
             settings_.contains(kMinWalSize.name) ? Misfit::noted : Misfit::harmless);
    // A backend makes so few writes that, unshrunk, its batch would expire before it was full.
    if (server_count(settings_, kBackendFlush) > 0)
      set_size(kBackendFlush, factor, 1, Misfit::noted);
  }

  void shrink_periods(const Shrink& shrink) {
    const auto set_period = [&](const ServerQuantity& what, Misfit misfit) {
      set_time(what, shrink.period(server_time(settings_, what)), misfit);
    };
    set_period(kCheckpointTimeout, Misfit::refused);
    set_period(kSyncPause, Misfit::refused);
    set_period(kCheckpointNap, Misfit::noted);
    const auto autovacuum = settings_.find("autovacuum");
    const bool never = autovacuum != settings_.end() &&
                       (lower(autovacuum->second) == "off" || lower(autovacuum->second) == "false");
    set_period(kAutovacuumNap, never ? Misfit::harmless : Misfit::noted);
    // The WAL writer competes with commits, so it keeps its pace relative to them.
    set_time(kWalWriterDelay, shrink.latency(server_time(settings_, kWalWriterDelay)),
             Misfit::noted, kLongestDelay);

    // The background writer's top rate, pages a round over the delay, must fall as TPS does. The
    // delay shrinks as a period, down to a stock server's 10 ms, and then grows to fit whole pages.
    const auto pages = static_cast<double>(server_count(settings_, kBgwriterPages));
    const double delay = to_seconds(server_time(settings_, kBgwriterDelay));
    if (pages == 0 || delay == 0) return;
    const double rate = pages / delay / shrink.slowdown();
    const double fewer =
        std::ceil(rate * std::max(to_seconds(kStockLeastDelay), delay / shrink.time) - 1e-9);
    settings_[kBgwriterPages.name] = std::to_string(std::lround(fewer));
    set_time(kBgwriterDelay, from_seconds(fewer / rate), Misfit::noted, kLongestDelay);
  }

 private:
  // What happens if the server cannot be set to within 10% of a value.
  enum class Misfit : std::uint8_t { refused, noted, harmless };
  static constexpr Duration kLongestDelay = std::chrono::seconds(10);

  void set(const ServerQuantity& what, const std::string& value, double share_of_wanted,
           const std::string& wanted, Misfit misfit) {
    settings_[what.name] = value;
    if (std::abs(share_of_wanted - 1) <= 0.1 || misfit == Misfit::harmless) return;
    if (misfit == Misfit::refused) {
      throw UsageError(
          "server.{} shrinks to {}, which the server cannot be set to; "
          "use a smaller shrink factor",
          what.name, wanted);
    }
    rounded_.push_back(fmt::format("{} is {} and not {}", what.name, value, wanted));
  }

  void set_size(const ServerQuantity& what, double factor, long least, Misfit misfit) {
    const Bytes unit = parse_size(what.unit);
    const double wanted = static_cast<double>(server_size(settings_, what)) / factor;
    const Bytes size = unit * std::max(least, std::lround(wanted / static_cast<double>(unit)));
    set(what, exact_size(size), static_cast<double>(size) / wanted,
        human_size(std::llround(wanted)), misfit);
  }

  void set_time(const ServerQuantity& what, Duration wanted, Misfit misfit,
                Duration most = Duration::max()) {
    if (wanted == server_time(settings_, what)) return;
    const Duration unit = parse_duration(what.unit);
    const Duration time =
        std::min(most, unit * std::max(1L, std::lround(to_seconds(wanted) / to_seconds(unit))));
    set(what, exact_duration(time), to_seconds(time) / to_seconds(wanted), human_duration(wanted),
        misfit);
  }

  ServerSettings& settings_;
  std::vector<std::string>& rounded_;
};

}  // namespace

const ServerSettings& runner_settings() {
  static const ServerSettings settings{{"listen_addresses", ""},
                                       {"port", "5432"},
                                       {"unix_socket_directories", ""},
                                       {"unix_socket_group", ""},
                                       {"unix_socket_permissions", "0777"},
                                       {"cluster_name", ""},
                                       {"lc_messages", "C"},
                                       {"log_checkpoints", "on"},
                                       {"log_destination", "stderr"},
                                       {"log_line_prefix", "%n [%p] "},
                                       {"log_min_messages", "warning"},
                                       {"logging_collector", "off"}};
  return settings;
}

void read_server_settings(Keys& keys, RunSpec& spec) {
  ServerSettings& settings = spec.server;
  for (const DefinedKey& key : keys.section("server.")) {
    const std::string& name = key.key;
    const std::string full = "server." + key.key;
    if (full == kIncludeKey) continue;
    if (name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos) {
      keys.reject(full, "is not the name of a PostgreSQL setting");
    }
    if (runner_settings().contains(name) || std::ranges::count(kFileSettings, name) != 0) {
      keys.reject(full, "is set by orderfs run itself; leave it out");
    }
    settings[name] = keys.text(full);
    spec.origins[name] = key.origin;
  }
  for (const ServerQuantity& what :
       {kSharedBuffers, kMaxWalSize, kMinWalSize, kBackendFlush, kCheckpointTimeout, kSyncPause,
        kCheckpointNap, kAutovacuumNap, kWalWriterDelay, kBgwriterDelay, kBgwriterPages}) {
    try {
      server_count(settings, what);
    } catch (const UsageError& error) {
      throw UsageError("{}: {}", spec.origins.at(what.name), error.what());
    }
  }
  ServerShrinker shrinker(settings, spec.rounded);
  if (spec.shrink.size != 1) shrinker.shrink_sizes(spec.shrink.size);
  if (!spec.shrink.none()) shrinker.shrink_periods(spec.shrink);
  if (checkpoint_timeout(settings) < std::chrono::seconds(1)) {
    keys.reject("server.checkpoint_timeout", "must be at least 1s");
  }
}

ServerSettings library_settings(ServerSettings settings) {
  const bool preloads = settings.contains("shared_preload_libraries");
  std::erase_if(settings, [&](const auto& setting) {
    const std::string& name = setting.first;
    return name != "shared_preload_libraries" && name != "dynamic_library_path" &&
           name != "extension_control_path" && !(preloads && name.find('.') != std::string::npos);
  });
  return settings;
}

Bytes shared_buffers(const ServerSettings& settings) {
  return server_size(settings, kSharedBuffers);
}

Bytes max_wal_size(const ServerSettings& settings) { return server_size(settings, kMaxWalSize); }

Bytes min_wal_size(const ServerSettings& settings) { return server_size(settings, kMinWalSize); }

Duration checkpoint_timeout(const ServerSettings& settings) {
  return server_time(settings, kCheckpointTimeout);
}

std::string patch_dependency(const ServerSettings& settings) {
  for (const auto& [name, value] : settings) {
    if (std::ranges::count(kPatchSettings, name) != 0 ||
        (name == kCheckpointTimeout.name && checkpoint_timeout(settings) < kStockLeastTimeout) ||
        (name == kBgwriterDelay.name && server_time(settings, kBgwriterDelay) < kStockLeastDelay)) {
      return fmt::format("{} = {}", name, value);
    }
  }
  // Last, because it is the only one that a user can do without.
  if (server_time(settings, kCheckpointNap) == server_time({}, kCheckpointNap)) return "";
  return fmt::format("{} = {}", kNapSetting, settings.at(kNapSetting));
}

}  // namespace orderfs::lab
