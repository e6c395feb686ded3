#pragma once

#include "design/design.h"
#include "design/sparse_columns.h"

namespace riata {

/// A design that centres by correcting its products, so that X stays sparse.
std::unique_ptr<Design> make_sparse_design(SparseColumns x, const DesignInput& input,
                                           const Context& context);

}  // namespace riata
