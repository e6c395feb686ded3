#include <cmath>

#include "loss/row_loss.h"

namespace riata {
namespace {

class Binomial final : public RowLoss<Binomial> {
 public:
  explicit Binomial(const LossInput& input) : RowLoss(input, 1) {
    check_classes("binomial", 2);
    for (Index i = 0; i < input.y.rows; ++i) constants_(i, 0) = (2 * y(i)) - 1;
  }

  // In terms of the margin, so that a confident row keeps all the digits of its small gradient.
  template <class Constant, class Linear>
  [[nodiscard]] Batch row_loss(const Constant& constant, const Linear& linear) const {
    const Batch& sign = constant(0);
    const Batch margin = sign * linear(0);
    const Batch odds = exp_of(-margin.abs());
    linear(0) = -sign * where_positive(margin, odds, Batch::Ones()) / (1 + odds);
    return log1p_of(odds) - margin.min(0.0);
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    const Eigen::ArrayXd odds = (-linear.col(0).array().abs()).exp();
    return diagonal_of(
        [&](Index i, Index /*k*/) { return odds[i] / ((1 + odds[i]) * (1 + odds[i])); });
  }

  [[nodiscard]] Vector start(const Matrix& offset) const override {
    const double log_odds = std::log(share_of_class(1) / share_of_class(0));
    return Vector::Constant(1, log_odds - weighted_mean([&](Index i) { return offset(i, 0); }));
  }

  [[nodiscard]] const char* cause_of_divergence() const override { return "separate the classes"; }
};

}  // namespace

std::unique_ptr<Loss> make_binomial(const LossInput& input) {
  return std::make_unique<Binomial>(input);
}

}  // namespace riata
