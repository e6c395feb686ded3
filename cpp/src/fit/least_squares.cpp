#include "fit/least_squares.h"

#include <algorithm>
#include <utility>

#include "base/checks.h"

namespace riata {

LeastSquares::LeastSquares(const Source& source, const ModelOptions& model, double l1_ratio)
    : gram_(source.gram()),
      moments_(source.moments()),
      has_rows_(source.has_rows()),
      parameters_(moments_, model, l1_ratio) {
  anchor_image_ = gram_.apply(parameters_.anchor());
  anchor_losses_ = Vector::NullaryExpr(targets(), [&](Index target) {
    return null_loss(target) + parameters_.anchor().dot(anchor_image_ - (2 * correlations(target)));
  });
  require(anchor_losses_.allFinite(),
          "prior_mean, lower or upper is so large that the fit overflows");
}

RidgeProblem LeastSquares::ridge_problem(const Design& design, const Design* gamma) const {
  const Index columns = parameters_.anchor().size();
  RidgeProblem problem{
      design, gamma, Vector(columns), Vector(columns), parameters_.anchor(), parameters_.anchor(),
      {}};
  for (Index j = 0; j < columns; ++j) {
    problem.penalty_scale[j] = std::sqrt(parameters_.factor_of(j)) * parameters_.unit_of(j);
    problem.norm_scale[j] = parameters_.unit_of(j) > 0 ? parameters_.unit_of(j) : 1.0;
    problem.anchor_gap[j] -= parameters_.prior_of(j);
    const Interval bounds = parameters_.bounds_of(j);
    problem.bounds.push_back(
        {bounds.lower - parameters_.anchor()[j], bounds.upper - parameters_.anchor()[j]});
  }
  return problem;
}

Solution LeastSquares::to_solution(const Quadratic& problem, Index target, double alpha,
                                   const RidgeSolution& ridge, bool with_gap) const {
  const Indices all = first_indices(parameters_.anchor().size());
  const PathPoint point{0, all, ridge.x, ridge.gradient, ridge.certificate, ridge.iterations};
  Solution solution = to_solution(problem, target, alpha, point, with_gap);
  if (ridge.residuals && has_rows_) solution.intercept = ridge.residuals->intercept;
  return solution;
}

Vector LeastSquares::correlations(Index target) const {
  if (parameters_.fit_intercept()) return moments_.covariance.col(target);
  return moments_.covariance.col(target) + (moments_.x_mean * moments_.y_mean[target]);
}

double LeastSquares::null_loss(Index target) const {
  const double mean = parameters_.fit_intercept() ? 0.0 : moments_.y_mean[target];
  return moments_.y_variance[target] + (mean * mean);
}

Quadratic LeastSquares::quadratic(Index target) const {
  const double scale =
      std::sqrt(std::max(null_loss(target), parameters_.anchor().dot(anchor_image_)));
  return {gram_, parameters_.spread(), correlations(target) - anchor_image_, parameters_.penalty(),
          scale > 0 ? scale : 1.0};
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
  moves.reserve(point.columns.size());
  for (Index c = 0; c < point.x.size(); ++c) {
    if (point.x[c] != 0) moves.emplace_back(point.columns[c], point.x[c]);
  }
  Solution solution = parameters_.to_solution(std::move(moves), moments_.y_mean[target]);
  solution.alpha = alpha;
  solution.certificate = point.certificate;
  solution.iterations = point.iterations;
  solution.null_deviance = null_loss(target);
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
  // Most columns are at zero with no pull past their kink, and add nothing.
  Indices pulled;
  for (Index j = 0; j < point.gradient.size(); ++j) {
    if (std::abs(point.gradient[j]) > alpha * parameters_.penalty()[j].l1) pulled.push_back(j);
  }
  const auto is_unbounded = [](const CoordinatePenalty& penalty, double pull) {
    return penalty.l2 == 0 && std::isinf(pull > 0 ? penalty.bounds.upper : penalty.bounds.lower);
  };
  double shrink = 1.0;
  for (const Index j : pulled) {
    const CoordinatePenalty penalty = parameters_.penalty()[j].times(alpha);
    const double pull = -point.gradient[j];
    if (penalty.l1 > 0 && is_unbounded(penalty, pull)) {
      shrink = std::min(shrink, penalty.l1 / std::abs(pull));
    }
  }
  double gap = (1 - shrink) * (1 - shrink) * mean_square(problem, target, point) / 2;
  for (Index c = 0; c < point.x.size(); ++c) {
    const Index j = point.columns[c];
    gap += parameters_.penalty()[j].times(alpha).value(point.x[c]) +
           (shrink * point.gradient[j] * point.x[c]);
  }
  for (const Index j : pulled) {
    const CoordinatePenalty penalty = parameters_.penalty()[j].times(alpha);
    const double pull = -shrink * point.gradient[j];
    if (std::abs(pull) <= penalty.l1 || is_unbounded(penalty, pull)) continue;
    const double best = penalty.minimizer(0.0, -pull, 0.0);
    gap += (pull * best) - penalty.value(best);
  }
  return std::max(gap, 0.0);
}

}  // namespace riata
