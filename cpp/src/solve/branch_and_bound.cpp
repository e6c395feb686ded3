#include <chrono>

#include "solve/subset_search.h"

namespace riata {
namespace {

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Added to the unit diagonal, so that collinear columns need no case of their own. It changes a
// mean square by this much per squared standardized coefficient.
constexpr double kRidge = 1e-13;
// Sorting a node's columns costs a factorization, which only nodes near the root repay.
constexpr Index kSortedDepthDivisor = 4;
constexpr Index kNodesPerCheck = 256;

// The subsets that have some fixed columns and any of the `open` ones. `upper` is the triangular
// factor of the open columns, with y after them, once the fixed ones are projected out.
struct Node {
  Indices open;
  Rows upper;
  double fixed_gain = 0.0;
};

// Gram-Schmidt on the Gram matrix, in place. The last column is y, and has no row.
void factor_rows(Rows& rows, Index size) {
  for (Index i = 0; i < size; ++i) {
    auto row = rows.row(i).segment(i, size + 1 - i);
    rows(i, i) = std::max(rows(i, i), kRidge);
    row /= std::sqrt(rows(i, i));
    for (Index r = i + 1; r < size; ++r)
      rows.row(r).segment(r, size + 1 - r) -= rows(i, r) * row.tail(size + 1 - r);
  }
}

class Search {
 public:
  Search(SubsetTable& table, std::optional<double> seconds, Index open, const Context& context)
      : table_(table),
        seconds_(seconds),
        context_(context),
        most_(size_of(table.gains) - 1),
        nodes_(open + 1) {}

  Node& root() { return nodes_.front(); }

  /// Returns false if time ran out.
  bool visit(Index depth) {
    if (++visits_ % kNodesPerCheck == 0 || size_of(nodes_) > kNodesPerCheck) {
      context_.poll();
      if (seconds_ && std::chrono::duration<double>(Clock::now() - start_).count() > *seconds_)
        return false;
    }
    Node& node = nodes_[depth];
    const Index size = size_of(node.open);
    const Index fixed = size_of(fixed_);
    if (fixed + 1 == most_) {
      try_each_single(node);
      return true;
    }
    if (depth * kSortedDepthDivisor <= size_of(nodes_) && size > 2 && fixed + 2 < most_)
      sort_by_importance(node);

    double gain = node.fixed_gain;
    for (Index i = 0; i < size; ++i) {
      gain += node.upper(i, size) * node.upper(i, size);
      if (fixed + i < most_) offer(gain, node.open.data(), i + 1);
    }
    // Child i keeps the columns before i and drops column i. The last children are the smallest and
    // the most promising, so they go first and tighten the bounds.
    for (Index i = std::min(size - 2, most_ - fixed - 1); i >= 0; --i) {
      if (gain <= table_.gains[fixed + i + 1]) continue;
      const double child_gain = drop(node, i, nodes_[depth + 1]);
      if (child_gain <= table_.gains[fixed + i + 1]) continue;
      fixed_.insert(fixed_.end(), node.open.begin(), node.open.begin() + i);
      if (!visit(depth + 1)) return false;
      fixed_.resize(fixed);
    }
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void offer(double gain, const Index* added, Index count) {
    const Index size = size_of(fixed_) + count;
    if (gain <= table_.gains[size]) return;
    table_.gains[size] = gain;
    table_.columns[size] = fixed_;
    table_.columns[size].insert(table_.columns[size].end(), added, added + count);
  }

  void try_each_single(const Node& node) {
    const Index size = size_of(node.open);
    Vector pulls = Vector::Zero(size);
    Vector squares = Vector::Zero(size);
    for (Index i = 0; i < size; ++i) {
      const auto row = node.upper.row(i).segment(i, size - i).transpose();
      pulls.tail(size - i) += node.upper(i, size) * row;
      squares.tail(size - i) += row.cwiseAbs2();
    }
    for (Index j = 0; j < size; ++j)
      offer(node.fixed_gain + (pulls[j] * pulls[j] / squares[j]), &node.open[j], 1);
  }

  // Makes the child by Givens rotations, and returns the gain of all its columns together.
  static double drop(const Node& node, Index position, Node& child) {
    const Index size = size_of(node.open);
    const Index left = size - position - 1;
    child.open.assign(node.open.begin() + position + 1, node.open.end());
    if (child.upper.rows() <= left) child.upper.resize(left + 1, left + 1);
    child.fixed_gain = node.fixed_gain + node.upper.col(size).head(position).squaredNorm();
    double* __restrict const spill = &child.upper(left, 0);
    std::copy_n(&node.upper(position, position + 1), left + 1, spill);
    double gain = child.fixed_gain;
    for (Index i = 0; i < left; ++i) {
      const double* __restrict const source = &node.upper(position + 1 + i, position + 1);
      double* __restrict const target = &child.upper(i, 0);
      const double inverse = 1 / std::sqrt((source[i] * source[i]) + (spill[i] * spill[i]));
      const double cosine = source[i] * inverse;
      const double sine = spill[i] * inverse;
      for (Index j = i; j <= left; ++j) {
        target[j] = (cosine * source[j]) + (sine * spill[j]);
        spill[j] = (cosine * spill[j]) - (sine * source[j]);
      }
      gain += target[left] * target[left];
    }
    return gain;
  }

  // The largest subtrees then lack the columns that matter most, and so are cut off soonest.
  static void sort_by_importance(Node& node) {
    const Index size = size_of(node.open);
    Rows inverse = Rows::Identity(size, size);
    for (Index i = size - 1; i >= 0; --i) {
      for (Index r = i + 1; r < size; ++r)
        inverse.row(i).tail(size - r) -= node.upper(i, r) * inverse.row(r).tail(size - r);
      inverse.row(i) /= node.upper(i, i);
    }
    const Vector y = node.upper.col(size).head(size);
    const Vector loss = Vector::NullaryExpr(size, [&](Index i) {
      const double coefficient = inverse.row(i).dot(y);
      return coefficient * coefficient / inverse.row(i).squaredNorm();
    });
    // An insertion sort, each swap of which is one rotation: a child is nearly in order already.
    Vector key = loss;
    for (Index next = 1; next < size; ++next) {
      for (Index i = next; i > 0 && key[i] > key[i - 1]; --i) {
        std::swap(key[i], key[i - 1]);
        swap_with_next(node, i - 1);
      }
    }
  }

  static void swap_with_next(Node& node, Index i) {
    const Index size = size_of(node.open);
    std::swap(node.open[i], node.open[i + 1]);
    node.upper(i + 1, i) = 0.0;
    node.upper.col(i).head(i + 2).swap(node.upper.col(i + 1).head(i + 2));
    double* __restrict const top = &node.upper(i, 0);
    double* __restrict const bottom = &node.upper(i + 1, 0);
    const double inverse = 1 / std::sqrt((top[i] * top[i]) + (bottom[i] * bottom[i]));
    const double cosine = top[i] * inverse;
    const double sine = bottom[i] * inverse;
    for (Index j = i; j <= size; ++j) {
      const double upper = top[j];
      top[j] = (cosine * upper) + (sine * bottom[j]);
      bottom[j] = (cosine * bottom[j]) - (sine * upper);
    }
  }

  SubsetTable& table_;
  std::optional<double> seconds_;
  const Context& context_;
  Index most_;
  std::vector<Node> nodes_;  // By depth.
  Indices fixed_;
  Index visits_ = 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

bool search_exactly(const Quadratic& problem, const Indices& forced, std::optional<double> seconds,
                    SubsetTable& table, const Context& context) {
  if (table.gains.size() == 1) return true;
  Indices columns;
  const auto varies = [&](Index j) { return problem.spread[j] > 0; };
  std::copy_if(forced.begin(), forced.end(), std::back_inserter(columns), varies);
  const Index fixed = size_of(columns);
  for (Index j = 0; j < problem.spread.size(); ++j) {
    if (varies(j) && !std::binary_search(forced.begin(), forced.end(), j)) columns.push_back(j);
  }
  const Index size = size_of(columns);
  const Matrix gram = problem.gram.leading_block(columns, size);
  const Vector scale = gather(problem.spread, columns).cwiseInverse();
  Rows rows = Rows::Zero(size, size + 1);
  for (Index i = 0; i < size; ++i) {
    for (Index j = i; j < size; ++j) rows(i, j) = gram(j, i) * scale[i] * scale[j];
    rows(i, i) += kRidge;
    rows(i, size) = problem.linear[columns[i]] * scale[i];
  }
  factor_rows(rows, size);

  Search search(table, seconds, size - fixed, context);
  search.root() = {{columns.begin() + fixed, columns.end()},
                   rows.bottomRightCorner(size - fixed, size - fixed + 1),
                   rows.col(size).head(fixed).squaredNorm()};
  return search.visit(0);
}

}  // namespace riata
