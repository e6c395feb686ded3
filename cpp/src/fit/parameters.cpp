#include "fit/parameters.h"

#include <algorithm>

namespace riata {

Parameters::Parameters(const ColumnMoments& moments, const ModelOptions& model, double l1_ratio)
    : moments_(moments), model_(model) {
  const Index columns = moments_.x_mean.size();
  spread_ = moments_.x_variance;
  if (!model.fit_intercept) spread_ += moments_.x_mean.cwiseAbs2();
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
}

Interval Parameters::bounds_of(Index column) const {
  return {model_.lower.empty() ? -kInfinity : model_.lower[column],
          model_.upper.empty() ? kInfinity : model_.upper[column]};
}

double Parameters::prior_of(Index column) const {
  return model_.prior_mean.empty() ? 0.0 : model_.prior_mean[column];
}

double Parameters::factor_of(Index column) const {
  return model_.penalty_factor.empty() ? 1.0 : model_.penalty_factor[column];
}

double Parameters::unit_of(Index column) const {
  return model_.standardize ? std::sqrt(moments_.x_variance[column]) : 1.0;
}

Vector Parameters::to_variables(const DenseView<double>& coefficients, Index output) const {
  return Vector::NullaryExpr(anchor_.size(), [&](Index j) {
    return penalty_[j].bounds.clamp(coefficients(j, output) - anchor_[j]);
  });
}

Solution Parameters::to_solution(std::vector<std::pair<Index, double>> moves,
                                 double centred_intercept) const {
  for (const Index j : anchored_) moves.emplace_back(j, 0.0);
  if (!std::is_sorted(moves.begin(), moves.end())) std::sort(moves.begin(), moves.end());

  Solution solution;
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
  if (model_.fit_intercept) solution.intercept = centred_intercept - fitted_mean;
  return solution;
}

}  // namespace riata
