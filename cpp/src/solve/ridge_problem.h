// Least squares with a quadratic penalty.
#pragma once

#include "design/design.h"
#include "solve/penalty.h"

namespace riata {

/// Minimize loss(anchor + x) + alpha / 2 * |R (anchor_gap + x)|^2 with x inside the bounds, where
/// R = Gamma diag(penalty_scale).
struct RidgeProblem {
  const Design& design;
  const Design* gamma;  ///< Null for the identity. Its rows have equal weights and its y is zero.
  Vector penalty_scale;
  Vector norm_scale;  ///< Among many solutions, the least |norm_scale * x| is taken.
  Vector anchor;
  Vector anchor_gap;
  std::vector<Interval> bounds;

  [[nodiscard]] bool is_bounded() const {
    return std::any_of(bounds.begin(), bounds.end(),
                       [](const Interval& interval) { return interval.is_finite(); });
  }

  /// R[rows, columns] as a dense matrix. The identity has a row for each of `columns` only.
  [[nodiscard]] Matrix penalty_rows(Range rows, const Indices& columns) const;
  [[nodiscard]] Index penalty_row_count(const Indices& columns) const;
  /// The diagonal of R'R.
  [[nodiscard]] Vector penalty_diagonal() const;
  /// R'R (anchor_gap + x).
  [[nodiscard]] Vector penalty_gradient(const Vector& x) const;
};

/// G + alpha R'R.
class RidgeGram final : public Gram {
 public:
  RidgeGram(const RidgeProblem& problem, double alpha) : problem_(problem), alpha_(alpha) {}

  [[nodiscard]] Matrix leading_block(const Indices& columns, Index count) const override;
  void multiply(const Indices& columns, const LaneVector& input, LaneVector& output) const override;
  [[nodiscard]] LaneProduct restricted_to(const Indices& columns) const override;
  [[nodiscard]] Cost block_cost(const Indices& columns, Index count) const override;
  [[nodiscard]] Cost restricted_cost(const Indices& columns) const override;

 private:
  /// Takes Gamma's design from its mean over rows back to their sum, and applies alpha.
  [[nodiscard]] Vector scale_of(const Indices& columns) const;

  const RidgeProblem& problem_;
  double alpha_;
};

}  // namespace riata
