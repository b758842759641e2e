// What a figure is likely to be at any point, from a few noisy runs: a Gaussian process with a
// Matérn 5/2 kernel, a length for each axis, and an offset for each repeat.
#pragma once

#include <cmath>

#include "lab/search/space.h"

namespace orderfs::lab {

class Surrogate {
 public:
  struct Sample {
    Point point;
    int repeat = 0;
    double value = 0;
  };
  // Of the mean over all seeds.
  struct Belief {
    double mean = 0;
    double deviation = 0;

    double chance_above(double level) const;
    // The mean of how far it lies below `level`, or of 0 where it does not.
    double expected_fall_from(double level) const;
  };

  // There is at least one sample. Runs that are `under_way` are taken to confirm what is believed,
  // so that no other run is sent to learn the same.
  Surrogate(Axes axes, std::vector<Sample> samples, const std::vector<Point>& under_way);

  Belief at(const Point& point) const;
  // By how much one run differs from another of the same point.
  double noise() const { return noise_; }

 private:
  double kernel(const Point& a, const Point& b) const;
  // Solves for the present parameters, and returns the logarithm of their probability.
  double factorise();
  void fit();
  void estimate_noise();

  Axes axes_;
  std::vector<Sample> samples_;  // standardised
  double centre_ = 0;
  double scale_ = 1;
  std::vector<double> logs_;  // of the deviations of signal, repeat and noise, and of the lengths
  std::vector<double> parameters_;
  std::vector<double> lower_;  // the Cholesky factor
  std::vector<double> weights_;
  double noise_ = 0;
};

// Of what `value` finds in the runs. Nothing if it finds nothing.
std::optional<Surrogate> surrogate_of(
    Axes axes, Trials trials,
    const std::function<std::optional<double>(const stats::RunResult&)>& value);

// The logarithm of a figure; or near 0, where a count or a share may be, its size against `unit`.
inline double logarithm_of(double figure, double unit) { return std::asinh(figure / unit); }

}  // namespace orderfs::lab
