#include "design/design.h"

#include <cmath>

#include "base/checks.h"
#include "design/dense_design.h"
#include "design/sparse_design.h"

namespace riata {
namespace {

// Within these sizes, squares and ratios of X and y stay inside the range of float64.
constexpr double kLargestSize = 1e140;
constexpr double kSmallestSize = 1e-140;
// A spread this small beside the mean is rounding, as between 0.1 + 0.2 and 0.3.
constexpr double kRoundingSpread = 2 * kEpsilon;

bool is_too_large(double mean, double variance) {
  return !(std::abs(mean) < kLargestSize && variance < kLargestSize * kLargestSize);
}

bool is_too_small(double mean, double variance) {
  const double size = std::max(std::abs(mean), std::sqrt(std::max(variance, 0.0)));
  return size > 0 && size < kSmallestSize;
}

void check_size(const char* name, Index column, double mean, double variance) {
  require(!is_too_large(mean, variance), name, " is too large in column ", column,
          ": rescale it to below ", kLargestSize);
  require(!is_too_small(mean, variance), name, " is too small in column ", column,
          ": rescale it to above ", kSmallestSize);
}

template <class Scalar>
std::unique_ptr<Design> design_of(const DenseView<Scalar>& x, const DesignInput& input,
                                  const Context& context) {
  return make_dense_design(x, input, context);
}

template <class Scalar, class StorageIndex>
std::unique_ptr<Design> design_of(const SparseView<Scalar, StorageIndex>& x,
                                  const DesignInput& input, const Context& context) {
  return make_sparse_design(SparseColumns(x, input.name), input, context);
}

}  // namespace

Design::Design(const DesignInput& input, Index columns, const Context& context)
    : input_(input), context_(context), all_(first_indices(columns)) {
  moments_.y_mean.resize(input.y.cols);
  moments_.y_mean_tail.resize(input.y.cols);
  moments_.y_variance.resize(input.y.cols);
  for (Index target = 0; target < input.y.cols; ++target) {
    const Spread spread = spread_of(input.y, target, input.weights);
    check_size("y", target, spread.mean, spread.variance);
    moments_.y_mean[target] = spread.mean;
    moments_.y_mean_tail[target] = spread.mean_tail;
    moments_.y_variance[target] = spread.variance;
  }
}

void Design::check_columns(const std::function<Vector(Index)>& column) {
  for (Index j = 0; j < cols(); ++j) {
    const double mean = moments_.x_mean[j];
    const double variance = moments_.x_variance[j];
    if (is_too_large(mean, variance)) {
      require(column(j).allFinite(), input_.name, " contains NaN or infinity in column ", j);
    }
    check_size(input_.name, j, mean, variance);
  }
  moments_.settle_constants();
}

void ColumnMoments::settle_constants() {
  for (Index j = 0; j < x_mean.size(); ++j) {
    if (x_variance[j] > (kRoundingSpread * x_mean[j]) * (kRoundingSpread * x_mean[j])) continue;
    x_variance[j] = 0.0;
    covariance.row(j).setZero();
  }
}

void Design::multiply(const Indices& columns, const LaneVector& input, LaneVector& output) const {
  multiply_block(columns, input, all_, output);
}

void Design::multiply_block(const Indices& from, const LaneVector& input, const Indices& to,
                            LaneVector& output) const {
  on_distinct_lanes(input, output, [&](const auto& coefficients, auto& products) {
    auto fit = times(from, coefficients);
    for (Index i = 0; i < rows(); ++i) fit[i] *= input_.weights[i];
    transpose_times(to, fit, products);
  });
}

ResidualSums Design::residual_sums(Index target, const Vector& coefficients) const {
  Precise intercept = input_.centre ? moments_.y_mean[target] : 0.0;
  std::vector<Precise> residuals(rows());
  for (Index i = 0; i < rows(); ++i) residuals[i] = input_.y(i, target) - intercept;
  subtract_fit(coefficients, residuals);

  // The means are rounded, so the residuals are centred once more.
  Precise drift = 0.0;
  if (input_.centre) {
    for (Index i = 0; i < rows(); ++i) drift += input_.weights[i] * residuals[i];
    for (Index j = 0; j < cols(); ++j) intercept -= Precise{moments_.x_mean[j]} * coefficients[j];
  }
  Precise mean_square = 0.0;
  for (Index i = 0; i < rows(); ++i) {
    const Precise residual = residuals[i] - drift;
    residuals[i] = input_.weights[i] * residual;
    mean_square += residuals[i] * residual;
  }
  return {correlate(residuals), static_cast<double>(intercept + drift),
          static_cast<double>(mean_square)};
}

std::unique_ptr<Design> make_design(const MatrixView& x, const DesignInput& input,
                                    const Context& context) {
  return std::visit([&](const auto& view) { return design_of(view, input, context); }, x);
}

}  // namespace riata
