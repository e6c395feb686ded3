#include <cmath>

#include "loss/loss.h"

namespace riata {
namespace {

class Binomial final : public Loss {
 public:
  explicit Binomial(const LossInput& input) : Loss(input) { check_classes("binomial", 2); }

  // In terms of the margin, so that a confident row keeps all the digits of its small gradient.
  Lanes evaluate(Predictors& values) const override {
    return sum_rows(values, [&](Index i) -> Lanes {
      const double sign = (2 * y(i)) - 1;
      const Lanes margin = sign * values[0][i];
      const Lanes odds = exp_of(-margin.abs());
      Lanes wrong;
      for (Index lane = 0; lane < kLanes; ++lane) wrong[lane] = margin[lane] > 0 ? odds[lane] : 1.0;
      values[0][i] = -sign * wrong / (1 + odds);
      return log1p_of(odds) - margin.min(0.0);
    });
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
