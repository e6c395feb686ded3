#include <cmath>

#include "base/checks.h"
#include "loss/loss.h"

namespace riata {
namespace {

// With a = 2 - power and b = 1 - power, the gradient is exp(a e) - y exp(b e). It is computed from
// the gap e - log y, so that a large y with a close fit loses no digits.
class Tweedie final : public Loss {
 public:
  Tweedie(const LossInput& input, double power, const char* name)
      : Loss(input), a_(2 - power), b_(1 - power) {
    require(power >= 1 && power <= 2, "power must be between 1 and 2, not ", power);
    check_y(name, a_ > 0 ? "zero or more" : "positive",
            [&](double y) { return y > 0 || (y == 0 && a_ > 0); });
    log_y_ =
        Vector::NullaryExpr(input.y.rows, [&](Index i) { return y(i) > 0 ? std::log(y(i)) : 0.0; });
    size_ = (a_ * log_y_).array().exp();
  }

  Lanes evaluate(Predictors& values) const override {
    return sum_rows(values, [&](Index i) -> Lanes {
      const Lanes gap = values[0][i] - log_y_[i];
      const Lanes rising = a_ == 0 ? Lanes::Ones().eval() : exp_of(a_ * gap);
      if (y(i) == 0) {
        values[0][i] = rising;
        return rising / a_;
      }
      const Lanes falling = b_ == 0 ? Lanes::Ones().eval() : exp_of(b_ * gap);
      values[0][i] = size_[i] * (rising - falling);
      return size_[i] * (integral(rising, gap, a_) - integral(falling, gap, b_));
    });
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    const auto power_of = [&](double rate) -> Eigen::ArrayXd {
      return (rate * (linear.col(0) - log_y_)).array().min(kLargestExponent).exp();
    };
    const Eigen::ArrayXd rising = a_ * power_of(a_);
    const Eigen::ArrayXd falling = b_ * power_of(b_);
    return diagonal_of([&](Index i, Index /*k*/) {
      return size_[i] * (rising[i] - (y(i) > 0 ? falling[i] : 0.0));
    });
  }

  [[nodiscard]] Vector start(const Matrix& offset) const override {
    const double centre = weighted_mean([&](Index i) { return offset(i, 0); });
    const auto power_of = [&](Index i, double rate) {
      return std::exp(std::min(rate * (offset(i, 0) - centre), kLargestExponent));
    };
    const double observed = weighted_mean([&](Index i) { return y(i) * power_of(i, b_); });
    if (observed == 0) throw NoOptimum("no finite optimum exists: y is zero in every row");
    const double expected = weighted_mean([&](Index i) { return power_of(i, a_); });
    return Vector::Constant(1, std::log(observed) - std::log(expected) - centre);
  }

  [[nodiscard]] const char* cause_of_divergence() const override {
    return a_ > 0 ? "single out rows where y is always zero" : nullptr;
  }

 private:
  static constexpr double kLargestExponent = 500.0;

  // Of exp(rate t), from zero to the gap.
  static Lanes integral(const Lanes& power, const Lanes& gap, double rate) {
    return rate == 0 ? gap : ((power - 1) / rate).eval();
  }

  double a_;
  double b_;
  Vector log_y_;
  Vector size_;  // y^a, and one where y is zero.
};

}  // namespace

std::unique_ptr<Loss> make_tweedie(const LossInput& input, double power, const char* name) {
  return std::make_unique<Tweedie>(input, power, name);
}

}  // namespace riata
