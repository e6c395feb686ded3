// From linear predictors to a loss, its gradient and its curvature. A loss never sees X.
#pragma once

#include <functional>
#include <memory>

#include "base/lanes.h"
#include "design/weights.h"
#include "riata/family.h"

namespace riata {

/// A value per row for each output, such as each class.
using Predictors = std::vector<LaneVector>;

/// The Hessian in the linear predictors is diag(diagonal) minus a coupling.
struct Curvature {
  Matrix diagonal;  ///< Rows x outputs.
  /// Sets `output` to the coupling times `input`. Empty where the Hessian is diagonal.
  std::function<void(const Predictors& input, Predictors& output)> coupling;
};

struct LossInput {
  const FamilyOptions& family;
  DenseView<double> y;
  Weights weights;
  const Context& context;
};

class Loss {
 public:
  explicit Loss(const LossInput& input) : input_(input) {}
  Loss(const Loss&) = delete;
  Loss& operator=(const Loss&) = delete;
  virtual ~Loss() = default;

  [[nodiscard]] virtual Index outputs() const { return 1; }

  /// Returns half the weighted mean deviance, and replaces the predictors by its gradient.
  virtual Lanes evaluate(Predictors& values) const = 0;

  /// `linear` is rows x outputs.
  [[nodiscard]] virtual Curvature curvature(const Matrix& linear) const = 0;

  /// A guess at the best intercepts, given the rest of the linear predictors. Throws NoOptimum if
  /// y alone rules out a finite one.
  [[nodiscard]] virtual Vector start(const Matrix& offset) const = 0;

  /// What a fit with no finite optimum has found, or null if the loss always has one.
  [[nodiscard]] virtual const char* cause_of_divergence() const { return nullptr; }

 protected:
  /// The weighted sum of row_loss(i), which also puts its unweighted gradient in place.
  template <class RowLoss>
  Lanes sum_rows(Predictors& values, const RowLoss& row_loss) const {
    constexpr Index kBlockRows = 512;
    constexpr Cost kRowCost = 60.0;  // An exponential and a logarithm.
    const Index rows = input_.y.rows;
    LaneVector sums(ceil_div(rows, kBlockRows));
    const Index threads = input_.context.threads_for(kRowCost * real(rows * outputs()));
    input_.context.parallel_for(size_of(sums), threads, [&](Index block) {
      Lanes total = Lanes::Zero();
      for (Index i = block * kBlockRows; i < std::min(rows, (block + 1) * kBlockRows); ++i) {
        const double weight = input_.weights[i];
        if (weight > 0) total += weight * row_loss(i);
        for (LaneVector& gradient : values) gradient[i] *= weight;
      }
      sums[block] = total;
    });
    return sum(sums);
  }

  /// The weight of each row times row_curvature(row, output).
  template <class RowCurvature>
  [[nodiscard]] Curvature diagonal_of(const RowCurvature& row_curvature) const {
    return {Matrix::NullaryExpr(input_.y.rows, outputs(),
                                [&](Index i, Index k) {
                                  return input_.weights[i] > 0
                                             ? input_.weights[i] * row_curvature(i, k)
                                             : 0.0;
                                }),
            {}};
  }

  template <class Term>
  [[nodiscard]] double weighted_mean(const Term& term) const {
    double total = 0.0;
    for (Index i = 0; i < input_.y.rows; ++i) {
      if (input_.weights[i] > 0) total += input_.weights[i] * term(i);
    }
    return total;
  }

  [[nodiscard]] double y(Index row) const { return input_.y(row, 0); }

  /// Throws unless y is one column whose every entry is valid. `range` says what that means.
  void check_y(const char* family, const char* range,
               const std::function<bool(double)>& is_valid) const;
  void check_classes(const char* family, Index classes) const;
  /// The weighted share of a class. Throws NoOptimum if it is zero.
  [[nodiscard]] double share_of_class(Index label) const;

  LossInput input_;
};

std::unique_ptr<Loss> make_loss(const LossInput& input);

std::unique_ptr<Loss> make_binomial(const LossInput& input);
std::unique_ptr<Loss> make_multinomial(const LossInput& input);
/// Also Poisson and gamma, which are the powers 1 and 2.
std::unique_ptr<Loss> make_tweedie(const LossInput& input, double power, const char* name);
std::unique_ptr<Loss> make_huber(const LossInput& input);
std::unique_ptr<Loss> make_squared_hinge(const LossInput& input);
std::unique_ptr<Loss> make_cox(const LossInput& input);

// Out of line, because Eigen's vectorized versions are long.
Lanes exp_of(const Lanes& values);
Lanes log_of(const Lanes& values);
/// log(1 + values), with all its digits for small values.
Lanes log1p_of(const Lanes& values);

}  // namespace riata
