#include "solve/dual_ridge.h"

#include <utility>

#include "solve/ridge_factor.h"

namespace riata {
namespace {

// Each step of refinement gains the digits that the sensitivity leaves.
constexpr double kMostSensitivity = 1e9;
constexpr double kWantedError = 1e-12;

}  // namespace

DualRidge::DualRidge(const Design& design, Matrix kernel, Vector inverse_scale,
                     const Context& context)
    : design_(design),
      context_(context),
      kernel_(std::move(kernel)),
      inverse_scale_(std::move(inverse_scale)),
      roots_(design.input().weights.roots({0, design.rows()})) {
  const Index rows = design.rows();
  filler_ = kernel_.diagonal().head(rows).dot(roots_.cwiseAbs2()) / real(rows);
  // K is singular along the intercept and along rows of no weight. y has no part in those
  // directions, so they are filled in with a typical eigenvalue.
  const double along_intercept = design.input().centre ? filler_ : 0.0;
  for (Index j = 0; j < rows; ++j) {
    auto column = kernel_.col(j).segment(j, rows - j).array();
    column = (column + along_intercept) * roots_.tail(rows - j).array() * roots_[j];
    if (roots_[j] == 0) kernel_(j, j) = filler_;
  }
}

bool DualRidge::factor(double alpha) {
  alpha_ = alpha;
  const Index rows = design_.rows();
  Matrix system = kernel_;
  system.diagonal().array() += alpha;
  const Vector spread = system.diagonal().head(rows).cwiseSqrt();
  if (!factor_.factor(std::move(system), rows, 1 / kMostSensitivity, context_)) return false;
  sensitivity_ = estimate_sensitivity(factor_, spread);
  return sensitivity_ <= kMostSensitivity;
}

Vector DualRidge::fit_of(const Vector& coefficients) const {
  return as_vector(design_.times(design_.all_columns(), values_of(coefficients)))
      .cwiseProduct(roots_);
}

Vector DualRidge::correlations_of(const Vector& by_row) const {
  Values correlations(design_.cols());
  design_.transpose_times(design_.all_columns(), values_of(by_row.cwiseProduct(roots_)),
                          correlations);
  return as_vector(correlations);
}

std::pair<Vector, Vector> DualRidge::solve(Index target, const Vector& anchor) const {
  const DesignInput& input = design_.input();
  const double mean = input.centre ? design_.moments().y_mean[target] : 0.0;
  Vector y = Vector::NullaryExpr(design_.rows(),
                                 [&](Index i) { return roots_[i] * (input.y(i, target) - mean); });
  if (!anchor.isZero(0.0)) y -= fit_of(anchor);

  Vector x = Vector::Zero(design_.cols());
  Vector dual = Vector::Zero(y.size());
  Vector residuals = y;
  double error = 1.0;
  while (error > kWantedError) {
    error *= kEpsilon * std::max(sensitivity_, 1.0);
    Vector step = residuals - (alpha_ * dual);
    factor_.solve_in_place(step);
    dual += step;
    x += correlations_of(step).cwiseProduct(inverse_scale_.cwiseAbs2());
    residuals = y - fit_of(x);
  }
  return {std::move(x), -correlations_of(residuals)};
}

double DualRidge::effective_df() const {
  const Index rows = design_.rows();
  double inverse_trace = 0.0;
  for (Index first = 0; first < rows && alpha_ > 0; first += kLanes) {
    context_.poll();
    LaneVector entries(rows, Lanes::Zero());
    for (Index i = first; i < std::min(first + kLanes, rows); ++i) entries[i][i - first] = 1.0;
    factor_.forward_substitute(entries);
    for (const Lanes& entry : entries) inverse_trace += entry.square().sum();
  }
  const double filled = real((roots_.array() == 0).count()) + (design_.input().centre ? 1.0 : 0.0);
  return std::max(0.0,
                  real(rows) - (alpha_ * inverse_trace) - (filled * filler_ / (filler_ + alpha_)));
}

}  // namespace riata
