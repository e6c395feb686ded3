// The penalty and bounds of one coefficient, and the one coordinate update.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/lanes.h"

namespace riata {

// `Real` is a double, or a register of them for which ?: chooses entry by entry.

template <class Real>
struct BasicInterval {
  Real lower = Real{} - kInfinity;
  Real upper = Real{} + kInfinity;

  [[nodiscard]] bool is_finite() const { return lower > -kInfinity || upper < kInfinity; }
  [[nodiscard]] Real clamp(Real x) const {
    const Real raised = x < lower ? lower : x;
    return upper < raised ? upper : raised;
  }
};

/// l1 |x| + l2 x^2 / 2 within bounds that include zero. `gradient` is always that of the loss.
template <class Real>
struct BasicPenalty {
  Real l1{};
  Real l2{};
  BasicInterval<Real> bounds;

  [[nodiscard]] BasicPenalty times(double alpha) const { return {alpha * l1, alpha * l2, bounds}; }

  [[nodiscard]] bool is_pinned() const { return bounds.lower == bounds.upper; }
  [[nodiscard]] bool is_penalized() const { return l1 > 0 || l2 > 0; }

  [[nodiscard]] Real value(Real x) const { return (l1 * (x < -x ? -x : x)) + (l2 * x * x / 2); }

  /// The derivative, where x is free.
  [[nodiscard]] double slope(double x) const { return std::copysign(l1, x) + (l2 * x); }

  /// Whether the penalty is smooth around x: off the kink and off the bounds.
  [[nodiscard]] auto is_free(Real x) const {
    return x > bounds.lower && x < bounds.upper && (x != 0 || l1 == 0);
  }

  /// The stretch on which the penalty is smooth, on the side of zero that `side` is on.
  [[nodiscard]] BasicInterval<Real> piece(Real side) const {
    return {l1 > 0 && side > 0 ? Real{} : bounds.lower, l1 > 0 && side < 0 ? Real{} : bounds.upper};
  }

  /// The rate at which the objective falls, with the sign of the move that gains it. Zero where x
  /// is optimal.
  [[nodiscard]] Real descent(Real x, Real gradient) const {
    const Real zero{};
    const Real pull = -(gradient + (l2 * x));
    const Real up = pull - (x >= 0 ? l1 : -l1);
    const Real down = pull + (x <= 0 ? l1 : -l1);
    const Real gain_up = up < 0 ? zero : up;
    const Real gain_down = down > 0 ? zero : down;
    return (x < bounds.upper ? gain_up : zero) + (x > bounds.lower ? gain_down : zero);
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

using Interval = BasicInterval<double>;
using CoordinatePenalty = BasicPenalty<double>;

/// One coefficient's penalty at the alpha of each lane. Compilers turn the choices of a scalar loop
/// into branches, which are mispredicted here.
class LanePenalty {
 public:
  LanePenalty(const CoordinatePenalty& penalty, const Lanes& alpha)
      : penalty_(penalty), alpha_(alpha) {}

  [[nodiscard]] Lanes value(const Lanes& x) const {
    return in_registers([](const auto& penalty, Register at) { return penalty.value(at); }, x);
  }
  /// One or zero.
  [[nodiscard]] Lanes is_free(const Lanes& x) const {
    return in_registers(
        [](const auto& penalty, Register at) {
          return penalty.is_free(at) ? Register{} + 1 : Register{};
        },
        x);
  }
  [[nodiscard]] Lanes descent(const Lanes& x, const Lanes& gradient) const {
    return in_registers(
        [](const auto& penalty, auto... point) { return penalty.descent(point...); }, x, gradient);
  }
  /// As near to `wanted` as the piece reaches that x is on, or that it would descend to from zero.
  [[nodiscard]] Lanes reach(const Lanes& x, const Lanes& gradient, const Lanes& wanted) const {
    return in_registers(
        [](const auto& penalty, Register from, Register slope, Register to) {
          return penalty.piece(from != 0 ? from : -slope).clamp(to);
        },
        x, gradient, wanted);
  }

 private:
  using Register = double __attribute__((vector_size(kRegisterWidth * sizeof(double))));

  template <class Function, class... Arguments>
  [[nodiscard, gnu::flatten]] Lanes in_registers(const Function& function,
                                                 const Arguments&... arguments) const {
    Lanes result;
#pragma GCC unroll 4
    for (Index first = 0; first < kLanes; first += kRegisterWidth) {
      const auto load = [first](const Lanes& lanes) {
        Register part;
        std::memcpy(&part, lanes.data() + first, sizeof part);
        return part;
      };
      const BasicPenalty<Register> penalty{
          load(alpha_) * penalty_.l1,
          load(alpha_) * penalty_.l2,
          {penalty_.bounds.lower - Register{}, penalty_.bounds.upper - Register{}}};
      const Register part = function(penalty, load(arguments)...);
      std::memcpy(result.data() + first, &part, sizeof part);
    }
    return result;
  }

  const CoordinatePenalty& penalty_;
  const Lanes& alpha_;
};

/// One entry per coefficient, at alpha = 1.
using Penalty = std::vector<CoordinatePenalty>;

}  // namespace riata
