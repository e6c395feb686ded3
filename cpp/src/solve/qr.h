// The uses of Householder QR, which is instantiated in one file only.
#pragma once

#include <functional>

#include "base/context.h"

namespace riata {

/// A matrix T with T'T = A'A and no more rows than columns. A is read a block of rows at a time.
Matrix compress_rows(Index rows, Index columns, const std::function<Matrix(Range)>& read,
                     const Context& context);

/// A[:, order] = Q upper [I combinations], to within the rank tolerance.
struct RankRevealing {
  Indices order;  ///< The independent columns first.
  Matrix upper;   ///< rank x rank, triangular.
  Matrix combinations;
};

/// Columns are divided by `scale` while the rank is decided. The result is in the original units.
RankRevealing reveal_rank(Matrix matrix, const Vector& scale, const Context& context);

/// The x of least |scale * x| with [I combinations] x = basic.
class LeastNorm {
 public:
  LeastNorm(const Matrix& combinations, const Vector& scale, const Context& context);
  [[nodiscard]] Vector solve(const Vector& basic) const;

 private:
  Vector scale_;
  Indices row_order_;
  Indices column_order_;
  Matrix reflectors_;
  Vector taus_;
};

}  // namespace riata
