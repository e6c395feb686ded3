#pragma once

#include <optional>

#include "solve/qr.h"
#include "solve/ridge_problem.h"
#include "solve/support_factor.h"

namespace riata {

/// The norm of the inverse of a factored matrix, once that is scaled to the given root of its
/// diagonal. It is about how many times the rounding error a solution loses.
double estimate_sensitivity(const SupportFactor& factor, const Vector& spread);

/// A triangular factor of G + alpha R'R on some columns: by Cholesky, or by QR of the rows
/// themselves where Cholesky would be too sensitive.
class RidgeFactor {
 public:
  /// `spread` is the root of that matrix's diagonal, and is positive on `columns`.
  RidgeFactor(const RidgeProblem& problem, double alpha, Indices columns, const Vector& spread,
              double most_sensitivity, const Context& context);

  /// From the design's rough G, for a diagonal R. The sensitivity is infinite if there is none.
  RidgeFactor(const RidgeProblem& problem, double alpha, Indices columns, const Vector& spread,
              const Context& context);

  [[nodiscard]] const Indices& columns() const { return columns_; }
  [[nodiscard]] double sensitivity() const { return sensitivity_; }
  [[nodiscard]] bool has_full_rank() const { return basis_.size() == columns_.size(); }

  /// Solves on a set of independent columns, with zeros for the others. Both vectors have size p.
  [[nodiscard]] Vector solve(const Vector& rhs) const;

  /// The least x with the same fit and penalty.
  [[nodiscard]] Vector least_norm(Vector x) const;

  /// The trace of the hat matrix.
  [[nodiscard]] double effective_df() const;

 private:
  void factor_by_qr(const Vector& spread);

  const RidgeProblem& problem_;
  double alpha_;
  const Context& context_;
  Indices columns_;
  Indices basis_;  ///< The independent columns, in the order of the factor.
  Indices order_;  ///< The basis and then the other columns.
  SupportFactor factor_;
  Matrix combinations_;
  std::optional<LeastNorm> least_norm_;
  double sensitivity_ = kInfinity;
};

}  // namespace riata
