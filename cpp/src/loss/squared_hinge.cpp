#include "loss/row_loss.h"

namespace riata {
namespace {

// More than two classes are each set against the rest.
class SquaredHinge final : public RowLoss<SquaredHinge> {
 public:
  explicit SquaredHinge(const LossInput& input) : RowLoss(input, 1) {
    check_classes("squared_hinge", input.family.classes);
    for (Index i = 0; i < input.y.rows; ++i) constants_(i, 0) = y(i);
  }

  [[nodiscard]] Index outputs() const override {
    return input_.family.classes > 2 ? input_.family.classes : 1;
  }

  template <class Constant, class Linear>
  [[nodiscard]] Batch row_loss(const Constant& constant, const Linear& linear) const {
    Batch loss = Batch::Zero();
    for (Index k = 0; k < outputs(); ++k) {
      const Batch signs = 1 - (2 * (constant(0) - class_of(k)).abs().min(1.0));
      const Batch shortfall = (1 - (signs * linear(k))).max(0.0);
      linear(k) = -2 * signs * shortfall;
      loss += shortfall.square();
    }
    return loss;
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    return diagonal_of([&](Index i, Index k) { return sign(i, k) * linear(i, k) < 1 ? 2.0 : 0.0; });
  }

  [[nodiscard]] Vector start(const Matrix& offset) const override {
    return Vector::NullaryExpr(outputs(), [&](Index k) {
      return weighted_mean([&](Index i) { return sign(i, k) - offset(i, k); });
    });
  }

  [[nodiscard]] bool has_margin() const override { return true; }

 private:
  [[nodiscard]] double class_of(Index output) const { return real(outputs() == 1 ? 1 : output); }
  [[nodiscard]] double sign(Index row, Index output) const {
    return y(row) == class_of(output) ? 1.0 : -1.0;
  }
};

}  // namespace

std::unique_ptr<Loss> make_squared_hinge(const LossInput& input) {
  return std::make_unique<SquaredHinge>(input);
}

}  // namespace riata
