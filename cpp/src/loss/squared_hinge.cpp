#include "loss/loss.h"

namespace riata {
namespace {

// More than two classes are each set against the rest.
class SquaredHinge final : public Loss {
 public:
  explicit SquaredHinge(const LossInput& input) : Loss(input) {
    check_classes("squared_hinge", input.family.classes);
  }

  [[nodiscard]] Index outputs() const override {
    return input_.family.classes > 2 ? input_.family.classes : 1;
  }

  Lanes evaluate(Predictors& values) const override {
    return sum_rows(values, [&](Index i) {
      Lanes loss = Lanes::Zero();
      for (Index k = 0; k < outputs(); ++k) {
        const Lanes shortfall = (1 - (sign(i, k) * values[k][i])).max(0.0);
        values[k][i] = -2 * sign(i, k) * shortfall;
        loss += shortfall.square();
      }
      return loss;
    });
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    return diagonal_of([&](Index i, Index k) { return sign(i, k) * linear(i, k) < 1 ? 2.0 : 0.0; });
  }

  [[nodiscard]] Vector start(const Matrix& offset) const override {
    return Vector::NullaryExpr(outputs(), [&](Index k) {
      return weighted_mean([&](Index i) { return sign(i, k) - offset(i, k); });
    });
  }

 private:
  [[nodiscard]] double sign(Index row, Index output) const {
    return y(row) == real(outputs() == 1 ? 1 : output) ? 1.0 : -1.0;
  }
};

}  // namespace

std::unique_ptr<Loss> make_squared_hinge(const LossInput& input) {
  return std::make_unique<SquaredHinge>(input);
}

}  // namespace riata
