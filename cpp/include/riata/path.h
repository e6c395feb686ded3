// Lasso and elastic-net paths.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "riata/family.h"
#include "riata/problem.h"

namespace riata {

/// With weights w, penalty factors f, prior mean m and r = l1_ratio, each alpha minimizes
///
///   sum_i w_i (y_i - b0 - x_i.b - offset_i)^2 / (2 sum_i w_i)
///     + alpha sum_j f_j [r |b_j - m_j| + (1 - r) / 2 (b_j - m_j)^2]
///
/// subject to lower <= b <= upper. Another family's loss takes the place of half the square.
struct PathOptions {
  FamilyOptions family;
  double l1_ratio = 1.0;
  /// The values to fit, in any order. Empty: `alpha_count` values, log-spaced down from the
  /// smallest alpha at which no penalized coefficient moves.
  VectorView alphas;
  Index alpha_count = 100;
  /// The end of the automatic grid as a share of its start. Empty: 1e-3, or less where the units
  /// of the columns or of y call for it.
  std::optional<double> eps;
  ModelOptions model;
  Stopping stopping;
  /// Coefficients to start from, p x targets. They change the time taken and not the optimum.
  DenseView<double> warm_start;
  /// Fill in `Solution::duality_gap`, which takes a pass over the columns for each alpha.
  /// Gaussian only.
  bool duality_gap = false;
  Execution execution;
};

/// The fit of one target at one alpha.
struct Solution {
  double alpha = 0.0;
  double intercept = 0.0;
  std::vector<Index> columns;  ///< Where the coefficients are not zero, ascending.
  std::vector<double> values;  ///< The coefficients of those columns.
  Index df = 0;                ///< How many coefficients differ from the prior mean.
  double deviance_explained = 0.0;
  double null_deviance = 0.0;  ///< Of the intercept-only model, per unit of weight.
  double certificate = 0.0;    ///< See `Stopping::tol`.
  double duality_gap = 0.0;    ///< In the units of the objective.
  Index iterations = 0;
  bool converged = false;
};

/// One solution per alpha, in the order of the alphas.
using Path = std::vector<Solution>;

/// Returns one path per column of a Gaussian y, or per class where a family has a predictor for
/// each, all on the same alphas.
/// Bad input throws std::invalid_argument. Not converging is a status of the solution.
std::vector<Path> fit_path(const Data& data, const PathOptions& options = {});

}  // namespace riata
