// Threads for a path whose kernels are too small to share: each takes every second or third alpha.
#pragma once

#include "base/context.h"

namespace riata {

/// How many strands to solve this many alphas in. `pass` is the cost of a product with all of G.
inline Index strand_count(Index alphas, Cost pass, const Context& context) {
  // Each strand has a factor of its own, and longer steps between its alphas.
  constexpr Index kMostStrands = 4;
  constexpr Index kLeastAlphas = 24;
  // Past this, threads do better inside each product.
  constexpr Cost kMostPass = 2e6;
  if (pass > kMostPass) return 1;
  // A path takes about one pass for each alpha.
  const Index threads = context.threads_for(pass * real(alphas));
  return std::clamp<Index>(alphas / kLeastAlphas, 1, std::min(threads, kMostStrands));
}

/// Calls solve(alphas of a strand, position_of), where position_of maps back to `descending`.
template <class Solve>
void in_strands(const std::vector<double>& descending, Index strands, const Context& context,
                const Solve& solve) {
  context.parallel_for(strands, strands, [&](Index strand) {
    std::vector<double> alphas;
    for (Index i = strand; i < size_of(descending); i += strands) alphas.push_back(descending[i]);
    solve(alphas, [&](Index position) { return strand + (position * strands); });
  });
}

}  // namespace riata
