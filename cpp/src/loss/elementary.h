// Exponentials and logarithms of many values at once. Each value is a long chain of operations, so
// speed comes from working on many side by side.
#pragma once

#include "base/types.h"

namespace riata {

/// Replaces each value by its exponential. Arguments are clipped to 500 in size, which keeps
/// products of the results finite and normal, so that a wild step costs only a backtrack.
void exponentiate(double* values, Index count);

/// Replaces each value by log(shift + value), where that sum is positive and normal. The shift is 0
/// or 1, and takes no digits from a small value.
void take_logs(double* values, Index count, double shift);

}  // namespace riata
