// What every fit is given: the data, the form of the model, and how to run.
#pragma once

#include <functional>
#include <stdexcept>

#include "riata/views.h"

namespace riata {

/// The observations, n rows of each. Sums over them are accumulated in double precision.
struct Data {
  MatrixView x;              ///< n x p.
  DenseView<double> y;       ///< One column per target. Targets are fitted independently.
  VectorView sample_weight;  ///< Not negative. Empty: all ones.
  DenseView<double> offset;  ///< Added to the prediction: one column, or one per target.
};

/// The parts of a model that do not depend on alpha. Each vector is empty or has p entries.
struct ModelOptions {
  VectorView penalty_factor;  ///< Not negative, and used as given. Empty: ones.
  VectorView prior_mean;      ///< What the penalty shrinks towards. Empty: zeros.
  VectorView lower;           ///< Empty: -infinity.
  VectorView upper;           ///< Empty: +infinity.
  bool fit_intercept = true;  ///< The intercept is never penalized.
  /// Penalize each coefficient times its column's weighted standard deviation. Bounds, the prior
  /// mean and the results stay in the original units.
  bool standardize = false;
};

/// When a solution counts as converged.
struct Stopping {
  /// The bound on the certificate: the largest violation of an optimality condition, over all
  /// columns, divided by the spread of that column and of y.
  double tol = 1e-9;
  /// Rounds for each alpha. A round revises the support and solves on it.
  Index max_iter = 1000;
};

struct Execution {
  /// The most threads to use, or 0 for one per core. Small work takes fewer. The same count gives
  /// the same bits on every run.
  int threads = 0;
  /// Called on the calling thread about 20 times a second. Return true to abandon the fit.
  /// It must not throw.
  std::function<bool()> should_stop;
};

/// The checks that every fit makes first. They throw std::invalid_argument naming the argument.
/// `check_data` leaves the values of X to the fit, which checks them as it reads them.
void check_data(const Data& data);
void check_model(const ModelOptions& model, Index columns);

/// Thrown when `Execution::should_stop` has returned true.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("the fit was interrupted") {}
};

}  // namespace riata
