#pragma once

#include <Eigen/Core>
#include <limits>
#include <numeric>
#include <vector>

#include "riata/views.h"

namespace riata {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using VectorRef = Eigen::Ref<Vector>;
using MatrixRef = Eigen::Ref<Matrix>;
using ConstVectorRef = Eigen::Ref<const Vector>;
using ConstMatrixRef = Eigen::Ref<const Matrix>;
using Indices = std::vector<Index>;

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Container>
Index size_of(const Container& container) {
  return static_cast<Index>(container.size());
}

inline double real(Index count) { return static_cast<double>(count); }

constexpr Index ceil_div(Index count, Index step) { return (count + step - 1) / step; }

constexpr Index round_up(Index count, Index step) { return ceil_div(count, step) * step; }

/// A sum as a double, and what rounding took off it.
struct SplitSum {
  double rounded = 0.0;
  double tail = 0.0;
};

inline SplitSum split_sum(double a, double b) {
  const double rounded = a + b;
  const double b_part = rounded - a;
  return {rounded, (a - (rounded - b_part)) + (b - b_part)};
}

/// 0, 1, ..., count - 1.
inline Indices first_indices(Index count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

/// The entries of `values` at these positions.
inline Vector gather(const Vector& values, const Indices& positions) {
  return Vector::NullaryExpr(size_of(positions), [&](Index i) { return values[positions[i]]; });
}

inline Matrix copy_of(const DenseView<double>& view) {
  return Matrix::NullaryExpr(view.rows, view.cols, [&](Index i, Index j) { return view(i, j); });
}

inline Eigen::Map<const Vector> as_vector(VectorView view) { return {view.data, view.size}; }

/// Eigen would order a plain sum by the data's alignment, and so vary in its last bit between runs.
inline double sum(VectorView view) { return (1.0 * as_vector(view)).sum(); }

}  // namespace riata
