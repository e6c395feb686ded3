// The losses that a path can be fitted under.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "riata/views.h"

namespace riata {

/// With the linear predictor e, the loss of a row is as below, up to terms without e.
enum class Family : std::uint8_t {
  kGaussian,      ///< (y - e)^2 / 2.
  kBinomial,      ///< log(1 + exp(e)) - y e, with y in {0, 1}.
  kMultinomial,   ///< log(sum_k exp(e_k)) - e_y, with y in 0 ... classes - 1.
  kPoisson,       ///< exp(e) - y e, with y >= 0.
  kGamma,         ///< y exp(-e) + e, with y > 0.
  kTweedie,       ///< exp((2 - q) e) / (2 - q) - y exp((1 - q) e) / (1 - q), with y >= 0.
  kHuber,         ///< (y - e)^2 / 2 up to the threshold, and linear from there.
  kSquaredHinge,  ///< max(0, 1 - s e)^2, where s is 1 for the class and -1 for the others.
  kCox,           ///< Minus the log partial likelihood. y has the columns [start,] time and event.
};

struct FamilyOptions {
  Family kind = Family::kGaussian;
  Index classes = 2;                 ///< Multinomial and squared hinge.
  double power = 1.5;                ///< Tweedie's q, from 1 to 2.
  double threshold = 1.0;            ///< Huber's, in the units of y.
  bool efron = true;                 ///< How Cox treats tied times: Efron's way, or else Breslow's.
  std::vector<std::int32_t> strata;  ///< Cox: empty, or a label for each row.
};

/// The objective falls for ever along some direction, as it does for separable classes.
class NoOptimum : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// The weighted sum of the deviances of each of several fits, for any family but the Gaussian.
/// `linear` has a row for each row of y, and its columns go by fit and then by class.
std::vector<double> deviances(const FamilyOptions& family, const DenseView<double>& y,
                              VectorView sample_weight, const DenseView<double>& linear);

/// The second derivative of the weighted mean loss in each linear predictor, by class and then by
/// row. For Cox it is the usual upper bound, the expected number of events.
std::vector<double> curvatures(const FamilyOptions& family, const DenseView<double>& y,
                               VectorView sample_weight, const DenseView<double>& linear);

}  // namespace riata
