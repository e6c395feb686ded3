// From linear predictors to a loss, its gradient and its curvature. A loss never sees X.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/lanes.h"
#include "design/weights.h"
#include "riata/family.h"

namespace riata {

/// A value per row for each output, such as each class.
template <class Value>
using Predictors = std::vector<std::vector<Value>>;

/// Each column of a matrix that is rows x outputs.
Predictors<double> predictors_of(const Matrix& linear);

/// A matrix that ties rows or outputs together. `subtract(input, output, first)` takes its product
/// with `input` off `output`. Both start at the row `first`, as in `Loss::evaluate`.
class Coupling {
 public:
  template <class Subtract>
  explicit Coupling(const Subtract& subtract) : on_lanes_(subtract), on_one_(subtract) {}

  void subtract(const Predictors<Lanes>& input, Predictors<Lanes>& output, Index first) const {
    on_lanes_(input, output, first);
  }
  void subtract(const Predictors<double>& input, Predictors<double>& output, Index first) const {
    on_one_(input, output, first);
  }

 private:
  std::function<void(const Predictors<Lanes>&, Predictors<Lanes>&, Index)> on_lanes_;
  std::function<void(const Predictors<double>&, Predictors<double>&, Index)> on_one_;
};

/// The Hessian in the linear predictors is diag(diagonal) minus any coupling.
struct Curvature {
  Matrix diagonal;  ///< Rows x outputs.
  std::optional<Coupling> coupling;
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

  /// Whether the loss is a sum over rows. Otherwise it must be given all of them at once.
  [[nodiscard]] virtual bool is_by_row() const { return false; }

  /// Returns these rows' part of half the weighted mean deviance, and replaces the predictors by
  /// its gradient. They start at the row `first`.
  virtual Lanes evaluate(Predictors<Lanes>& values, Index first) const = 0;
  virtual double evaluate(Predictors<double>& values, Index first) const = 0;

  /// `linear` is rows x outputs.
  [[nodiscard]] virtual Curvature curvature(const Matrix& linear) const = 0;

  /// A guess at the best intercepts, given the rest of the linear predictors. Throws NoOptimum if
  /// y alone rules out a finite one.
  [[nodiscard]] virtual Vector start(const Matrix& offset) const = 0;

  /// Whether each row is a quadratic on one side of a margin, and nothing on the other.
  [[nodiscard]] virtual bool has_margin() const { return false; }

  /// What a fit with no finite optimum has found, or null if the loss always has one.
  [[nodiscard]] virtual const char* cause_of_divergence() const { return nullptr; }

 protected:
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

}  // namespace riata
