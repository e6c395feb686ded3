#include "loss/elementary.h"

#include <cmath>

#include "check.h"

namespace {

bool is_to_rounding(double found, double expected) {
  return std::abs(found - expected) <= 3 * riata::kEpsilon * std::abs(expected);
}

TEST(exponentials_and_logarithms_keep_all_digits) {
  for (const double reach : {1e-12, 0.3, 3.0, 500.0}) {
    const riata::Vector arguments = riata::Vector::LinSpaced(1001, -reach, reach);
    riata::Vector powers = arguments;
    riata::exponentiate(powers.data(), powers.size());
    riata::Vector logs = powers;
    riata::take_logs(logs.data(), logs.size(), 0.0);
    riata::Vector shifted_logs = powers;
    riata::take_logs(shifted_logs.data(), shifted_logs.size(), 1.0);
    for (riata::Index i = 0; i < arguments.size(); ++i) {
      EXPECT(is_to_rounding(powers[i], std::exp(arguments[i])));
      EXPECT(is_to_rounding(logs[i], std::log(powers[i])));
      EXPECT(is_to_rounding(shifted_logs[i], std::log1p(powers[i])));
    }
  }
}

}  // namespace
