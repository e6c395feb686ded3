#pragma once

#include "design/gram.h"
#include "design/sparse_columns.h"

namespace riata {

/// G = S - centre centre', with S = X'WX held as a sparse matrix. For indicator columns S is far
/// smaller than X.
class SparseGram final : public Gram {
 public:
  /// `lower` has the columns of S, from the diagonal down.
  SparseGram(CompressedLines lower, Vector centre);

  [[nodiscard]] Matrix leading_block(const Indices& columns, Index count) const override;
  void multiply(const Indices& columns, const LaneVector& input, LaneVector& output) const override;
  [[nodiscard]] LaneProduct restricted_to(const Indices& columns) const override;
  [[nodiscard]] Cost block_cost(const Indices& columns, Index count) const override;
  [[nodiscard]] Cost restricted_cost(const Indices& columns) const override;

 private:
  /// S[columns, columns] with each symmetric pair of entries held once, and the diagonal halved.
  [[nodiscard]] CompressedLines half_block(const Indices& columns) const;

  CompressedLines lower_;  ///< With the diagonal halved, so that S is this plus its transpose.
  Vector centre_;
};

}  // namespace riata
