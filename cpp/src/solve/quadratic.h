// The problem that the engine solves.
#pragma once

#include "design/gram.h"
#include "solve/penalty.h"

namespace riata {

/// Minimize x'Gx / 2 - linear'x + alpha * penalty(x). Columns with no spread are pinned at zero.
struct Quadratic {
  const Gram& gram;
  Vector spread;  ///< The roots of G's diagonal.
  Vector linear;
  Penalty penalty;
  double scale = 1.0;  ///< The spread of the response, which is positive.
};

/// Violations are measured per unit of a column's spread, so they have the units of the response.
/// `size` is sum_j |x_j| spread_j, the size of the terms that cancel in a gradient.
struct Precision {
  double scale = 1.0;
  double size = 0.0;

  /// A violation below this may be rounding.
  [[nodiscard]] double noise() const {
    constexpr double kRoundings = 16.0;
    return kRoundings * kEpsilon * (scale + size);
  }

  /// What a violation is divided by to give the certificate. Where coefficients cancel by more
  /// than five digits, float64 cannot evaluate a gradient to a share of the response alone.
  [[nodiscard]] double unit() const {
    constexpr double kMostCancellation = 1e5;
    return std::max(scale, size / kMostCancellation);
  }
};

/// A point of the path, by slot of the working set.
struct Iterate {
  double alpha = 0.0;
  Vector x;
  Index attempts = 0;  ///< How often it has been solved. At zero, `x` is not set.
  Index iterations = 0;
  /// For a Newton step: the gradient at `x`, in place of the problem's linear term, and the
  /// violation that is good enough.
  Vector gradient = {};
  double tolerance = 0.0;
  /// Whether the path will come here by shorter steps if this many iterations are not enough.
  bool is_far = false;
  static constexpr Index kPatience = 60;

  [[nodiscard]] Index iterations_left(Index max_iter) const {
    return (is_far ? kPatience : max_iter) - iterations;
  }
};

/// How many times the step from `older` to `newer` it takes to go on to `alpha`.
inline double steps_to(double alpha, double older, double newer, double most) {
  return older > newer ? std::clamp((newer - alpha) / (older - newer), 0.0, most) : 0.0;
}

}  // namespace riata
