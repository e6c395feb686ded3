#include <cmath>

#include "base/checks.h"
#include "loss/row_loss.h"

namespace riata {
namespace {

class Huber final : public RowLoss<Huber> {
 public:
  explicit Huber(const LossInput& input) : RowLoss(input, 1), threshold_(input.family.threshold) {
    require(threshold_ > 0 && std::isfinite(threshold_), "threshold must be positive, not ",
            threshold_);
    check_y("huber", "finite", [](double /*y*/) { return true; });
    for (Index i = 0; i < input.y.rows; ++i) constants_(i, 0) = y(i);
  }

  template <class Constant, class Linear>
  [[nodiscard]] Batch row_loss(const Constant& constant, const Linear& linear) const {
    const Batch error = linear(0) - constant(0);
    linear(0) = error.min(threshold_).max(-threshold_);
    return linear(0) * (error - (linear(0) / 2));
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    return diagonal_of([&](Index i, Index /*k*/) {
      return std::abs(linear(i, 0) - y(i)) <= threshold_ ? 1.0 : 0.0;
    });
  }

  // The weighted median, which no outlier can drag away.
  [[nodiscard]] Vector start(const Matrix& offset) const override {
    std::vector<std::pair<double, double>> sorted(input_.y.rows);
    for (Index i = 0; i < input_.y.rows; ++i) sorted[i] = {y(i) - offset(i, 0), input_.weights[i]};
    std::sort(sorted.begin(), sorted.end());
    auto median = sorted.begin();
    double below = median->second;
    while (below < 0.5 && median + 1 != sorted.end()) below += (++median)->second;
    return Vector::Constant(1, median->first);
  }

 private:
  double threshold_;
};

}  // namespace

std::unique_ptr<Loss> make_huber(const LossInput& input) { return std::make_unique<Huber>(input); }

}  // namespace riata
