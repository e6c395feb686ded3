// The automatic grid. It depends on the rows only through weighted means, so repeating a row and
// weighting it give the same grid.
#pragma once

#include "solve/quadratic.h"

namespace riata {

/// Where a path starts and how far down it needs to go. Both are zero if nothing can move.
struct AlphaRange {
  double largest = 0.0;
  double smallest = 0.0;
};

/// The solution as alpha grows without bound: only unpenalized coefficients move.
struct NullFit {
  Vector x;
  Vector gradient;
};

/// The problem with every penalized coefficient held at zero.
Quadratic without_penalized(Quadratic problem);

NullFit fit_unpenalized(const Quadratic& problem, const Stopping& stopping, const Context& context);

AlphaRange alpha_range(const Quadratic& problem, const NullFit& null_fit);

/// `count` values, log-spaced down over all the ranges. `eps`, if given, sets the end.
std::vector<double> alpha_grid(const std::vector<AlphaRange>& ranges, Index count,
                               std::optional<double> eps);

/// Sorts these positions by falling alpha, and returns their alphas.
std::vector<double> sort_descending(const std::vector<double>& alphas, Indices& positions);

}  // namespace riata
