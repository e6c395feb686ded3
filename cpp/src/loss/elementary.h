// Exponentials and logarithms of many values at once. Each value is a long chain of operations, so
// speed comes from working on many side by side.
#pragma once

#include "base/types.h"

namespace riata {

/// Replaces each value by its exponential. Arguments are clipped to 500 in size, which keeps
/// products of the results finite and normal, so that a wild step costs only a backtrack.
void exponentiate(double* values, Index count);

/// Replaces each value, which is above -1/4, by log(1 + value), with all its digits.
void take_log1p(double* values, Index count);

}  // namespace riata
