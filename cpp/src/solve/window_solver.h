#pragma once

#include "solve/exact_solver.h"

namespace riata {

/// Solves a window of up to kLanes alphas on the working set, by whichever method costs least.
class WindowSolver {
 public:
  WindowSolver(WorkingSet& set, const Stopping& stopping, const Context& context)
      : set_(set), stopping_(stopping), context_(context), exact_(set, stopping, context) {}

  /// `older` and `newer` come before the window on the path. `windows_left` includes this one.
  /// Returns false if the solutions are only rough, and need another call once the working set has
  /// been checked.
  bool solve(const Iterate& older, const Iterate& newer, std::vector<Iterate>& window,
             Index windows_left);

  /// Slots that must keep their columns.
  [[nodiscard]] const Indices& held_slots() const { return exact_.support(); }

 private:
  [[nodiscard]] Index expected_support(const Iterate& latest) const;
  [[nodiscard]] Lanes tolerances(const std::vector<Iterate>& window, bool rough) const;

  WorkingSet& set_;
  Stopping stopping_;
  const Context& context_;
  ExactSolver exact_;
  /// Products with G that the iterative solver takes for a window, as last seen.
  double products_per_window_ = 40.0;
  double rough_products_ = 0.0;
};

}  // namespace riata
