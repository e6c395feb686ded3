#include "design/sparse_gram.h"

#include <utility>

#include "base/allocation.h"
#include "design/sparse_products.h"

namespace riata {
namespace {

// output = (H + H' - centre centre') input.
void symmetric_product(const CompressedLines& half, const Vector& centre, const LaneVector& input,
                       LaneVector& output) {
  on_distinct_lanes(input, output, [&](const auto& factors, auto& sums) {
    const auto mean = dot(centre, factors);
    for (Index j = 0; j < half.size(); ++j) sums[j] = -centre[j] * mean;
    for (Index j = 0; j < half.size(); ++j) {
      sums[j] += dot(half[j], factors);
      scatter(half[j], factors[j], sums.data());
    }
  });
}

}  // namespace

SparseGram::SparseGram(CompressedLines lower, Vector centre)
    : lower_(std::move(lower)), centre_(std::move(centre)) {
  for (Index j = 0; j < lower_.size(); ++j) {
    if (lower_[j].size > 0 && lower_[j].indices[0] == j) lower_.values[lower_.starts[j]] /= 2;
  }
}

CompressedLines SparseGram::half_block(const Indices& columns) const {
  Indices position(lower_.size(), -1);
  for (Index c = 0; c < size_of(columns); ++c) position[columns[c]] = c;
  CompressedLines half;
  for (const Index column : columns) {
    const SparseLine line = lower_[column];
    for (Index e = 0; e < line.size; ++e) {
      if (position[line.indices[e]] >= 0) half.add(position[line.indices[e]], line.values[e]);
    }
    half.end_line();
  }
  return half;
}

Matrix SparseGram::leading_block(const Indices& columns, Index count) const {
  const Vector centre = gather(centre_, columns);
  Matrix block = new_matrix(centre.size(), count);
  block = -centre.lazyProduct(centre.head(count).transpose());
  const CompressedLines half = half_block(columns);
  for (Index j = 0; j < half.size(); ++j) {
    const SparseLine line = half[j];
    for (Index e = 0; e < line.size; ++e) {
      const Index i = line.indices[e];
      if (j < count) block(i, j) += line.values[e];
      if (i < count) block(j, i) += line.values[e];
    }
  }
  return block;
}

void SparseGram::multiply(const Indices& columns, const LaneVector& input,
                          LaneVector& output) const {
  LaneVector all(lower_.size(), Lanes::Zero());
  for (Index c = 0; c < size_of(columns); ++c) all[columns[c]] = input[c];
  symmetric_product(lower_, centre_, all, output);
}

LaneProduct SparseGram::restricted_to(const Indices& columns) const {
  return [half = half_block(columns), centre = gather(centre_, columns)](const LaneVector& input,
                                                                         LaneVector& output) {
    symmetric_product(half, centre, input, output);
  };
}

Cost SparseGram::block_cost(const Indices& columns, Index count) const {
  return (real(size_of(columns)) * real(count)) + restricted_cost(columns);
}

Cost SparseGram::restricted_cost(const Indices& columns) const {
  Index entries = 0;
  for (const Index column : columns) entries += lower_[column].size;
  const double share = real(size_of(columns)) / real(lower_.size());
  return 2 * kSparseEntryCost * real(entries) * share;
}

}  // namespace riata
