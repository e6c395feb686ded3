#include "design/weights.h"

#include <cmath>

#include "base/checks.h"
#include "base/lanes.h"

namespace riata {
namespace {

// Eight running sums are faster than one, and lose fewer digits.
template <class Term>
double sum_over_rows(Index rows, const Term& term) {
  Lanes sums = Lanes::Zero();
  Index row = 0;
  for (; row + kLanes <= rows; row += kLanes) {
    for (Index lane = 0; lane < kLanes; ++lane) sums[lane] += term(row + lane);
  }
  for (; row < rows; ++row) sums[0] += term(row);
  return sums.sum();
}

}  // namespace

Weights::Weights(VectorView given, Index rows)
    : given_(given), rows_(rows), scale_(1.0 / real(rows)) {
  if (given.empty()) return;
  as_vector(given).maxCoeff(&heaviest_);
  scale_ = 1.0 / sum(given);
  require(std::isnormal(scale_), "sample_weight has a sum outside the range of float64");
}

Vector Weights::roots(Range rows) const {
  if (equal()) return Vector::Constant(rows.size(), std::sqrt(scale_));
  return (as_vector(given_).segment(rows.begin, rows.size()) * scale_).cwiseSqrt();
}

Spread spread_of(const DenseView<double>& values, Index column, const Weights& weights) {
  const double origin = values(weights.heaviest(), column);
  const SplitSum mean = split_sum(origin, sum_over_rows(values.rows, [&](Index row) {
                                    return weights[row] * (values(row, column) - origin);
                                  }));
  const double variance = sum_over_rows(values.rows, [&](Index row) {
    const double deviation = (values(row, column) - mean.rounded) - mean.tail;
    return weights[row] * deviation * deviation;
  });
  return {mean.rounded, variance, mean.tail};
}

}  // namespace riata
