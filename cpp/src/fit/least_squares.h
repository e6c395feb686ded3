// Between the user's problem and the engine's: takes out the intercept and the prior mean, and
// puts them back.
#pragma once

#include "design/design.h"
#include "riata/path.h"
#include "solve/path_solver.h"
#include "solve/ridge_solver.h"

namespace riata {

/// The engine's variables are x = coefficients - anchor, where the anchor is the feasible point
/// nearest to the prior mean. So x = 0 is always feasible, and is where the penalty has its kink.
class LeastSquares {
 public:
  LeastSquares(const Gram& gram, const ColumnMoments& moments, const ModelOptions& model,
               double l1_ratio);

  [[nodiscard]] Index targets() const { return moments_.y_mean.size(); }

  [[nodiscard]] Quadratic quadratic(Index target) const;

  /// The feasible x that is nearest to these coefficients.
  [[nodiscard]] Vector to_variables(const Vector& coefficients) const;

  /// The same problem with no l1 part, for the ridge solver. `gamma` may be null.
  [[nodiscard]] RidgeProblem ridge_problem(const Design& design, const Design* gamma) const;

  [[nodiscard]] Solution to_solution(const Quadratic& problem, Index target, double alpha,
                                     const PathPoint& point, bool with_gap) const;
  [[nodiscard]] Solution to_solution(const Quadratic& problem, Index target, double alpha,
                                     const RidgeSolution& ridge, bool with_gap) const;

 private:
  [[nodiscard]] double duality_gap(const Quadratic& problem, Index target, double alpha,
                                   const PathPoint& point) const;
  [[nodiscard]] double factor_of(Index column) const;
  [[nodiscard]] double unit_of(Index column) const;
  [[nodiscard]] Interval bounds_of(Index column) const;
  [[nodiscard]] double prior_of(Index column) const;
  /// X'Wy and y'Wy, centred if there is an intercept.
  [[nodiscard]] Vector correlations(Index target) const;
  [[nodiscard]] double null_loss(Index target) const;
  /// The weighted mean of the squared residuals.
  [[nodiscard]] double mean_square(const Quadratic& problem, Index target,
                                   const PathPoint& point) const;

  const Gram& gram_;
  const ColumnMoments& moments_;
  ModelOptions model_;
  Vector spread_;
  Penalty penalty_;
  Vector anchor_;
  Indices anchored_;      ///< Columns where the anchor or the prior mean is not zero.
  Vector anchor_image_;   ///< G * anchor.
  Vector anchor_losses_;  ///< The mean square of each target's residuals at the anchor.
};

}  // namespace riata
