#pragma once

#include "base/context.h"

namespace riata {

/// Row weights that sum to one.
class Weights {
 public:
  /// `given` has been checked, and is empty for equal weights.
  Weights(VectorView given, Index rows);

  double operator[](Index row) const { return given_.empty() ? scale_ : given_[row] * scale_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] bool equal() const { return given_.empty(); }
  /// A row that is sure to count. Sums of differences from it are exactly zero for a constant.
  [[nodiscard]] Index heaviest() const { return heaviest_; }
  /// The square roots of the weights of these rows.
  [[nodiscard]] Vector roots(Range rows) const;

 private:
  VectorView given_;
  Index rows_;
  Index heaviest_ = 0;
  double scale_;
};

/// Weighted mean and variance of a column.
struct Spread {
  double mean = 0.0;
  double variance = 0.0;
  double mean_tail = 0.0;  ///< What rounding took off the mean.
};

Spread spread_of(const DenseView<double>& values, Index column, const Weights& weights);

}  // namespace riata
