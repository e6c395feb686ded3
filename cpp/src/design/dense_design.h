#pragma once

#include "design/design.h"

namespace riata {

/// A design that reads the caller's matrix in place. Scalar is float or double.
template <class Scalar>
std::unique_ptr<Design> make_dense_design(const DenseView<Scalar>& x, const DesignInput& input,
                                          const Context& context);

}  // namespace riata
