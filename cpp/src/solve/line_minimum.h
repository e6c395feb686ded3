#pragma once

#include "solve/linear_model.h"
#include "solve/working_set.h"

namespace riata {

/// The share of a step, at most one, at which the objective stops falling. It errs on the long
/// side, so a row whose margin ends the fall is within its margin there. X is read twice.
inline double line_minimum(const LinearModel& model, const WorkingSet& set, double alpha,
                           const Vector& x, const Vector& step) {
  const Matrix start = model.offset() + model.times(set.columns(), x);
  const Matrix move = model.times(set.columns(), step);
  const auto is_rising = [&](double share) {
    Predictors<double> gradient = predictors_of(start + (share * move));
    model.loss().evaluate(gradient, 0);
    double slope = 0.0;
    for (Index k = 0; k < move.cols(); ++k) slope += dot(move.col(k), gradient[k]);
    for (Index slot = 0; slot < set.size(); ++slot) {
      slope += step[slot] * set.penalty()[slot].times(alpha).slope(x[slot] + (share * step[slot]));
    }
    return slope > 0;
  };
  // Short of the whole step, where coefficients come to rest on their kinks.
  constexpr double kNearlyWhole = 0.9999;
  if (!is_rising(kNearlyWhole)) return 1.0;
  constexpr Index kBisections = 40;
  Interval shares{0.0, kNearlyWhole};
  for (Index round = 0; round < kBisections; ++round) {
    const double middle = (shares.lower + shares.upper) / 2;
    (is_rising(middle) ? shares.upper : shares.lower) = middle;
  }
  return shares.upper;
}

}  // namespace riata
