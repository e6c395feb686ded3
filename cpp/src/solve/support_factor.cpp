#include "solve/support_factor.h"

#include <cmath>

namespace riata {

void SupportFactor::reserve(Index size) {
  if (size <= lower_.cols()) return;
  // An odd number of cache lines to a column spreads a row over the sets of the cache.
  const Index capacity = (ceil_div(size + (size / 2), kLanes) | 1) * kLanes;
  Matrix larger(capacity, capacity);
  for (Index j = 0; j < size_; ++j) {
    larger.col(j).segment(j, size_ - j) = lower_.col(j).segment(j, size_ - j);
  }
  lower_.swap(larger);
}

// Solves L Z = entries in the first size() rows, and takes Z'Z off the rows that follow.
void SupportFactor::forward_substitute(LaneVector& entries, Index count) const {
  constexpr Index kBlock = 16;
  const Index stride = lower_.rows();
  std::array<Lanes, kBlock> negated;
  for (Index first = 0; first < size_; first += kBlock) {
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
  forward_substitute(entries, count);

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
  forward_substitute(entries, 1);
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

void SupportFactor::solve_in_place(VectorRef rhs) const {
  const auto factor = lower_.topLeftCorner(size_, size_);
  factor.triangularView<Eigen::Lower>().solveInPlace(rhs);
  factor.transpose().triangularView<Eigen::Upper>().solveInPlace(rhs);
}

}  // namespace riata
