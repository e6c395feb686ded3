#pragma once

#include "solve/ridge_problem.h"
#include "solve/support_factor.h"

namespace riata {

/// Ridge on wide data through the n x n system (K + alpha I) a = y, with K = Z Z' and x = Z'a in
/// scaled units. It needs a diagonal penalty on every column that moves.
class DualRidge {
 public:
  /// `kernel` is the design's row_products(inverse_scale). A zero in that scale fixes a column.
  DualRidge(const Design& design, Matrix kernel, Vector inverse_scale, const Context& context);

  /// Returns false if the system at this alpha is too sensitive to be solved this way.
  [[nodiscard]] bool factor(double alpha);

  /// The step from `anchor`, and the gradient of the loss there.
  [[nodiscard]] std::pair<Vector, Vector> solve(Index target, const Vector& anchor) const;

  [[nodiscard]] double effective_df() const;

 private:
  [[nodiscard]] Vector fit_of(const Vector& coefficients) const;
  [[nodiscard]] Vector correlations_of(const Vector& by_row) const;

  const Design& design_;
  const Context& context_;
  Matrix kernel_;
  Vector inverse_scale_;
  Vector roots_;  ///< Of the weights.
  double filler_ = 0.0;
  double alpha_ = 0.0;
  double sensitivity_ = 0.0;
  SupportFactor factor_;
};

}  // namespace riata
