// Coordinate descent finds the support, and a Cholesky factor finishes the solution on it.
#pragma once

#include "solve/support_factor.h"
#include "solve/working_set.h"

namespace riata {

/// Solves on the working set to rounding error. The factor carries over from call to call.
class ExactSolver {
 public:
  ExactSolver(WorkingSet& set, const Stopping& stopping, const Context& context)
      : set_(set), stopping_(stopping), context_(context) {}

  /// Solves the points of the window in turn. `older` and `newer` come before them on the path.
  void solve(const Iterate& older, const Iterate& newer, std::vector<Iterate>& window);

  void forget_gram();

  /// The slots that are in the factor. They must keep their columns.
  [[nodiscard]] const Indices& support() const { return support_; }

  /// The cost of these solutions if the support grows to about `size`, with `edits` more columns
  /// that enter or leave.
  [[nodiscard]] Cost cost(const std::vector<Iterate>& window, Index size, Index edits) const;
  /// Whether each alpha needs a factor of its own, as it does under a ridge penalty.
  [[nodiscard]] bool refactors() const;
  static Cost factoring_cost(Index from, Index to);

 private:
  struct Violator {
    double violation = 0.0;
    Index slot = 0;
  };

  struct State {
    double alpha = 0.0;
    Vector x;
    Vector gradient;
  };

  [[nodiscard]] auto column(Index slot) const {
    return Eigen::Map<const Vector>(gram_ + (slot * stride_), set_.size());
  }
  [[nodiscard]] double entry(Index i, Index j) const { return gram_[i + (j * stride_)]; }
  /// Of the loss and the ridge penalty together.
  [[nodiscard]] double hessian(Index i, Index j) const {
    return entry(i, j) + (i == j ? penalty_[i].l2 : 0.0);
  }
  /// Minus the derivative of the objective along a free coordinate.
  [[nodiscard]] double residual(Index slot) const {
    return -(gradient_[slot] + penalty_[slot].slope(x_[slot]));
  }

  void set_alpha(double alpha);
  [[nodiscard]] State state_at(const Iterate& point) const;
  void start_from_line(const State& older, const State& newer, double alpha);
  void add_columns(const Vector& coefficients, Vector& sum) const;
  void move(Index slot, double value);

  /// Returns the number of rounds taken, which is at least one.
  Index converge(Index most_rounds);
  bool update_coordinate(Index slot);
  void find_support();

  void match_factor_to_support();
  void drop_fixed();
  Index append(const Index* slots, Index count, double least_pivot);
  void force_append(Index slot);
  void gather_entries(const Index* slots, Index count);
  void admit_dependent(Index slot);

  void finish_on_support();
  [[nodiscard]] Vector step_towards(const Vector& step, const Vector& residuals);

  WorkingSet& set_;
  Stopping stopping_;
  const Context& context_;
  const double* gram_ = nullptr;
  Index stride_ = 0;

  double alpha_ = -1.0;
  Penalty penalty_;  ///< At that alpha.
  Vector x_;
  Vector gradient_;

  SupportFactor factor_;
  Indices support_;
  std::vector<double> factored_ridge_;  ///< By slot: its l2 in the factor, or -1 if it is not in.
  LaneVector entries_;
  std::vector<Violator> violators_;
};

}  // namespace riata
