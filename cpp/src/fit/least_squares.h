// The Gaussian loss as the engine's quadratic, with the intercept taken out.
#pragma once

#include "fit/parameters.h"
#include "fit/source.h"
#include "riata/path.h"
#include "solve/path_solver.h"
#include "solve/ridge_solver.h"

namespace riata {

class LeastSquares {
 public:
  LeastSquares(const Source& source, const ModelOptions& model, double l1_ratio);

  [[nodiscard]] Index targets() const { return moments_.y_mean.size(); }

  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  /// y'Wy, centred if there is an intercept.
  [[nodiscard]] double null_loss(Index target) const;
  [[nodiscard]] Quadratic quadratic(Index target) const;

  /// The same problem with no l1 part, for the ridge solver. `gamma` may be null.
  [[nodiscard]] RidgeProblem ridge_problem(const Design& design, const Design* gamma) const;

  [[nodiscard]] Solution to_solution(const Quadratic& problem, Index target, double alpha,
                                     const PathPoint& point, bool with_gap) const;
  [[nodiscard]] Solution to_solution(const Quadratic& problem, Index target, double alpha,
                                     const RidgeSolution& ridge, bool with_gap) const;

 private:
  [[nodiscard]] double duality_gap(const Quadratic& problem, Index target, double alpha,
                                   const PathPoint& point) const;
  /// X'Wy, centred if there is an intercept.
  [[nodiscard]] Vector correlations(Index target) const;
  /// The weighted mean of the squared residuals.
  [[nodiscard]] double mean_square(const Quadratic& problem, Index target,
                                   const PathPoint& point) const;

  const Gram& gram_;
  const ColumnMoments& moments_;
  bool has_rows_;
  Parameters parameters_;
  Vector anchor_image_;   ///< G * anchor.
  Vector anchor_losses_;  ///< The mean square of each target's residuals at the anchor.
};

}  // namespace riata
