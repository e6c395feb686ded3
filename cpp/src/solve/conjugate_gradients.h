#pragma once

#include "design/gram.h"

namespace riata {

inline Lanes ratio_or_zero(const Lanes& numerator, const Lanes& denominator) {
  return (denominator > 0).select(numerator / denominator, 0.0);
}

/// Solves (A + diag(shift)) solution = residual in each lane. Set `residual` and `inverse` first.
struct ConjugateGradients {
  explicit ConjugateGradients(Index size)
      : residual(size), inverse(size), solution(size), direction(size), image(size) {}

  /// Stops when no |residual| * sqrt(inverse) is above its lane's goal. Takes at least one step,
  /// and returns how many it took.
  template <class Shift>
  Index run(const LaneProduct& product, const Shift& shift, const Lanes& goal, Index most_steps,
            const Context& context) {
    const Index size = size_of(residual);
    Lanes energy = Lanes::Zero();
    for (Index j = 0; j < size; ++j) {
      direction[j] = inverse[j] * residual[j];
      solution[j].setZero();
      energy += direction[j] * residual[j];
    }
    // A lane that is well past its goal rests: on a singular matrix it could drift off again.
    constexpr double kSurplus = 0.1;
    Lanes running = Lanes::Ones();
    for (Index steps = 1;; ++steps) {
      context.poll();
      product(direction, image);
      Lanes curvature = Lanes::Zero();
      for (Index j = 0; j < size; ++j) {
        image[j] += shift(j) * direction[j];
        curvature += image[j] * direction[j];
      }
      const Lanes length = ratio_or_zero(energy, curvature) * running;
      Lanes next_energy = Lanes::Zero();
      Lanes largest = Lanes::Zero();
      for (Index j = 0; j < size; ++j) {
        residual[j] -= length * image[j];
        const Lanes term = inverse[j] * residual[j].square();
        next_energy += term;
        largest = largest.max(term);
      }
      const Lanes momentum = ratio_or_zero(next_energy, energy) * running;
      energy = next_energy;
      for (Index j = 0; j < size; ++j) {
        solution[j] += length * direction[j];
        direction[j] = (inverse[j] * residual[j]) + (momentum * direction[j]);
      }
      if ((largest <= goal.square()).all() || steps >= most_steps) return steps;
      running = (largest > (kSurplus * goal).square()).template cast<double>();
    }
  }

  LaneVector residual;
  LaneVector inverse;  ///< The preconditioner. A zero holds that entry of the solution at zero.
  LaneVector solution;
  LaneVector direction;
  LaneVector image;
};

}  // namespace riata
