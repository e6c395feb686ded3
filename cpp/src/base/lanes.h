// Eight vectors side by side. A matrix times all eight reads the matrix once, so a pass that is
// bound by memory serves eight alphas, or eight right-hand sides, for the price of one.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "base/types.h"

namespace riata {

inline constexpr Index kLanes = 8;
using Lanes = Eigen::Array<double, kLanes, 1>;
using LaneVector = std::vector<Lanes>;
/// One lane alone. Code that serves both takes the type of an entry, `Value`, as a parameter.
using Values = std::vector<double>;

template <class Value>
inline constexpr Index kLanesOf = std::is_same_v<Value, double> ? 1 : kLanes;

/// All the lanes of all the entries, one entry after another.
inline double* doubles_of(Values& values) { return values.data(); }
inline double* doubles_of(LaneVector& values) {
  return values.empty() ? nullptr : values.front().data();
}

template <class Value>
Value filled(double value) {
  if constexpr (std::is_same_v<Value, double>) {
    return value;
  } else {
    return Lanes::Constant(value);
  }
}

/// Doubles in one vector register.
#if defined(__AVX512F__)
inline constexpr Index kRegisterWidth = 8;
#elif defined(__AVX__)
inline constexpr Index kRegisterWidth = 4;
#else
inline constexpr Index kRegisterWidth = 2;
#endif

/// One lane of a LaneVector as an Eigen vector.
inline auto lane_of(LaneVector& vectors, Index lane) {
  return Eigen::Map<Vector, 0, Eigen::InnerStride<kLanes>>(
      vectors.empty() ? nullptr : &vectors.front()[lane], size_of(vectors));
}

inline auto lane_of(const LaneVector& vectors, Index lane) {
  return Eigen::Map<const Vector, 0, Eigen::InnerStride<kLanes>>(
      vectors.empty() ? nullptr : &vectors.front()[lane], size_of(vectors));
}

/// A vector in every lane, for a product that has only the one to multiply.
inline LaneVector in_all_lanes(const Vector& values) {
  LaneVector lanes(values.size());
  for (Index i = 0; i < values.size(); ++i) lanes[i].setConstant(values[i]);
  return lanes;
}

inline Values values_of(const Vector& vector) { return {vector.begin(), vector.end()}; }

inline auto as_vector(const Values& values) { return as_vector({values.data(), size_of(values)}); }

inline Lanes dot(const Vector& values, const LaneVector& vectors) {
  Lanes total = Lanes::Zero();
  for (Index i = 0; i < values.size(); ++i) total += values[i] * vectors[i];
  return total;
}

inline double dot(const Vector& values, const Values& others) {
  return values.dot(as_vector(others));
}

inline Lanes sum(const LaneVector& vectors) {
  Lanes total = Lanes::Zero();
  for (const Lanes& entry : vectors) total += entry;
  return total;
}

inline double sum(const Values& values) { return sum(VectorView{values.data(), size_of(values)}); }

/// What a product for this many distinct lanes costs, as a share of one for all of them.
inline double lane_share(Index distinct) { return distinct == 1 ? 0.35 : 1.0; }

/// Calls product(input, output), and on one lane alone where all are the same. Spare lanes repeat
/// the last, so that is the case in a fit at one alpha.
template <class Product>
void on_distinct_lanes(const LaneVector& input, LaneVector& output, const Product& product) {
  const auto is_uniform = [](const Lanes& lanes) { return (lanes - lanes[0]).abs().sum() == 0; };
  if (!std::all_of(input.begin(), input.end(), is_uniform)) {
    product(input, output);
    return;
  }
  Values single(input.size());
  for (Index i = 0; i < size_of(input); ++i) single[i] = input[i][0];
  Values result(output.size());
  product(std::as_const(single), result);
  for (Index i = 0; i < size_of(output); ++i) output[i].setConstant(result[i]);
}

/// Which index of a matrix runs along memory.
enum class Along : std::uint8_t { kInputs, kOutputs };

namespace detail {

template <Index kCount, class Line, class Fetch>
void accumulate_tile(const Line& line, const Fetch& fetch, Index first_output, Index begin,
                     Index end, const Lanes* input, Lanes* output) {
  // Maps are read into registers. A plain copy of Lanes may go by way of the stack.
  std::array<Lanes, kCount> sums;
#pragma GCC unroll 8
  for (Index o = 0; o < kCount; ++o) sums[o] = Lanes::MapAligned(output[first_output + o].data());
  for (Index i = begin; i < end; ++i) {
    fetch(first_output, i);
    const Lanes factor = Lanes::MapAligned(input[i].data());
#pragma GCC unroll 8
    for (Index o = 0; o < kCount; ++o) sums[o] += line(first_output + o, i) * factor;
  }
#pragma GCC unroll 8
  for (Index o = 0; o < kCount; ++o) Lanes::MapAligned(output[first_output + o].data()) = sums[o];
}

struct NoFetch {
  void operator()(Index /*output*/, Index /*input*/) const {}
};

}  // namespace detail

/// Inputs that are read side by side, where memory runs along the outputs: no more streams than the
/// prefetcher follows.
inline constexpr Index kStreams = 16;

/// output[o] += sum_i entry(o, i) * input[i], for o in [begin, end) and i in [0, inputs).
/// fetch(o, i) is called at each step, and may ask for entries that come later.
template <class Entry, class Fetch = detail::NoFetch>
[[gnu::flatten]] void accumulate_products(const Entry entry, Along along, Index begin, Index end,
                                          Index inputs, const Lanes* input, Lanes* output,
                                          const Fetch fetch = {}) {
  // Eight registers of sums hide the latency of a multiply-add.
  constexpr Index kTile = kRegisterWidth;
  const Index depth = along == Along::kInputs ? 4096 : kStreams;
  for (Index first = 0; first < inputs; first += depth) {
    const Index last = std::min(first + depth, inputs);
    Index o = begin;
    for (; o + kTile <= end; o += kTile) {
      detail::accumulate_tile<kTile>(entry, fetch, o, first, last, input, output);
    }
    for (; o + 2 <= end; o += 2)
      detail::accumulate_tile<2>(entry, fetch, o, first, last, input, output);
    for (; o < end; ++o) detail::accumulate_tile<1>(entry, fetch, o, first, last, input, output);
  }
}

}  // namespace riata
