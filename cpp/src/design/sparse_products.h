// The pieces of a product with a sparse matrix whose columns are centred implicitly.
#pragma once

#include "base/lanes.h"
#include "design/sparse_columns.h"

namespace riata {

/// A sparse multiply-add goes to a random cache line.
inline constexpr double kSparseEntryCost = 4.0;

template <class Value>
[[gnu::always_inline]] inline Value dot(const SparseLine& line, const std::vector<Value>& input) {
  // Two sums halve the wait for each multiply-add.
  auto even = filled<Value>(0.0);
  auto odd = filled<Value>(0.0);
  Index e = 0;
  for (; e + 1 < line.size; e += 2) {
    even += line.values[e] * input[line.indices[e]];
    odd += line.values[e + 1] * input[line.indices[e + 1]];
  }
  if (e < line.size) even += line.values[e] * input[line.indices[e]];
  return even + odd;
}

template <class Value>
void scatter(const SparseLine line, const Value& scale, Value* output) {
  const Value factor = 1.0 * scale;  // Unlike a copy, a product stays in registers.
  for (Index e = 0; e < line.size; ++e) output[line.indices[e]] += line.values[e] * factor;
}

}  // namespace riata
