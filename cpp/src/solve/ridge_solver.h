// Ridge and least squares, as accurate as QR at about the cost of the normal equations.
#pragma once

#include "solve/dual_ridge.h"
#include "solve/quadratic.h"
#include "solve/ridge_factor.h"

namespace riata {

/// What is wanted besides the solution.
struct RidgeExtras {
  bool effective_df = false;
  /// Keep a factor that is accurate enough to invert, and the residual sums.
  bool inverse = false;
  /// There is one target and one alpha, so a factor is used only once.
  bool allows_rough = false;
};

struct RidgeSolution {
  Vector x;
  Vector gradient;  ///< Of the loss.
  double certificate = 0.0;
  Index iterations = 1;
  double effective_df = 0.0;
  bool unique = true;  ///< False where other solutions are known to exist.
  std::optional<ResidualSums> residuals;
};

/// Picks among the primal and dual normal equations, QR, conjugate gradients and, for bounds, the
/// lasso engine. Consecutive calls with the same alpha share a factorization.
class RidgeSolver {
 public:
  RidgeSolver(RidgeProblem problem, RidgeExtras extras, const Stopping& stopping,
              const Context& context);

  /// `loss` is this target's least-squares problem. Its penalty is not used.
  RidgeSolution solve(const Quadratic& loss, Index target, double alpha);

  /// The factor that the last solution came from, if it was a primal one.
  [[nodiscard]] const std::optional<RidgeFactor>& factor() const { return factor_; }

 private:
  void set_alpha(const Quadratic& loss, double alpha);
  [[nodiscard]] bool dual_is_ready();
  [[nodiscard]] Cost direct_cost(const Indices& columns) const;

  void solve_directly(const Quadratic& loss, Index target, const Indices& columns,
                      RidgeSolution& solution);
  bool solve_by_rough_factor(const Quadratic& loss, RidgeSolution& solution);
  ResidualSums refine(const RidgeFactor& factor, Index target, Vector& x) const;
  bool solve_iteratively(const Quadratic& loss, Cost budget, RidgeSolution& solution) const;
  void solve_bounded(const Quadratic& loss, Index target, RidgeSolution& solution);
  void certify(const Quadratic& loss, RidgeSolution& solution) const;

  RidgeProblem problem_;
  RidgeExtras extras_;
  Stopping stopping_;
  const Context& context_;
  bool is_bounded_;

  double alpha_ = -1.0;
  Vector spread_;    ///< The root of the diagonal of G + alpha R'R.
  Indices movable_;  ///< The columns that the objective depends on.
  std::optional<RidgeFactor> factor_;
  std::optional<double> effective_df_;

  std::optional<DualRidge> dual_;
  std::optional<bool> dual_works_;
};

}  // namespace riata
