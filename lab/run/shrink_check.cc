#include "lab/run/shrink_check.h"

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "lab/spec/read_spec.h"
#include "lab/spec/server_settings.h"
#include "lab/workload/load.h"

namespace orderfs::lab {
namespace {

// Those of the shipped tables that have a row for every key up to their size, and those that keep
// their size on purpose.
constexpr std::string_view kDenseTables[] = {"pgbench_accounts", "pgbench_tellers", "item", "stock",
                                             "customer"};
constexpr std::string_view kFixedTables[] = {"pgbench_branches", "pgbench_tellers", "warehouse",
                                             "district"};

// What shrinks is half as large at half the size, and what does not is as large.
constexpr double kMostShareAtHalf = 0.8;
constexpr double kMostFixedShare = 0.05;  // of the data, or of the pool if that is larger
constexpr double kLeastHitShare = 0.9;
constexpr double kLeastLookUps = 200;
constexpr double kMostHotPages = 32;
// A script that has fetched this many rows for each page that it read has met nearly all its pages.
constexpr double kFetchesOfAllPages = 4;

struct TableUse {
  double pages = 0;
  double read = 0;
  double fetched = 0;
  double sought = 0;
  double found = 0;

  double hit_share() const { return sought < kLeastLookUps ? 1 : std::min(1.0, found / sought); }
  bool met_all_its_pages() const { return fetched > kFetchesOfAllPages * read; }
};
using Footprint = std::map<std::string, TableUse>;

Footprint footprint_of(const Server& server) {
  std::string rows = server.sql(shipped_sql("footprint.sql"));
  std::ranges::replace(rows, '|', ' ');
  std::istringstream text(rows);
  Footprint tables;
  TableUse use;
  for (std::string name; text >> use.pages >> use.read >> use.fetched >> use.sought >> use.found &&
                         std::getline(text >> std::ws, name);) {
    tables[name] = use;
  }
  return tables;
}

Footprint rehearse(const RunSpec& spec, const DataSpec& data, const ClusterSite& site) {
  make_cluster(data, site);
  Server::Options place = site.place;
  place.log = place.data.native() + ".log";
  place.settings = library_settings(spec.server);
  // No page is read twice.
  place.settings.insert(
      {{"fsync", "off"},
       {"autovacuum", "off"},
       {"shared_buffers", exact_size((2 * data.approximate_size / kMiB + 128) * kMiB)}});
  Footprint tables;
  {
    const Server server(*site.installation, data, place);
    server.sql("SELECT pg_stat_reset()");
    Load::try_own_scripts(server, data, spec.groups, place.socket_directory);
    // A backend hands in its counts as it ends.
    wall_clock().wait_until(
        [&] {
          return server.sql(
                     "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'") ==
                 "0";
        },
        place.limit);
    tables = footprint_of(server);
  }
  std::filesystem::remove_all(place.data);
  for (const char* log : {".log", ".load.log", ".analyze.log"}) {
    std::filesystem::remove(place.data.native() + log);
  }
  return tables;
}

UsageError missed_rows(const std::string& table, const TableUse& use) {
  return UsageError(
      "shrink.size has left {} too few rows for the load, which found {:.0f}% of those that it "
      "sought; have the script draw its keys up to :accounts, :tellers, :items, :customers or "
      "N / :shrink, or leave shrink.size out",
      table, 100 * use.hit_share());
}

void refuse_misses(const Footprint& tables) {
  for (const auto& [name, use] : tables) {
    if (std::ranges::count(kDenseTables, name) != 0 && use.hit_share() < kLeastHitShare) {
      throw missed_rows(name, use);
    }
  }
}

void refuse_fixed_tables(const Footprint& whole, Footprint& half, double pool_pages) {
  double all = 0;
  double fixed = 0;
  std::pair<double, std::string> largest;
  for (const auto& [name, use] : whole) {
    all += use.pages;
    if (half[name].pages <= kMostShareAtHalf * use.pages) continue;
    fixed += use.pages;
    largest = std::max(largest, {use.pages, name});
  }
  if (fixed <= kMostFixedShare * std::max(all, pool_pages)) return;
  throw UsageError(
      "shrink.size shrinks the memory, but {:.0f}% of the data keeps its size, such as the table "
      "{}; "
      "have data.setup make N / :shrink rows, or leave shrink.size out",
      100 * fixed / all, largest.second);
}

}  // namespace

bool needs_shrink_check(const RunSpec& spec) {
  return spec.data.shrunken() && (!spec.data.setup.empty() || spec.data.setup_command ||
                                  std::ranges::any_of(spec.groups, &ClientGroup::has_own_script));
}

void check_shrinking(const RunSpec& spec, const ClusterSite& site) {
  DataSpec data = spec.data;
  data.wal_reserve = 0;
  Footprint whole = rehearse(spec, data, site);
  refuse_misses(whole);
  data.shrink *= 2;
  for (auto& [name, rows] : data.variables) {
    if (name == "accounts" || name == "items" || name == "customers") rows /= 2;
  }
  Footprint half = rehearse(spec, data, site);
  for (const std::string_view name : kFixedTables) whole.erase(std::string(name));
  refuse_fixed_tables(whole, half, static_cast<double>(shared_buffers(spec.server)) / (8 * kKiB));

  for (const auto& [name, use] : whole) {
    const TableUse& smaller = half[name];
    if (smaller.pages > kMostShareAtHalf * use.pages) continue;
    if (use.hit_share() < 1 - kLeastHitShare ||
        (use.sought >= kLeastLookUps && smaller.hit_share() < kMostShareAtHalf * use.hit_share())) {
      throw missed_rows(name, use);
    }
    if (use.read > kMostHotPages && use.met_all_its_pages() && smaller.met_all_its_pages() &&
        smaller.read > kMostShareAtHalf * use.read) {
      throw UsageError(
          "the load uses the same {:.0f} pages of {} whatever shrink.size is; have the script draw "
          "its keys up to N / :shrink, or leave shrink.size out",
          use.read, name);
    }
  }
}

void check_rows_were_hit(const Server& server) { refuse_misses(footprint_of(server)); }

}  // namespace orderfs::lab
