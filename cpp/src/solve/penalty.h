// The penalty and bounds of one coefficient, and the one coordinate update.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/types.h"

namespace riata {

struct Interval {
  double lower = -kInfinity;
  double upper = kInfinity;

  [[nodiscard]] bool is_finite() const { return lower > -kInfinity || upper < kInfinity; }
  [[nodiscard]] double clamp(double x) const { return std::min(std::max(x, lower), upper); }
};

/// l1 |x| + l2 x^2 / 2 within bounds that include zero. `gradient` is always that of the loss.
struct CoordinatePenalty {
  double l1 = 0.0;
  double l2 = 0.0;
  Interval bounds;

  [[nodiscard]] CoordinatePenalty times(double alpha) const {
    return {alpha * l1, alpha * l2, bounds};
  }

  [[nodiscard]] bool is_pinned() const { return bounds.lower == bounds.upper; }
  [[nodiscard]] bool is_penalized() const { return l1 > 0 || l2 > 0; }

  [[nodiscard]] double value(double x) const { return (l1 * std::abs(x)) + (l2 * x * x / 2); }

  /// The derivative, where x is free.
  [[nodiscard]] double slope(double x) const { return std::copysign(l1, x) + (l2 * x); }

  /// Whether the penalty is smooth around x: off the kink and off the bounds.
  [[nodiscard]] bool is_free(double x) const {
    return x > bounds.lower && x < bounds.upper && (x != 0 || l1 == 0);
  }

  /// The stretch on which the penalty is smooth, on the side of zero that `side` is on.
  [[nodiscard]] Interval piece(double side) const {
    return {l1 > 0 && side > 0 ? 0.0 : bounds.lower, l1 > 0 && side < 0 ? 0.0 : bounds.upper};
  }

  /// The rate at which the objective falls, with the sign of the move that gains it. Zero where x
  /// is optimal. It has no branches, so that loops over lanes are vectorized.
  [[nodiscard]] double descent(double x, double gradient) const {
    const double pull = -(gradient + (l2 * x));
    const double up = pull - (x >= 0 ? l1 : -l1);
    const double down = pull + (x <= 0 ? l1 : -l1);
    return (x < bounds.upper ? std::max(up, 0.0) : 0.0) +
           (x > bounds.lower ? std::min(down, 0.0) : 0.0);
  }

  /// The coordinate update: the best x with every other coefficient held.
  [[nodiscard]] double minimizer(double x, double gradient, double curvature) const {
    const double target = (curvature * x) - gradient;
    const double shrunk = std::copysign(std::max(std::abs(target) - l1, 0.0), target);
    return bounds.clamp(shrunk / (curvature + l2));
  }

  /// Continues the line from `older` through `newer`, as far as the penalty stays smooth.
  [[nodiscard]] double extrapolate(double older, double newer, double steps) const {
    return is_free(newer) ? piece(newer).clamp(newer + (steps * (newer - older))) : newer;
  }
};

/// One entry per coefficient, at alpha = 1.
using Penalty = std::vector<CoordinatePenalty>;

}  // namespace riata
