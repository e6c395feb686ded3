// Products of one vector with lines of a matrix that are each contiguous in memory. `line(i)`
// returns the start of a line, of floats or of doubles, or a `ShiftedLine`.
#pragma once

#include "base/context.h"
#include "base/lanes.h"

namespace riata {

/// A line less a shift, which is one number or a line of its own.
template <class Scalar, class Shift>
struct ShiftedLine {
  const Scalar* start;
  Shift shift;

  double operator[](Index at) const {
    if constexpr (std::is_pointer_v<Shift>) {
      return start[at] - shift[at];
    } else {
      return start[at] - shift;
    }
  }
};

template <class Scalar>
const Scalar* memory_of(const Scalar* start) {
  return start;
}

template <class Scalar, class Shift>
const Scalar* memory_of(const ShiftedLine<Scalar, Shift>& line) {
  return line.start;
}

template <class Scalar>
Lanes lanes_at(const Scalar* start, Index at) {
  return Eigen::Array<Scalar, kLanes, 1>::Map(start + at).template cast<double>();
}

template <class Scalar, class Shift>
Lanes lanes_at(const ShiftedLine<Scalar, Shift>& line, Index at) {
  if constexpr (std::is_pointer_v<Shift>) {
    return lanes_at(line.start, at) - lanes_at(line.shift, at);
  } else {
    return lanes_at(line.start, at) - line.shift;
  }
}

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
    const auto start = line(i);
    const double factor = factors[i];
    for (Index a = along.begin; a < along.end; ++a) output[a] += factor * start[a];
  }
}

/// output[i] = line(i) . vector, for i in `lines`.
template <class Line>
[[gnu::flatten]] void dot_lines(const Line& line, Range lines, const Values& vector,
                                double* output) {
  const Index length = size_of(vector);
  const Index whole = length - (length % kLanes);
  for (Index first = lines.begin; first < lines.end; first += kLinesAtOnce) {
    const auto start = [&](Index i) { return line(std::min(first + i, lines.end - 1)); };
    const std::array starts = {start(0), start(1), start(2), start(3)};
    // Lines may be too short for the processor to see what comes next.
    const std::array next = {start(4), start(5), start(6), start(7)};
    std::array<Lanes, kLinesAtOnce> sums;
    for (Lanes& total : sums) total.setZero();
    for (Index a = 0; a < whole; a += kLanes) {
      const Lanes factor = Lanes::Map(&vector[a]);
#pragma GCC unroll 4
      for (Index i = 0; i < kLinesAtOnce; ++i) {
        __builtin_prefetch(memory_of(next[i]) + a);
        sums[i] += lanes_at(starts[i], a) * factor;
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
