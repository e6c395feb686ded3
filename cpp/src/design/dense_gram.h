#pragma once

#include "design/gram.h"

namespace riata {

/// A Gram matrix held whole.
class DenseGram final : public Gram {
 public:
  /// Takes G from the lower triangle of the top-left `size` x `size` block.
  DenseGram(Matrix lower, Index size, const Context& context);

  [[nodiscard]] Matrix leading_block(const Indices& columns, Index count) const override;
  void multiply(const Indices& columns, const LaneVector& input, LaneVector& output) const override;
  [[nodiscard]] LaneProduct restricted_to(const Indices& columns) const override;
  [[nodiscard]] Cost block_cost(const Indices& columns, Index count) const override;
  [[nodiscard]] Cost restricted_cost(const Indices& columns) const override;
  [[nodiscard]] std::optional<ConstMatrixRef> whole() const override;

 private:
  Matrix storage_;
  Index size_;
  const Context& context_;
};

/// Copies the lower triangle of a square matrix to the upper.
void mirror_lower(MatrixRef square);

/// Sets `output` to matrix[:, columns] * input.
void multiply_columns(const ConstMatrixRef& matrix, const Indices& columns, const LaneVector& input,
                      LaneVector& output, const Context& context);

}  // namespace riata
