#pragma once

#include "solve/working_set.h"

namespace riata {

/// What the working-set loop needs of a loss.
class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  /// Solves a window of up to kLanes alphas on the working set. `older` and `newer` come before it
  /// on the path, and `windows_left` includes this one. Returns false if the solutions are only
  /// rough, and need another call once the working set has been checked.
  virtual bool solve(const Iterate& older, const Iterate& newer, std::vector<Iterate>& window,
                     Index windows_left) = 0;

  /// Sets `output` to the gradient of the loss over all columns, where `columns` have the values
  /// `x`.
  virtual void gradients(const Indices& columns, const LaneVector& x, LaneVector& output) = 0;

  /// Slots that must keep their columns.
  [[nodiscard]] virtual const Indices& held_slots() const = 0;
};

/// The violation at which an iterative method stops, so that the certificate is within `tol`.
inline double tolerance_at(const WorkingSet& set, double alpha, const Vector& x, double tol) {
  // Where alpha is tiny, violations must be tiny beside it too for the support to be right.
  constexpr double kSmallPenalty = 1e-4;
  const Precision precision = set.precision_at(x);
  const double penalty = alpha * set.largest_penalty() / kSmallPenalty;
  // Half, so that rounding does not fail the check over all columns.
  return std::max(tol * (penalty > 0 ? std::min(precision.scale, penalty) : precision.scale) / 2,
                  precision.noise());
}

/// Starts each new point of the window on the line through the two points before it.
inline void start_from_line(const WorkingSet& set, const Iterate& older, const Iterate& newer,
                            std::vector<Iterate>& window) {
  for (Iterate& point : window) {
    if (point.attempts > 0) continue;
    const double steps = steps_to(point.alpha, older.alpha, newer.alpha, kLanes);
    point.x = Vector::NullaryExpr(set.size(), [&](Index slot) {
      return set.penalty()[slot]
          .times(point.alpha)
          .extrapolate(older.x[slot], newer.x[slot], steps);
    });
  }
}

}  // namespace riata
