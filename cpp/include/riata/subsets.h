// The columns with the least squared error, for every number of columns up to a limit.
#pragma once

#include <optional>
#include <vector>

#include "riata/moments.h"

namespace riata {

struct SubsetOptions {
  Index most_columns = 0;     ///< The forced columns count towards it.
  std::vector<Index> forced;  ///< Columns that every subset has.
  /// Branch and bound, or else forward selection with swaps. Without a time limit, an exact search
  /// takes up to 60 columns, or more where `most_columns` is small enough to try every subset.
  bool exact = true;
  std::optional<double> time_limit;  ///< In seconds, for the exact search.
  bool fit_intercept = true;
  Execution execution;
};

struct Subsets {
  /// Ascending. The first subset is the forced columns and each later one has a column more. They
  /// end early where no column is left that is independent of the others.
  std::vector<std::vector<Index>> columns;
  std::vector<double> mean_squares;  ///< Of the residuals.
  bool optimal = false;              ///< Whether an exact search ran to its end.
};

/// y has one column. Bad input, and a search past the limit, throw std::invalid_argument.
Subsets best_subsets(const Data& data, const SubsetOptions& options);
Subsets best_subsets(const Moments& moments, const SubsetOptions& options);

}  // namespace riata
