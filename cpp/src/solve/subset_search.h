// Best subsets of the columns of a least-squares problem.
#pragma once

#include <optional>

#include "solve/quadratic.h"

namespace riata {

/// The best subset that is known for each number of columns besides the forced ones.
struct SubsetTable {
  std::vector<Indices> columns;  ///< Without the forced ones.
  std::vector<double> gains;     ///< How much each lowers the mean square, with the forced ones.
};

/// Adds the best column at each step, and then swaps columns for as long as that helps.
SubsetTable select_forward(const Quadratic& problem, const Indices& forced, Index most_added,
                           const Context& context);

/// Improves the table to the optimum by branch and bound. Returns false if time ran out.
bool search_exactly(const Quadratic& problem, const Indices& forced, std::optional<double> seconds,
                    SubsetTable& table, const Context& context);

}  // namespace riata
