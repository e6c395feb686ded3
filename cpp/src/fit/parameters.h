// Between the user's coefficients and the engine's variables.
#pragma once

#include <utility>

#include "design/design.h"
#include "riata/path.h"
#include "solve/penalty.h"

namespace riata {

/// The engine's variables are x = coefficients - anchor, where the anchor is the feasible point
/// nearest to the prior mean. So x = 0 is always feasible, and is where the penalty has its kink.
class Parameters {
 public:
  Parameters(const ColumnMoments& moments, const ModelOptions& model, double l1_ratio);

  /// The root mean square of each column, about its mean if there is an intercept.
  [[nodiscard]] const Vector& spread() const { return spread_; }
  [[nodiscard]] const Penalty& penalty() const { return penalty_; }
  [[nodiscard]] const Vector& anchor() const { return anchor_; }
  [[nodiscard]] bool fit_intercept() const { return model_.fit_intercept; }

  [[nodiscard]] Interval bounds_of(Index column) const;
  [[nodiscard]] double prior_of(Index column) const;
  [[nodiscard]] double factor_of(Index column) const;
  /// What a coefficient is multiplied by before it is penalized.
  [[nodiscard]] double unit_of(Index column) const;

  /// The feasible x that is nearest to one column of coefficients.
  [[nodiscard]] Vector to_variables(const DenseView<double>& coefficients, Index output) const;

  /// The coefficients, df and intercept, from the variables that are not zero, by column.
  /// `centred_intercept` goes with centred columns.
  [[nodiscard]] Solution to_solution(std::vector<std::pair<Index, double>> moves,
                                     double centred_intercept) const;

 private:
  const ColumnMoments& moments_;
  ModelOptions model_;
  Vector spread_;
  Penalty penalty_;
  Vector anchor_;
  Indices anchored_;  ///< Columns where the anchor or the prior mean is not zero.
};

}  // namespace riata
