// For supports that are too large to factor: conjugate gradients on the support, which is revised
// between runs. Eight alphas are solved side by side, so that they share each product with G.
#pragma once

#include "solve/working_set.h"

namespace riata {

struct IterativeOutcome {
  Index products = 0;
  bool converged = false;
};

/// Improves each point of the window from its `x` until no violation on the working set is above
/// its lane of `tolerance`, or `most_products` have been spent. `product` is the working set's G.
IterativeOutcome solve_iteratively(const WorkingSet& set, const LaneProduct& product,
                                   const Lanes& tolerance, Index most_products, Index most_rounds,
                                   std::vector<Iterate>& window, const Context& context);

}  // namespace riata
