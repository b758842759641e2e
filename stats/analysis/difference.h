// Two summaries side by side. Each is of a single recording, so no difference has an interval.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stats/analysis/summary.h"

namespace orderfs::stats {

struct Difference {
  struct Side {
    std::string name;
    Summary summary;
  };
  struct Setting {
    std::optional<std::string> a;
    std::optional<std::string> b;
  };
  enum class Unit : std::uint8_t { count, number, bytes, seconds, share };
  struct Figure {
    std::string_view key;    // for JSON
    std::string_view label;  // for people
    Unit unit = Unit::count;
    std::optional<double> a;  // nothing where it does not exist, such as what was not modelled
    std::optional<double> b;

    std::optional<double> difference() const {
      return a && b ? std::optional(*b - *a) : std::nullopt;
    }
    // The difference as a share of a.
    std::optional<double> change() const {
      if (!a || !b) return std::nullopt;
      return *a == *b ? 0 : share(*b - *a, *a);
    }
  };
  struct Group {
    std::string key;
    std::string title;
    std::string basis;  // of both sides, or of each if they differ
    std::vector<Figure> figures;
  };

  Side a;
  Side b;

  // Those that differ, at the start of the windows.
  std::map<std::string, Setting> settings() const;
  // The calls, their latency, the devices and the checkpoints, as far as either side has them.
  std::vector<Group> groups() const;
  // A group for each role that did something on either side.
  std::vector<Group> roles() const;
  // Why the sides may not be comparable. Each summary has its own warnings too.
  std::vector<std::string> warnings() const;
};

}  // namespace orderfs::stats
