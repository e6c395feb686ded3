// Products of one vector with lines of a matrix that are each contiguous in memory. `line(i)`
// returns the start of a line, of floats or of doubles.
#pragma once

#include "base/context.h"
#include "base/lanes.h"

namespace riata {

/// Lines that are read side by side, so that the vector is read once for them all.
inline constexpr Index kLinesAtOnce = 4;

/// output[along] += sum_i factors[i] * line(i)[along], for i in `lines`.
template <class Line>
void add_lines(const Line& line, Range lines, const double* factors, Range along,
               double* __restrict output) {
  Index i = lines.begin;
  for (; i + kLinesAtOnce <= lines.end; i += kLinesAtOnce) {
    const std::array starts = {line(i), line(i + 1), line(i + 2), line(i + 3)};
    const std::array by = {factors[i], factors[i + 1], factors[i + 2], factors[i + 3]};
    for (Index a = along.begin; a < along.end; ++a) {
      output[a] += ((by[0] * starts[0][a]) + (by[1] * starts[1][a])) +
                   ((by[2] * starts[2][a]) + (by[3] * starts[3][a]));
    }
  }
  for (; i < lines.end; ++i) {
    const auto* const start = line(i);
    const double factor = factors[i];
    for (Index a = along.begin; a < along.end; ++a) output[a] += factor * start[a];
  }
}

/// output[i] = line(i) . vector, for i in `lines`.
template <class Line>
[[gnu::flatten]] void dot_lines(const Line& line, Range lines, const Values& vector,
                                double* output) {
  using Piece = Eigen::Array<std::decay_t<decltype(*line(0))>, kLanes, 1>;
  const Index length = size_of(vector);
  const Index whole = length - (length % kLanes);
  for (Index first = lines.begin; first < lines.end; first += kLinesAtOnce) {
    const auto start = [&](Index i) { return line(std::min(first + i, lines.end - 1)); };
    const std::array starts = {start(0), start(1), start(2), start(3)};
    std::array<Lanes, kLinesAtOnce> sums;
    for (Lanes& total : sums) total.setZero();
    for (Index a = 0; a < whole; a += kLanes) {
      const Lanes factor = Lanes::Map(&vector[a]);
#pragma GCC unroll 4
      for (Index i = 0; i < kLinesAtOnce; ++i) {
        sums[i] += Piece::Map(starts[i] + a).template cast<double>() * factor;
      }
    }
#pragma GCC unroll 4
    for (Index i = 0; i < kLinesAtOnce; ++i) {
      double total = sums[i].sum();
      for (Index a = whole; a < length; ++a) total += starts[i][a] * vector[a];
      if (first + i < lines.end) output[first + i] = total;
    }
  }
}

}  // namespace riata
