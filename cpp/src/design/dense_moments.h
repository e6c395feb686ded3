// The moments of a dense matrix, in one pass over it.
#pragma once

#include "design/design.h"

namespace riata {

/// Fills in the parts of `moments` that involve X. Those of y are there already.
template <class Scalar>
void read_column_moments(const DenseView<Scalar>& x, const DesignInput& input,
                         ColumnMoments& moments, const Context& context);

/// Does the same, and returns the covariance matrix of X in the lower triangle of the top-left
/// p x p block of a larger matrix.
template <class Scalar>
Matrix read_covariance(const DenseView<Scalar>& x, const DesignInput& input, ColumnMoments& moments,
                       const Context& context);

}  // namespace riata
