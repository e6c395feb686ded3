// The working-set loop: solve a window of alphas on few columns, then check all the columns.
#pragma once

#include <functional>

#include "solve/objective.h"

namespace riata {

/// A solution as the solver holds it. It is valid only during the call that receives it.
struct PathPoint {
  Index position = 0;      ///< In the list of alphas.
  const Indices& columns;  ///< In no order. Coefficients of other columns are zero.
  const Vector& x;         ///< By entry of `columns`.
  Eigen::Ref<const Vector, 0, Eigen::InnerStride<>> gradient;  ///< Of the loss, by column.
  double certificate = 0.0;
  Index iterations = 0;
  Index lane = 0;  ///< In the last call of `Objective::gradients`.
};

using PointReceiver = std::function<void(const PathPoint&)>;

/// Solves at each of the descending `alphas`, starting from the feasible point `start`.
void solve_path(const Quadratic& problem, const std::vector<double>& alphas, const Vector& start,
                const Stopping& stopping, const Context& context, const PointReceiver& receive);

/// The same for any objective, which works on this new working set.
void solve_path(WorkingSet& set, Objective& objective, const std::vector<double>& alphas,
                const Vector& start, const Stopping& stopping, const PointReceiver& receive);

}  // namespace riata
