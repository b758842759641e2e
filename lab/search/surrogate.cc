#include "lab/search/surrogate.h"

#include <nlopt.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <map>
#include <memory>
#include <numbers>

#include "stats/results/sample.h"

namespace orderfs::lab {
namespace {

enum Parameter : std::uint8_t { signal_size, repeat_size, noise_size, first_length };

// What is believed of a parameter's logarithm before any run, in deviations of the samples and in
// widths of an axis.
struct Prior {
  double middle;
  double width;
};
Prior prior_of(std::size_t parameter) {
  constexpr Prior kPriors[] = {{0, 1}, {-3, 1.5}, {-2.3, 1.5}, {0, 1.2}};
  return kPriors[std::min<std::size_t>(parameter, first_length)];
}

// The fit costs the cube of this, a few hundred times over.
constexpr std::size_t kMostFitted = 120;

}  // namespace

double Surrogate::Belief::chance_above(double level) const {
  return std::erfc((level - mean) / std::max(deviation, 1e-12) / std::numbers::sqrt2) / 2;
}

double Surrogate::Belief::expected_fall_from(double level) const {
  const double z = (level - mean) / std::max(deviation, 1e-12);
  return (level - mean) * (1 - chance_above(level)) +
         deviation * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
}

Surrogate::Surrogate(Axes axes, std::vector<Sample> samples, const std::vector<Point>& under_way)
    : axes_(axes) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), &Sample::value);
  centre_ = stats::mean_of(values);
  scale_ = std::max(stats::deviation_of(values), 1e-6);
  for (Sample& sample : samples) sample.value = (sample.value - centre_) / scale_;
  samples_.assign(samples.end() - std::min(kMostFitted, samples.size()), samples.end());
  fit();
  samples_ = std::move(samples);
  estimate_noise();
  factorise();
  std::vector<Sample> believed = samples_;
  for (const Point& point : under_way)
    believed.push_back({point, 0, (at(point).mean - centre_) / scale_});
  samples_ = std::move(believed);
  factorise();
}

double Surrogate::kernel(const Point& a, const Point& b) const {
  double squares = 0;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const double apart = axes_[i].apart(a[i], b[i]);
    squares += apart * apart / parameters_[first_length + i];
  }
  const double distance = std::sqrt(5 * squares);
  return parameters_[signal_size] * (1 + distance + distance * distance / 3) * std::exp(-distance);
}

double Surrogate::factorise() {
  double probability = 0;
  parameters_.clear();
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    parameters_.push_back(std::exp(2 * logs_[i]));  // all are used squared
    probability -= std::pow((logs_[i] - prior_of(i).middle) / prior_of(i).width, 2) / 2;
  }
  const auto count = std::ssize(samples_);
  lower_.assign(count * count, 0);
  weights_.clear();
  Eigen::Map<Eigen::MatrixXd> matrix(lower_.data(), count, count);
  for (int row = 0; row < count; ++row) {
    const Sample& sample = samples_[row];
    for (int column = 0; column <= row; ++column) {
      matrix(row, column) =
          kernel(sample.point, samples_[column].point) +
          (sample.repeat == samples_[column].repeat ? parameters_[repeat_size] : 0);
    }
    matrix(row, row) += parameters_[noise_size];
    weights_.push_back(sample.value);
  }
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(matrix);
  Eigen::Map<Eigen::VectorXd> weights(weights_.data(), count);
  in_place.matrixL().solveInPlace(weights);
  return probability - weights.squaredNorm() / 2 - matrix.diagonal().array().log().sum();
}

void Surrogate::fit() {
  constexpr double kMostWidths = 2.5;
  constexpr int kMostSteps = 250;
  std::vector<double> found;
  std::vector<double> least;
  std::vector<double> most;
  for (std::size_t i = 0; i < first_length + axes_.size(); ++i) {
    const auto [middle, width] = prior_of(i);
    found.push_back(middle);
    least.push_back(middle - kMostWidths * width);
    most.push_back(middle + kMostWidths * width);
  }
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimiser(
      nlopt_create(NLOPT_LN_BOBYQA, found.size()), nlopt_destroy);
  const auto probability = [](unsigned count, const double* logs, double* /*slope*/, void* self) {
    static_cast<Surrogate*>(self)->logs_.assign(logs, logs + count);
    return static_cast<Surrogate*>(self)->factorise();
  };
  nlopt_set_max_objective(optimiser.get(), probability, this);
  nlopt_set_lower_bounds(optimiser.get(), least.data());
  nlopt_set_upper_bounds(optimiser.get(), most.data());
  nlopt_set_initial_step1(optimiser.get(), 1);
  nlopt_set_xtol_abs1(optimiser.get(), 0.02);
  nlopt_set_maxeval(optimiser.get(), kMostSteps);
  double highest = 0;
  nlopt_optimize(optimiser.get(), found.data(), &highest);  // however it ends, `found` is its best
  logs_ = found;
}

// The fit calls noise whatever it cannot follow, such as a cliff. Repeats of one point know better.
void Surrogate::estimate_noise() {
  std::map<Point, std::vector<double>> by_point;
  for (const Sample& sample : samples_) by_point[sample.point].push_back(sample.value);
  const auto degrees = static_cast<double>(samples_.size() - by_point.size());
  double squares = 0;
  for (const auto& [point, values] : by_point) {
    squares += std::pow(stats::deviation_of(values), 2) * static_cast<double>(values.size() - 1) /
               std::max(degrees, 1.0);
  }
  // One pair says little, unless it agrees to the last digit.
  if (degrees < (squares == 0 ? 1 : 2))
    squares = std::exp(2 * logs_[noise_size]) + std::exp(2 * logs_[repeat_size]);
  noise_ = scale_ * std::sqrt(squares);
}

Surrogate::Belief Surrogate::at(const Point& point) const {
  const auto count = std::ssize(samples_);
  Eigen::VectorXd near(count);
  for (int i = 0; i < count; ++i) near[i] = kernel(point, samples_[i].point);
  Eigen::Map<const Eigen::MatrixXd>(lower_.data(), count, count)
      .triangularView<Eigen::Lower>()
      .solveInPlace(near);
  return {centre_ + scale_ * near.dot(Eigen::Map<const Eigen::VectorXd>(weights_.data(), count)),
          scale_ * std::sqrt(std::max(0.0, parameters_[signal_size] - near.squaredNorm()))};
}

std::optional<Surrogate> surrogate_of(
    Axes axes, Trials trials,
    const std::function<std::optional<double>(const stats::RunResult&)>& value) {
  std::vector<Surrogate::Sample> samples;
  std::vector<Point> under_way;
  for (const auto& [point, repeat, run] : trials) {
    if (point.size() != axes.size()) continue;
    if (!run) under_way.push_back(point);
    if (const auto found = run ? value(*run) : std::nullopt)
      samples.push_back({point, repeat, *found});
  }
  if (samples.empty()) return std::nullopt;
  return Surrogate(axes, samples, under_way);
}

}  // namespace orderfs::lab
