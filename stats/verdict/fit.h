// Least squares, for a few columns and a constant.
#pragma once

#include <cstddef>
#include <vector>

namespace orderfs::stats {

using Column = std::vector<double>;

class Fit {
 public:
  // Each column has `rows` figures. One that the earlier ones determine adds nothing.
  Fit(std::size_t rows, const std::vector<Column>& columns);

  // What the columns leave unexplained of `figures`.
  Column residuals(Column figures) const;
  double squared_residuals(const Column& figures) const;
  // The rows, less what has been fitted.
  int degrees_of_freedom() const { return static_cast<int>(rows_ - basis_.size()); }
  // By how much `figures` rise with a further column, if those here stay as they are. 0 if they
  // determine that column.
  double slope(const Column& figures, const Column& further) const;

 private:
  std::size_t rows_;
  std::vector<Column> basis_;  // orthonormal
};

}  // namespace orderfs::stats
