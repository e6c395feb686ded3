#pragma once

#include "base/checks.h"
#include "base/types.h"
#include "riata/problem.h"

namespace riata {

/// y minus the offset. Without an offset, y is not copied.
class Targets {
 public:
  explicit Targets(const Data& data) : y_(data.y) {
    if (data.offset.empty()) return;
    require(data.offset.cols == 1 || data.offset.cols == y_.cols, "offset has ", data.offset.cols,
            " columns, but y has ", y_.cols);
    shifted_ = Matrix::NullaryExpr(y_.rows, y_.cols, [&](Index i, Index target) {
      return y_(i, target) - data.offset(i, data.offset.cols > 1 ? target : 0);
    });
  }

  [[nodiscard]] DenseView<double> view() const {
    if (shifted_.size() == 0) return y_;
    return {shifted_.data(), y_.rows, y_.cols, 1, y_.rows};
  }

 private:
  DenseView<double> y_;
  Matrix shifted_;
};

}  // namespace riata
