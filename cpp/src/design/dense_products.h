#pragma once

#include <cstdlib>
#include <memory>

#include "design/products.h"

namespace riata {

/// A pass over X waits for main memory.
inline constexpr Cost kStreamCost = 2.0;

/// How memory runs in a product with one output for each row of X, or for each column.
template <class Scalar>
Along along_rows(const DenseView<Scalar>& x) {
  return std::abs(x.row_stride) <= std::abs(x.col_stride) ? Along::kOutputs : Along::kInputs;
}
template <class Scalar>
Along along_columns(const DenseView<Scalar>& x) {
  return along_rows(x) == Along::kInputs ? Along::kOutputs : Along::kInputs;
}

/// For x less `centre` in each row. Unless a mean is large, products are corrected afterwards,
/// which is faster. `centre` must outlive the result.
template <class Scalar>
std::unique_ptr<Products> make_dense_products(const DenseView<Scalar>& x, const Vector& centre,
                                              bool has_large_mean, Index rows_after,
                                              const Context& context);

}  // namespace riata
