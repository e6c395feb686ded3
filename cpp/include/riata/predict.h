// Scoring a large batch on threads, and scoring with a model that was fitted in C++.
#pragma once

#include "riata/path.h"
#include "riata/score.h"

namespace riata {

/// The model of one Gaussian solution, for an X with this many columns.
inline score::Model model_of(const Solution& solution, Index columns) {
  score::Parts parts;
  parts.features = columns;
  parts.outputs.push_back({solution.intercept, solution.columns, solution.values});
  return score::Model(std::move(parts));
}

/// `model.linear(x, out)`, with the rows shared among threads.
void predict_linear(const score::Model& model, const MatrixView& x, double* out,
                    const Execution& execution = {});

}  // namespace riata
