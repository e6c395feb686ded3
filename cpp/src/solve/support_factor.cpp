#include "solve/support_factor.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <utility>

#include "base/allocation.h"
#include "design/pack.h"

namespace riata {

void SupportFactor::reserve(Index size) {
  if (size <= std::min(lower_.rows(), lower_.cols())) return;
  // An odd number of cache lines to a column spreads a row over the sets of the cache.
  const Index capacity = (ceil_div(size + (size / 2), kLanes) | 1) * kLanes;
  Matrix larger = new_matrix(capacity, capacity);
  for (Index j = 0; j < size_; ++j) {
    larger.col(j).segment(j, size_ - j) = lower_.col(j).segment(j, size_ - j);
  }
  lower_.swap(larger);
}

void SupportFactor::forward_substitute(LaneVector& entries) const {
  constexpr Index kBlock = 16;
  const Index stride = lower_.rows();
  std::array<Lanes, kBlock> negated;
  Index start = 0;
  while (start < size_ && (entries[start] == 0).all()) ++start;
  for (Index first = start; first < size_; first += kBlock) {
    const Index last = std::min(first + kBlock, size_);
    for (Index j = first; j < last; ++j) {
      const Lanes solved = entries[j] * (1 / lower_(j, j));
      entries[j] = solved;
      negated[j - first] = -solved;
      for (Index i = j + 1; i < last; ++i) entries[i] -= lower_(i, j) * solved;
    }
    const auto entry = [block = &lower_(0, first), stride](Index i, Index j) {
      return block[i + (j * stride)];
    };
    accumulate_products(entry, Along::kOutputs, last, size_, last - first, negated.data(),
                        entries.data());
  }
}

// Substitutes forward, and takes Z'Z off the rows that follow.
void SupportFactor::eliminate(LaneVector& entries, Index count) const {
  forward_substitute(entries);
  const auto entry = [rows = entries.data()](Index lane, Index i) { return rows[i][lane]; };
  std::array<Lanes, kLanes> products;
  products.fill(Lanes::Zero());
  accumulate_products(entry, Along::kInputs, 0, count > 1 ? kLanes : 1, size_, entries.data(),
                      products.data());
  for (Index c = 0; c < count; ++c) entries[size_ + c] -= products[c];
}

Index SupportFactor::append(LaneVector& entries, Index count, double least_pivot) {
  reserve(size_ + kLanes);
  Lanes* const corner = &entries[size_];
  Lanes least = Lanes::Zero();
  for (Index c = 0; c < count; ++c) least[c] = least_pivot * corner[c][c];
  eliminate(entries, count);

  Index appended = 0;
  for (; appended < count && corner[appended][appended] > least[appended]; ++appended) {
    corner[appended] /= std::sqrt(corner[appended][appended]);
    for (Index c = appended + 1; c < count; ++c) {
      corner[c] -= corner[appended][c] * corner[appended];
    }
  }
  // Lanes past `appended` land in spare rows, and those above the diagonal are never read.
  for (Index j = 0; j < size_ + appended; ++j) Eigen::Map<Lanes>(&lower_(size_, j)) = entries[j];
  size_ += appended;
  return appended;
}

void SupportFactor::force_append(LaneVector& entries, double least_pivot) {
  reserve(size_ + kLanes);
  const double least = least_pivot * entries[size_][0];
  eliminate(entries, 1);
  for (Index j = 0; j < size_; ++j) lower_(size_, j) = entries[j][0];
  lower_(size_, size_) = std::sqrt(std::max(entries[size_][0], least));
  ++size_;
}

void SupportFactor::remove(Index position) {
  const Index below = size_ - position - 1;
  Vector spill = lower_.col(position).segment(position + 1, below);
  for (Index j = 0; j < position; ++j) {
    double* const gap = &lower_(position, j);
    std::copy(gap + 1, gap + 1 + below, gap);
  }
  // Givens rotations fold the removed column into the later ones, which move up and left.
  for (Index c = 0; c < below; ++c) {
    const Index j = position + c;
    const double* __restrict const source = &lower_(j + 1, j + 1);
    double* __restrict const target = &lower_(j, j);
    double* __restrict const rest = &spill[c];
    const double length = std::sqrt((source[0] * source[0]) + (rest[0] * rest[0]));
    const double cosine = source[0] / length;
    const double sine = rest[0] / length;
    for (Index i = 0; i < below - c; ++i) {
      target[i] = (cosine * source[i]) + (sine * rest[i]);
      rest[i] = (cosine * rest[i]) - (sine * source[i]);
    }
  }
  --size_;
}

// By blocks of columns, so that nearly all the work is in threaded cross products.
bool SupportFactor::factor(Matrix matrix, Index size, double least_pivot, const Context& context) {
  constexpr Index kBlock = 96;
  lower_ = std::move(matrix);
  size_ = 0;
  const Vector least = (least_pivot * lower_.diagonal().head(size)).cwiseSqrt();
  const Vector zeros = Vector::Zero(size);
  const DenseView<double> upper{lower_.data(), size, size, lower_.rows(), 1};
  for (Index first = 0; first < size; first += kBlock) {
    const Index width = std::min(kBlock, size - first);
    auto columns = lower_.block(first, first, size - first, width);
    if (first > 0) {
      const auto pack_rows = [&](Range rows, Panels panels) {
        pack(upper, {rows}, {{first, size}}, ShiftOnly{zeros.data()}, panels);
      };
      columns -= lower_cross_products({first, size - first, width}, pack_rows, context)
                     .topLeftCorner(size - first, width);
    }
    MatrixRef corner = columns.topRows(width);
    if (Eigen::LLT<MatrixRef>(corner).info() != Eigen::Success ||
        !(corner.diagonal().array() > least.segment(first, width).array()).all()) {
      return false;
    }
    const Index below = size - first - width;
    context.parallel_ranges(below, real(below * width * width) / 4, [&](Range rows) {
      if (rows.size() == 0) return;
      corner.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
          columns.middleRows(width + rows.begin, rows.size()));
    });
  }
  size_ = size;
  return true;
}

void SupportFactor::assign(Matrix lower) {
  lower_ = std::move(lower);
  size_ = lower_.rows();
}

// Several columns at a time, so that the vector is read once for all of them.
void SupportFactor::solve_in_place(VectorRef rhs) const {
  constexpr Index kBlock = 4;
  const Vector inverse = lower_.diagonal().head(size_).cwiseInverse();
  for (Index first = 0; first < size_; first += kBlock) {
    const Index last = std::min(first + kBlock, size_);
    for (Index j = first; j < last; ++j) {
      rhs[j] *= inverse[j];
      for (Index i = j + 1; i < last; ++i) rhs[i] -= lower_(i, j) * rhs[j];
    }
    if (last == size_) break;
    const auto term = [&](Index j) { return rhs[j] * lower_.col(j).segment(last, size_ - last); };
    rhs.tail(size_ - last) -= (term(first) + term(first + 1)) + (term(first + 2) + term(first + 3));
  }
  // Blocks are counted from the end, so that whole lanes lie below each.
  Index last = size_;
  while (last > 0) {
    const Index first = std::max<Index>(0, last - kLanes);
    std::array<Lanes, kLanes> sums;
    sums.fill(Lanes::Zero());
    for (Index i = last; i < size_; i += kLanes) {
      const Lanes known = rhs.segment<kLanes>(i);
#pragma GCC unroll 8
      for (Index c = 0; c < kLanes; ++c)
        sums[c] += known * Eigen::Map<const Lanes>(&lower_(i, first + c));
    }
    for (Index j = last - 1; j >= first; --j) {
      double remaining = rhs[j] - sums[j - first].sum();
      for (Index i = last - 1; i > j; --i) remaining -= lower_(i, j) * rhs[i];
      rhs[j] = remaining * inverse[j];
    }
    last = first;
  }
}

}  // namespace riata
