#pragma once

#include "solve/exact_solver.h"
#include "solve/objective.h"

namespace riata {

/// The quadratic objective, solved by whichever method costs least.
class WindowSolver final : public Objective {
 public:
  /// `products` is a first guess at how many the iterative solver takes for a window.
  WindowSolver(WorkingSet& set, const Stopping& stopping, const Context& context, double products)
      : set_(set),
        stopping_(stopping),
        context_(context),
        exact_(set, stopping, context),
        products_per_window_(products) {}

  bool solve(const Iterate& older, const Iterate& newer, std::vector<Iterate>& window,
             Index windows_left) override;
  void gradients(const Indices& columns, const LaneVector& x, LaneVector& output) override;
  [[nodiscard]] const Indices& held_slots() const override { return exact_.support(); }

  /// To be called when the entries of G have changed.
  void forget_gram() { exact_.forget_gram(); }
  /// What that would add to the next solves, if they went as the last one did.
  [[nodiscard]] Cost refresh_cost(const Iterate& latest) const;
  [[nodiscard]] Cost last_cost() const { return last_cost_; }
  /// What each alpha's factor of its own cost in the last solve, if it needed one.
  [[nodiscard]] Cost refactoring_cost() const {
    return was_exact_ && exact_.refactors()
               ? ExactSolver::factoring_cost(0, size_of(exact_.support()))
               : 0.0;
  }

 private:
  [[nodiscard]] Index expected_support(const Iterate& latest) const;
  [[nodiscard]] Lanes tolerances(const std::vector<Iterate>& window, bool rough) const;

  WorkingSet& set_;
  Stopping stopping_;
  const Context& context_;
  ExactSolver exact_;
  /// Products with G that the iterative solver takes for a window, as last seen.
  double products_per_window_;
  double rough_products_ = 0.0;
  bool stores_gram_ = true;
  bool was_exact_ = false;
  Cost last_cost_ = 0.0;
};

}  // namespace riata
