// The Gram matrix G = X'WX of the centred columns, which is all that a solver sees of X.
#pragma once

#include <functional>
#include <optional>

#include "base/context.h"
#include "base/lanes.h"

namespace riata {

/// Sets `output` to a fixed square matrix times `input`. Both have that matrix's size.
using LaneProduct = std::function<void(const LaneVector& input, LaneVector& output)>;

class Gram {
 public:
  Gram() = default;
  Gram(const Gram&) = delete;
  Gram& operator=(const Gram&) = delete;
  virtual ~Gram() = default;

  /// The first `count` columns of G[columns, columns]. Only entries on and below the diagonal are
  /// defined, and the matrix may have spare rows and columns.
  [[nodiscard]] virtual Matrix leading_block(const Indices& columns, Index count) const = 0;

  /// Sets `output`, which has p entries, to G[:, columns] * input.
  virtual void multiply(const Indices& columns, const LaneVector& input,
                        LaneVector& output) const = 0;

  /// G * x.
  [[nodiscard]] Vector apply(const Vector& x) const {
    Indices nonzero;
    for (Index j = 0; j < x.size(); ++j) {
      if (x[j] != 0) nonzero.push_back(j);
    }
    if (nonzero.empty()) return Vector::Zero(x.size());
    LaneVector image(x.size());
    multiply(nonzero, in_all_lanes(gather(x, nonzero)), image);
    return lane_of(image, 0);
  }

  /// G[columns, columns] as a product that is prepared to be applied many times.
  [[nodiscard]] virtual LaneProduct restricted_to(const Indices& columns) const = 0;

  [[nodiscard]] virtual Cost block_cost(const Indices& columns, Index count) const = 0;
  [[nodiscard]] virtual Cost restricted_cost(const Indices& columns) const = 0;

  /// All of G, where it is held as a dense matrix.
  [[nodiscard]] virtual std::optional<ConstMatrixRef> whole() const { return std::nullopt; }
};

}  // namespace riata
