#include "loss/elementary.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace riata {
namespace {

constexpr double kLog2 = 0.693147180559945309;
constexpr int kMantissaBits = 52;
constexpr double kExponentBias = 1023;

constexpr double factorial(int count) {
  double product = 1.0;
  for (int k = 2; k <= count; ++k) product *= k;
  return product;
}

template <class To, class From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace

// 2^n exp(r), with |r| <= log(2) / 2. The clipping spares it the special cases that make Eigen's
// three times as slow.
void exponentiate(double* values, Index count) {
  constexpr double kLargest = 500.0;
  // log(2) in two parts, the first short enough for its product with n to be exact.
  constexpr double kLog2Head = 0x1.62e42feep-1;
  constexpr double kLog2Tail = 0x1.a39ef35793c76p-33;
  // Adding this rounds to a whole number, and leaves it in the low bits with the exponent's bias.
  constexpr double kRounder = 0x1.8p52 + kExponentBias;
  constexpr int kTerms = 13;  // The next is below rounding.
  for (Index i = 0; i < count; ++i) {
    const double x = std::max(std::min(values[i], kLargest), -kLargest);
    const double rounded = (x * (1 / kLog2)) + kRounder;
    const double n = rounded - kRounder;
    const double r = (x - (n * kLog2Head)) - (n * kLog2Tail);
    // The even and the odd terms are summed apart, which halves the wait.
    const double square = r * r;
    double even = 1 / factorial(kTerms - 1);
    double odd = 1 / factorial(kTerms);
#pragma GCC unroll 8
    for (int k = kTerms - 3; k >= 2; k -= 2) {
      even = (even * square) + (1 / factorial(k));
      odd = (odd * square) + (1 / factorial(k + 1));
    }
    const auto power = same_bits<double>(same_bits<std::uint64_t>(rounded) << kMantissaBits);
    values[i] = (1 + (r + (square * (even + (r * odd))))) * power;
  }
}

// With shift + x = 2^n (1 + r) and 1 + r within a factor of sqrt(2) of one, log(1 + r) is the
// series 2 (t + t^3 / 3 + ...) in t = r / (2 + r).
void take_logs(double* values, Index count, double shift) {
  constexpr double kRoot2 = 1.41421356237309505;
  constexpr double kWhole = 0x1p52;  // Its low bits count in ones.
  constexpr int kLastPower = 19;     // The next is below rounding.
  for (Index i = 0; i < count; ++i) {
    const double x = values[i];
    const std::uint64_t exponent = same_bits<std::uint64_t>((shift + x) * kRoot2) >> kMantissaBits;
    const double n =
        same_bits<double>(same_bits<std::uint64_t>(kWhole) | exponent) - (kWhole + kExponentBias);
    const auto inverse_power =
        same_bits<double>((2 * same_bits<std::uint64_t>(1.0)) - (exponent << kMantissaBits));
    const double r = (x * inverse_power) + ((shift * inverse_power) - 1);
    const double t = r / (2 + r);
    const double square = t * t;
    double series = 2.0 / kLastPower;
#pragma GCC unroll 9
    for (int k = kLastPower - 2; k >= 1; k -= 2) series = (series * square) + (2.0 / k);
    values[i] = (n * kLog2) + (t * series);
  }
}

}  // namespace riata
