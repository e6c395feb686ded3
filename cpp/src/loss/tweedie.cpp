#include <cmath>

#include "base/checks.h"
#include "loss/row_loss.h"

namespace riata {
namespace {

// With a = 2 - power and b = 1 - power, the gradient is exp(a e) - y exp(b e). It is computed from
// the gap e - log y, so that a large y with a close fit loses no digits.
class Tweedie final : public RowLoss<Tweedie> {
 public:
  Tweedie(const LossInput& input, double power, const char* name)
      : RowLoss(input, 3), a_(2 - power), b_(1 - power) {
    require(power >= 1 && power <= 2, "power must be between 1 and 2, not ", power);
    check_y(name, a_ > 0 ? "zero or more" : "positive",
            [&](double y) { return y > 0 || (y == 0 && a_ > 0); });
    auto ys = constants_.col(kY).array();
    for (Index i = 0; i < input.y.rows; ++i) ys[i] = y(i);
    const Eigen::ArrayXd positive = (ys > 0).select(ys, 1.0);
    constants_.col(kLogY) = positive.log();
    constants_.col(kSize) = (a_ * constants_.col(kLogY).array()).exp();
  }

  template <class Constant, class Linear>
  [[nodiscard]] Lanes row_loss(const Constant& constant, const Linear& linear) const {
    const Lanes gap = linear(0) - constant(kLogY);
    const Lanes rising = a_ == 0 ? Lanes::Ones().eval() : exp_of(a_ * gap);
    const Lanes falling = b_ == 0 ? Lanes::Ones().eval() : exp_of(b_ * gap);
    linear(0) = where_positive(constant(kY), constant(kSize) * (rising - falling), rising);
    return where_positive(
        constant(kY), constant(kSize) * (integral(rising, gap, a_) - integral(falling, gap, b_)),
        rising * (a_ > 0 ? 1 / a_ : 0.0));
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    const auto power_of = [&](double rate) -> Eigen::ArrayXd {
      return (rate * (linear.col(0) - constants_.col(kLogY).head(linear.rows())))
          .array()
          .min(kLargestExponent)
          .exp();
    };
    const Eigen::ArrayXd rising = a_ * power_of(a_);
    const Eigen::ArrayXd falling = b_ * power_of(b_);
    return diagonal_of([&](Index i, Index /*k*/) {
      return constants_(i, kSize) * (rising[i] - (y(i) > 0 ? falling[i] : 0.0));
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
  // The constants. The size is y^a. Where y is zero, the last two are those of y = 1.
  enum : std::uint8_t { kY, kLogY, kSize };
  static constexpr double kLargestExponent = 500.0;

  // Of exp(rate t), from zero to the gap.
  static Lanes integral(const Lanes& power, const Lanes& gap, double rate) {
    return rate == 0 ? gap : ((power - 1) * (1 / rate)).eval();
  }

  double a_;
  double b_;
};

}  // namespace

std::unique_ptr<Loss> make_tweedie(const LossInput& input, double power, const char* name) {
  return std::make_unique<Tweedie>(input, power, name);
}

}  // namespace riata
