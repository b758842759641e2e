#include "lab/search/space.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "scheduler/random.h"

namespace orderfs::lab {
namespace {

int level_near(const Axis& axis, double place) {
  const auto count = static_cast<double>(axis.levels.size());
  if (!axis.ordered) return static_cast<int>(place * count);
  const auto distance = [&](const stats::Guess& level) { return std::abs(level.place - place); };
  return static_cast<int>(std::ranges::min_element(axis.levels, {}, distance) -
                          axis.levels.begin());
}

}  // namespace

stats::TextMap values_at(Axes axes, const Point& point) {
  stats::TextMap values;
  for (std::size_t i = 0; i < point.size(); ++i)
    values[axes[i].key] = axes[i].levels[point[i]].value;
  return values;
}

// A Latin hypercube.
Point spread_point(Axes axes, int number, int count, std::uint64_t seed) {
  scheduler::Random random(seed);
  Point point;
  for (const Axis& axis : axes) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int i = count; i > 1; --i) std::swap(order[i - 1], order[random.below(i)]);
    point.push_back(level_near(axis, (order[number] + 0.5) / count));
  }
  return point;
}

Point highest_point(Axes axes, const std::function<double(const Point&)>& score,
                    std::vector<Point> starts, std::uint64_t seed) {
  constexpr int kRandomPoints = 300;
  constexpr int kClimbs = 3;
  constexpr int kRounds = 2;
  scheduler::Random random(seed);
  for (int i = 0; i < kRandomPoints; ++i) {
    Point& point = starts.emplace_back();
    for (const Axis& axis : axes) point.push_back(level_near(axis, random.share()));
  }
  std::map<Point, double> known;
  const auto height = [&](const Point& point) {
    return known.contains(point) ? known[point] : known[point] = score(point);
  };
  std::ranges::stable_sort(starts, std::greater(), height);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  starts.resize(std::min<std::size_t>(kClimbs, starts.size()));
  for (Point& top : starts) {
    for (std::size_t turn = 0; turn < kRounds * axes.size(); ++turn) {
      const std::size_t i = turn % axes.size();
      Point other = top;
      for (other[i] = 0; other[i] < std::ssize(axes[i].levels); ++other[i]) {
        if (height(other) > height(top)) top = other;
      }
    }
  }
  return std::ranges::max(starts, {}, height);
}

}  // namespace orderfs::lab
