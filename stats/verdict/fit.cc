#include "stats/verdict/fit.h"

#include <cassert>
#include <cmath>
#include <numeric>

namespace orderfs::stats {
namespace {

// Columns hold places from 0 to 1, so less than this is rounding.
constexpr double kNothingLeft = 1e-12;

double dot(const Column& a, const Column& b) {
  assert(a.size() == b.size());
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

Fit::Fit(std::size_t rows, const std::vector<Column>& columns)
    : rows_(rows), basis_{Column(rows, 1 / std::sqrt(rows))} {
  for (const Column& column : columns) {
    Column rest = residuals(column);
    const double squared = dot(rest, rest);
    if (squared < kNothingLeft) continue;
    for (double& figure : rest) figure /= std::sqrt(squared);
    basis_.push_back(std::move(rest));
  }
}

Column Fit::residuals(Column figures) const {
  for (const Column& direction : basis_) {
    const double along = dot(figures, direction);
    for (std::size_t row = 0; row < rows_; ++row) figures[row] -= along * direction[row];
  }
  return figures;
}

double Fit::squared_residuals(const Column& figures) const {
  const Column rest = residuals(figures);
  return dot(rest, rest);
}

double Fit::slope(const Column& figures, const Column& further) const {
  const Column rest = residuals(further);
  const double squared = dot(rest, rest);
  return squared < kNothingLeft ? 0 : dot(figures, rest) / squared;
}

}  // namespace orderfs::stats
