#include "fit/least_squares.h"

#include <algorithm>
#include <utility>

#include "base/checks.h"

namespace riata {

LeastSquares::LeastSquares(const Gram& gram, const ColumnMoments& moments,
                           const ModelOptions& model, double l1_ratio)
    : gram_(gram), moments_(moments), model_(model) {
  const Index columns = moments.x_mean.size();
  spread_ = moments.x_variance;
  if (!model.fit_intercept) spread_ += moments.x_mean.cwiseAbs2();
  spread_ = spread_.cwiseSqrt();

  penalty_.resize(columns);
  anchor_.resize(columns);
  for (Index j = 0; j < columns; ++j) {
    const Interval bounds = bounds_of(j);
    anchor_[j] = bounds.clamp(prior_of(j));
    if (anchor_[j] != 0 || prior_of(j) != 0) anchored_.push_back(j);
    if (spread_[j] == 0) {
      penalty_[j].bounds = {0.0, 0.0};
      continue;
    }
    const double factor = factor_of(j);
    const double unit = unit_of(j);
    const double l2 = factor * (1 - l1_ratio) * unit * unit;
    // Past an anchor that is off the prior mean, the square adds a linear term.
    const double l1 = (factor * l1_ratio * unit) + (l2 * std::abs(anchor_[j] - prior_of(j)));
    penalty_[j] = {l1, l2, {bounds.lower - anchor_[j], bounds.upper - anchor_[j]}};
  }

  anchor_image_ = gram.apply(anchor_);
  anchor_losses_ = Vector::NullaryExpr(targets(), [&](Index target) {
    if (anchored_.empty()) return null_loss(target);
    return null_loss(target) + anchor_.dot(anchor_image_ - (2 * correlations(target)));
  });
  require(anchor_losses_.allFinite(),
          "prior_mean, lower or upper is so large that the fit overflows");
}

Interval LeastSquares::bounds_of(Index column) const {
  return {model_.lower.empty() ? -kInfinity : model_.lower[column],
          model_.upper.empty() ? kInfinity : model_.upper[column]};
}

double LeastSquares::prior_of(Index column) const {
  return model_.prior_mean.empty() ? 0.0 : model_.prior_mean[column];
}

double LeastSquares::factor_of(Index column) const {
  return model_.penalty_factor.empty() ? 1.0 : model_.penalty_factor[column];
}

double LeastSquares::unit_of(Index column) const {
  return model_.standardize ? std::sqrt(moments_.x_variance[column]) : 1.0;
}

RidgeProblem LeastSquares::ridge_problem(const Design& design, const Design* gamma) const {
  const Index columns = anchor_.size();
  RidgeProblem problem{design, gamma, Vector(columns), Vector(columns), anchor_, anchor_, {}};
  for (Index j = 0; j < columns; ++j) {
    problem.penalty_scale[j] = std::sqrt(factor_of(j)) * unit_of(j);
    problem.norm_scale[j] = unit_of(j) > 0 ? unit_of(j) : 1.0;
    problem.anchor_gap[j] -= prior_of(j);
    const Interval bounds = bounds_of(j);
    problem.bounds.push_back({bounds.lower - anchor_[j], bounds.upper - anchor_[j]});
  }
  return problem;
}

Solution LeastSquares::to_solution(const Quadratic& problem, Index target, double alpha,
                                   const RidgeSolution& ridge, bool with_gap) const {
  const Indices all = first_indices(anchor_.size());
  const PathPoint point{0, all, ridge.x, ridge.gradient, ridge.certificate, ridge.iterations};
  Solution solution = to_solution(problem, target, alpha, point, with_gap);
  if (ridge.residuals) solution.intercept = ridge.residuals->intercept;
  return solution;
}

Vector LeastSquares::correlations(Index target) const {
  if (model_.fit_intercept) return moments_.covariance.col(target);
  return moments_.covariance.col(target) + (moments_.x_mean * moments_.y_mean[target]);
}

double LeastSquares::null_loss(Index target) const {
  const double mean = model_.fit_intercept ? 0.0 : moments_.y_mean[target];
  return moments_.y_variance[target] + (mean * mean);
}

Quadratic LeastSquares::quadratic(Index target) const {
  const double scale = std::sqrt(std::max(null_loss(target), anchor_.dot(anchor_image_)));
  return {gram_, spread_, correlations(target) - anchor_image_, penalty_, scale > 0 ? scale : 1.0};
}

Vector LeastSquares::to_variables(const Vector& coefficients) const {
  return Vector::NullaryExpr(anchor_.size(), [&](Index j) {
    return penalty_[j].bounds.clamp(coefficients[j] - anchor_[j]);
  });
}

double LeastSquares::mean_square(const Quadratic& problem, Index target,
                                 const PathPoint& point) const {
  double loss = anchor_losses_[target];
  for (Index c = 0; c < point.x.size(); ++c) {
    const Index j = point.columns[c];
    if (point.x[c] != 0) loss += point.x[c] * (point.gradient[j] - problem.linear[j]);
  }
  return std::max(loss, 0.0);
}

Solution LeastSquares::to_solution(const Quadratic& problem, Index target, double alpha,
                                   const PathPoint& point, bool with_gap) const {
  std::vector<std::pair<Index, double>> moves;
  moves.reserve(point.columns.size() + anchored_.size());
  for (Index c = 0; c < point.x.size(); ++c) {
    if (point.x[c] != 0) moves.emplace_back(point.columns[c], point.x[c]);
  }
  for (const Index j : anchored_) moves.emplace_back(j, 0.0);
  if (!std::is_sorted(moves.begin(), moves.end())) std::sort(moves.begin(), moves.end());

  Solution solution;
  solution.alpha = alpha;
  solution.certificate = point.certificate;
  solution.iterations = point.iterations;
  solution.columns.reserve(moves.size());
  solution.values.reserve(moves.size());
  double fitted_mean = 0.0;
  for (Index m = 0; m < size_of(moves); ++m) {
    auto [j, x] = moves[m];
    if (m + 1 < size_of(moves) && moves[m + 1].first == j) x += moves[++m].second;
    // A coefficient at a bound equals it exactly, whatever the anchor's rounding.
    const Interval bounds = bounds_of(j);
    double value = bounds.clamp(anchor_[j] + x);
    if (x != 0 && x == bounds.lower - anchor_[j]) value = bounds.lower;
    if (x != 0 && x == bounds.upper - anchor_[j]) value = bounds.upper;
    if (value != prior_of(j)) ++solution.df;
    if (value == 0) continue;
    solution.columns.push_back(j);
    solution.values.push_back(value);
    fitted_mean += moments_.x_mean[j] * value;
  }
  if (model_.fit_intercept) solution.intercept = moments_.y_mean[target] - fitted_mean;
  if (null_loss(target) > 0) {
    solution.deviance_explained = 1 - (mean_square(problem, target, point) / null_loss(target));
  }
  if (with_gap) solution.duality_gap = duality_gap(problem, target, alpha, point);
  return solution;
}

// The dual point is the residual, shrunk until the conjugate of the penalty is finite. Shrinking
// cannot do that for an unpenalized column, whose gradient the certificate bounds instead.
double LeastSquares::duality_gap(const Quadratic& problem, Index target, double alpha,
                                 const PathPoint& point) const {
  Vector x = Vector::Zero(anchor_.size());
  for (Index c = 0; c < point.x.size(); ++c) x[point.columns[c]] = point.x[c];
  const auto is_unbounded = [](const CoordinatePenalty& penalty, double pull) {
    return penalty.l2 == 0 && std::isinf(pull > 0 ? penalty.bounds.upper : penalty.bounds.lower);
  };
  double shrink = 1.0;
  for (Index j = 0; j < x.size(); ++j) {
    const CoordinatePenalty penalty = penalty_[j].times(alpha);
    const double pull = -point.gradient[j];
    if (penalty.l1 > 0 && is_unbounded(penalty, pull) && shrink * std::abs(pull) > penalty.l1) {
      shrink = penalty.l1 / std::abs(pull);
    }
  }
  double gap = (1 - shrink) * (1 - shrink) * mean_square(problem, target, point) / 2;
  for (Index j = 0; j < x.size(); ++j) {
    const CoordinatePenalty penalty = penalty_[j].times(alpha);
    const double pull = -shrink * point.gradient[j];
    const bool stays = std::abs(pull) <= penalty.l1 || is_unbounded(penalty, pull);
    const double best = stays ? 0.0 : penalty.minimizer(0.0, -pull, 0.0);
    gap += penalty.value(x[j]) - penalty.value(best) - (pull * (x[j] - best));
  }
  return std::max(gap, 0.0);
}

}  // namespace riata
