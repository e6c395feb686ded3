// The optimality conditions of a path, written from the objective and sharing no library code.
#pragma once

#include <algorithm>
#include <cmath>

#include "problems.h"

namespace problems {

inline double entry_or(riata::VectorView values, Index position, double otherwise) {
  return values.empty() ? otherwise : values[position];
}

inline MatrixXd cox_gradient(const riata::Data& data, const riata::FamilyOptions& family,
                             const MatrixXd& linear) {
  const Index n = linear.rows();
  const auto weight = [&](Index i) { return entry_or(data.sample_weight, i, 1.0); };
  const auto stop = [&](Index i) { return data.y(i, data.y.cols - 2); };
  MatrixXd gradient = MatrixXd::Zero(n, 1);
  for (Index event = 0; event < n; ++event) {
    const auto at_risk = [&](Index i) {
      return weight(i) > 0 && (family.strata.empty() || family.strata[i] == family.strata[event]) &&
             stop(i) >= stop(event) && (data.y.cols == 2 || data.y(i, 0) < stop(event));
    };
    const auto is_tied = [&](Index i) {
      return at_risk(i) && stop(i) == stop(event) && data.y(i, data.y.cols - 1) == 1;
    };
    if (!is_tied(event)) continue;
    double ties = 0, earlier_ties = 0, tied_weight = 0, largest = -INFINITY, total = 0;
    for (Index i = 0; i < n; ++i) {
      if (at_risk(i)) largest = std::max(largest, linear(i));
      if (!is_tied(i)) continue;
      if (i == event) earlier_ties = ties;
      ++ties;
      tied_weight += weight(i);
    }
    const auto risk = [&](Index i) {
      const double kept = family.efron && is_tied(i) ? 1 - (earlier_ties / ties) : 1.0;
      return at_risk(i) ? kept * weight(i) * std::exp(linear(i) - largest) : 0.0;
    };
    for (Index i = 0; i < n; ++i) total += risk(i);
    for (Index i = 0; i < n; ++i) gradient(i) += tied_weight / ties * risk(i) / total;
    gradient(event) -= weight(event);
  }
  return gradient;
}

/// The derivative of row i's loss in its k-th linear predictor.
inline double slope(const riata::Data& data, const riata::FamilyOptions& family,
                    const MatrixXd& linear, Index i, Index k) {
  using riata::Family;
  const double e = linear(i, k);
  const double y = data.y(i, family.kind == Family::kGaussian ? k : 0);
  const bool is_class = y == static_cast<double>(linear.cols() == 1 ? 1 : k);
  const double sign = is_class ? 1 : -1;
  double odds = 0.0;
  switch (family.kind) {
    case Family::kBinomial:
      return (1 / (1 + std::exp(-e))) - y;
    case Family::kMultinomial:
      for (Index c = 0; c < linear.cols(); ++c) odds += std::exp(linear(i, c) - e);
      return (1 / odds) - (is_class ? 1 : 0);
    case Family::kPoisson:
      return std::exp(e) - y;
    case Family::kGamma:
      return 1 - (y * std::exp(-e));
    case Family::kTweedie:
      return std::exp((2 - family.power) * e) - (y == 0 ? 0 : y * std::exp((1 - family.power) * e));
    case Family::kHuber:
      return std::clamp(e - y, -family.threshold, family.threshold);
    case Family::kSquaredHinge:
      return -2 * sign * std::max(0.0, 1 - (sign * e));
    default:
      return e - y;
  }
}

/// The gradient of the weighted sum of the losses in the linear predictors.
inline MatrixXd loss_gradient(const Regression& problem, const riata::FamilyOptions& family,
                              const std::vector<riata::Path>& paths, std::size_t position) {
  const riata::Data data = problem.data();
  MatrixXd linear(problem.x.rows(), paths.size());
  for (Index k = 0; k < linear.cols(); ++k) {
    const riata::Solution& solution = paths[k][position];
    for (Index i = 0; i < linear.rows(); ++i) {
      double sum = data.offset.empty() ? 0.0 : data.offset(i, std::min(k, data.offset.cols - 1));
      for (std::size_t e = 0; e < solution.values.size(); ++e) {
        sum += problem.x(i, solution.columns[e]) * solution.values[e];
      }
      linear(i, k) = sum + solution.intercept;
    }
  }
  if (family.kind == riata::Family::kCox) return cox_gradient(data, family, linear);
  MatrixXd gradient(linear.rows(), linear.cols());
  for (Index e = 0; e < linear.size(); ++e) {
    const Index i = e % linear.rows();
    const double weight = entry_or(data.sample_weight, i, 1.0);
    gradient(e) = weight > 0 ? weight * slope(data, family, linear, i, e / linear.rows()) : 0.0;
  }
  return gradient;
}

/// How far zero is from the subdifferential in coefficient j, per unit of its column's spread.
inline double column_violation(const Regression& problem, const riata::PathOptions& options,
                               const double* gradient, double alpha, Index j, double value) {
  const riata::ModelOptions& model = options.model;
  const double lower = entry_or(model.lower, j, -INFINITY);
  const double upper = entry_or(model.upper, j, INFINITY);
  if (!(lower <= value && value <= upper)) return INFINITY;
  const riata::VectorView weights = view_of(problem.weights);
  const double* const x = &problem.x(0, j);
  double total = 0, mean = 0, variance = 0, smooth = 0;
  for (Index i = 0; i < problem.x.rows(); ++i) {
    total += entry_or(weights, i, 1.0);
    mean += entry_or(weights, i, 1.0) * (x[i] - x[0]);
  }
  mean = x[0] + (mean / total);
  const double centre = model.fit_intercept ? mean : 0.0;
  for (Index i = 0; i < problem.x.rows(); ++i) {
    variance += entry_or(weights, i, 1.0) * (x[i] - mean) * (x[i] - mean) / total;
    smooth += (x[i] - centre) * gradient[i] / total;
  }
  const double unit = model.standardize ? std::sqrt(variance) : 1.0;
  const double strength = alpha * entry_or(model.penalty_factor, j, 1.0) * unit;
  const double gap = value - entry_or(model.prior_mean, j, 0.0);
  smooth += strength * unit * (1 - options.l1_ratio) * gap;
  const double l1 = strength * options.l1_ratio;
  const double least = value == lower ? 0.0 : smooth + (gap > 0 ? l1 : -l1);
  const double most = value == upper ? 0.0 : smooth + (gap < 0 ? -l1 : l1);
  const double spread = std::hypot(std::sqrt(variance), mean - centre);
  return std::isnan(smooth) ? INFINITY : std::max({least, -most, 0.0}) / (spread > 0 ? spread : 1);
}

/// The largest violation over the alphas, the outputs, the columns and the intercepts.
inline double violation(const Regression& problem, const riata::PathOptions& options,
                        const std::vector<riata::Path>& paths) {
  const double total = problem.weights.size() > 0 ? problem.weights.sum() : problem.x.rows();
  double worst = paths.at(0).empty() ? INFINITY : 0.0;
  for (std::size_t a = 0; a < paths[0].size(); ++a) {
    const MatrixXd gradient = loss_gradient(problem, options.family, paths, a);
    for (Index k = 0; k < gradient.cols(); ++k) {
      const riata::Solution& solution = paths[k][a];
      worst = std::max(worst, std::abs(options.model.fit_intercept ? gradient.col(k).sum() / total
                                                                   : solution.intercept));
      const VectorXd values = dense_coefficients(solution, problem.x.cols());
      for (Index j = 0; j < values.size(); ++j) {
        worst = std::max(worst, column_violation(problem, options, &gradient(0, k), solution.alpha,
                                                 j, values[j]));
      }
    }
  }
  return worst;
}

}  // namespace problems
