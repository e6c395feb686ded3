#include "design/dense_gram.h"

#include <utility>

#include "base/allocation.h"
#include "base/lines.h"

namespace riata {

void mirror_lower(MatrixRef square) {
  // Blocks keep the strided side of the copy in cache.
  constexpr Index kBlock = 32;
  const Index size = square.rows();
  for (Index first = 0; first < size; first += kBlock) {
    for (Index i = first + 1; i < size; ++i) {
      for (Index j = first; j < std::min(first + kBlock, i); ++j) square(j, i) = square(i, j);
    }
  }
}

void multiply_columns(const ConstMatrixRef& matrix, const Indices& columns, const LaneVector& input,
                      LaneVector& output, const Context& context) {
  const auto line = [data = matrix.data(), stride = matrix.outerStride(),
                     list = columns.data()](Index i) { return data + (list[i] * stride); };
  const Cost cost = real(matrix.rows()) * real(size_of(columns));
  on_distinct_lanes(input, output, [&](const auto& factors, auto& sums) {
    if constexpr (std::is_same_v<decltype(sums), Values&>) {
      const Index parts = context.threads_for(cost / 2);
      context.parallel_for(parts, parts, [&](Index part) {
        add_lines(line, {0, size_of(columns)}, factors.data(),
                  piece_of(matrix.rows(), parts, part, kLanes), sums.data());
      });
    } else {
      context.parallel_ranges(matrix.rows(), cost, [&](Range rows) {
        std::fill_n(sums.begin() + rows.begin, rows.size(), Lanes::Zero());
        accumulate_products([line](Index row, Index i) { return line(i)[row]; }, Along::kOutputs,
                            rows.begin, rows.end, size_of(columns), factors.data(), sums.data());
      });
    }
  });
}

DenseGram::DenseGram(Matrix lower, Index size, const Context& context)
    : storage_(std::move(lower)), size_(size), context_(context) {
  mirror_lower(storage_.topLeftCorner(size_, size_));
}

Matrix DenseGram::leading_block(const Indices& columns, Index count) const {
  Matrix block = new_matrix(size_of(columns), count);
  for (Index j = 0; j < count; ++j) {
    for (Index i = j; i < block.rows(); ++i) block(i, j) = storage_(columns[i], columns[j]);
  }
  return block;
}

void DenseGram::multiply(const Indices& columns, const LaneVector& input,
                         LaneVector& output) const {
  multiply_columns(storage_.topLeftCorner(size_, size_), columns, input, output, context_);
}

LaneProduct DenseGram::restricted_to(const Indices& columns) const {
  return [this, columns, all = LaneVector(size_)](const LaneVector& input,
                                                  LaneVector& output) mutable {
    multiply(columns, input, all);
    for (Index i = 0; i < size_of(columns); ++i) output[i] = all[columns[i]];
  };
}

Cost DenseGram::block_cost(const Indices& columns, Index count) const {
  return real(size_of(columns)) * real(count);
}

Cost DenseGram::restricted_cost(const Indices& columns) const {
  return real(size_) * real(size_of(columns));
}

std::optional<ConstMatrixRef> DenseGram::whole() const {
  return ConstMatrixRef(storage_.topLeftCorner(size_, size_));
}

}  // namespace riata
