// Proximal Newton steps over the lasso engine, for every loss but the Gaussian.
#pragma once

#include "solve/anderson.h"
#include "solve/linear_model.h"
#include "solve/window_solver.h"

namespace riata {

/// The points of a window advance together, so that they share each pass over X and one Hessian.
/// The Hessian is kept for as long as its steps shrink the error fast enough.
class NewtonSolver final : public Objective {
 public:
  /// `hessian` is the Gram matrix of the set's problem. `typical_curvature` is per unit of weight.
  NewtonSolver(WorkingSet& set, const LinearModel& model, Hessian& hessian,
               double typical_curvature, const Stopping& stopping, const Context& context);

  bool solve(const Iterate& older, const Iterate& newer, std::vector<Iterate>& window,
             Index windows_left) override;
  void gradients(const Indices& columns, const LaneVector& x, LaneVector& output) override;
  [[nodiscard]] const Indices& held_slots() const override { return steps_.held_slots(); }

  /// The loss of each lane at the last call of `gradients`.
  [[nodiscard]] const Lanes& losses() const { return losses_; }

 private:
  /// A point, with the objective and the gradient of the loss there.
  struct State {
    double alpha = 0.0;
    Vector x;
    Vector gradient;
    double loss = 0.0;
    double objective = 0.0;
    double violation = 0.0;
  };

  void evaluate(std::vector<State>& states) const;
  [[nodiscard]] double tolerance_of(const State& state) const;
  [[nodiscard]] Cost evaluation_cost() const;
  void refresh_hessian(const Vector& x);
  [[nodiscard]] std::vector<Vector> propose(const std::vector<State>& states, const Indices& lanes,
                                            bool may_mix);
  /// The slope of the objective along a step, with the penalty taken as linear between its ends.
  [[nodiscard]] double slope(const State& from, const Vector& step, const Vector& gradient) const;
  /// Returns the shortest share of a step that any lane took.
  double search_lines(std::vector<State>& states, const Indices& lanes,
                      std::vector<Vector> targets);
  /// One step in each of the lanes. Returns whether the next needs a new Hessian.
  bool take_step(std::vector<State>& states, const Indices& lanes, bool is_alone,
                 const Iterate& latest);
  void step_to_margins(std::vector<State>& states, Index lane);
  void check_for_optimum(std::vector<State>& states, bool has_ended);
  [[nodiscard]] bool gains_by_doubling(const State& state) const;
  bool keeps_moving(std::vector<State>& states);
  [[nodiscard]] bool has_run_off(const State& state) const;
  [[nodiscard]] double largest_predictor(const Vector& x) const;

  WorkingSet& set_;
  const LinearModel& model_;
  Hessian& hessian_;
  double typical_curvature_;
  Stopping stopping_;
  WindowSolver steps_;
  Indices all_;
  std::array<AndersonMixer, kLanes> mixers_;
  std::vector<State> solved_;  ///< The last window, whose gradients serve a complete set's check.
  Lanes losses_ = Lanes::Zero();

  bool has_hessian_ = false;
  bool meets_margins_ = false;  ///< A step on a new Hessian was cut short by rows it left out.
  bool keeps_coupling_;
  double damping_;
  Cost wasted_ = 0.0;  ///< On slow steps since the Hessian was computed.
  Index steps_since_refresh_ = 0;
  Index size_at_last_call_ = 0;
};

}  // namespace riata
