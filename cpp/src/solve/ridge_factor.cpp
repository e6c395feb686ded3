#include "solve/ridge_factor.h"

#include <utility>

namespace riata {

double estimate_sensitivity(const SupportFactor& factor, const Vector& spread) {
  // Inverse iteration, from a fixed vector that has no pattern.
  Vector vector =
      Vector::NullaryExpr(spread.size(), [](Index i) { return std::sin(real(i * i + 1)); });
  for (int step = 0; step < 2; ++step) {
    vector = vector.normalized().cwiseProduct(spread);
    factor.solve_in_place(vector);
    vector = vector.cwiseProduct(spread);
  }
  return vector.norm();
}

RidgeFactor::RidgeFactor(const RidgeProblem& problem, double alpha, Indices columns,
                         const Vector& spread, double most_sensitivity, const Context& context)
    : problem_(problem),
      alpha_(alpha),
      context_(context),
      columns_(std::move(columns)),
      basis_(columns_) {
  const Index size = size_of(columns_);
  if (size == 0) {
    sensitivity_ = 0.0;
    return;
  }
  const bool may_have_full_rank = alpha > 0 || size <= problem.design.rows();
  if (may_have_full_rank && factor_.factor(RidgeGram(problem, alpha).leading_block(columns_, size),
                                           size, 1 / most_sensitivity, context)) {
    sensitivity_ = estimate_sensitivity(factor_, gather(spread, columns_));
    if (sensitivity_ <= most_sensitivity) return;
  }
  sensitivity_ = kInfinity;
  factor_by_qr(spread);
}

RidgeFactor::RidgeFactor(const RidgeProblem& problem, double alpha, Indices columns,
                         const Vector& spread, const Context& context)
    : problem_(problem),
      alpha_(alpha),
      context_(context),
      columns_(std::move(columns)),
      basis_(columns_) {
  std::optional<Matrix> block = problem.design.rough_block(columns_);
  if (!block) return;
  const Index size = size_of(columns_);
  block->diagonal().head(size) += alpha * gather(problem.penalty_diagonal(), columns_);
  if (factor_.factor(std::move(*block), size, std::numeric_limits<float>::epsilon(), context)) {
    sensitivity_ = estimate_sensitivity(factor_, gather(spread, columns_));
  }
}

void RidgeFactor::factor_by_qr(const Vector& spread) {
  const Design& design = problem_.design;
  const Index size = size_of(columns_);
  Matrix stacked = compress_rows(
      design.rows(), size,
      [&](Range rows) -> Matrix {
        return design.input().weights.roots(rows).asDiagonal() * design.read(rows, columns_);
      },
      context_);
  if (alpha_ > 0) {
    const Matrix penalty = compress_rows(
        problem_.penalty_row_count(columns_), size,
        [&](Range rows) { return problem_.penalty_rows(rows, columns_); }, context_);
    stacked.conservativeResize(stacked.rows() + penalty.rows(), size);
    stacked.bottomRows(penalty.rows()) = std::sqrt(alpha_) * penalty;
  }
  // A column is stored only to a share of its mean, and the rank must not rest on that rounding.
  constexpr double kMeanShare = 1.0 / 64;
  const Vector scale = spread + (kMeanShare * design.moments().x_mean.cwiseAbs());
  RankRevealing qr = reveal_rank(std::move(stacked), gather(scale, columns_), context_);

  for (const Index position : qr.order) order_.push_back(columns_[position]);
  basis_.assign(order_.begin(), order_.begin() + qr.upper.rows());
  factor_.assign(qr.upper.transpose());
  if (has_full_rank() || basis_.empty()) return;
  combinations_ = std::move(qr.combinations);
  least_norm_.emplace(combinations_, gather(problem_.norm_scale, order_), context_);
}

Vector RidgeFactor::solve(const Vector& rhs) const {
  Vector basic = gather(rhs, basis_);
  factor_.solve_in_place(basic);
  Vector x = Vector::Zero(rhs.size());
  for (Index i = 0; i < basic.size(); ++i) x[basis_[i]] = basic[i];
  return x;
}

Vector RidgeFactor::least_norm(Vector x) const {
  if (!least_norm_) return x;
  const Vector ordered = gather(x, order_);
  const Vector least = least_norm_->solve(ordered.head(combinations_.rows()) +
                                          (combinations_ * ordered.tail(combinations_.cols())));
  for (Index i = 0; i < least.size(); ++i) x[order_[i]] = least[i];
  return x;
}

// With H = LL', the trace of H^-1 G is the rank less alpha |L^-1 R'|^2.
double RidgeFactor::effective_df() const {
  const Index rank = size_of(basis_);
  if (alpha_ == 0 || rank == 0) return real(rank);
  const Index rows = problem_.penalty_row_count(basis_);
  Vector sums(ceil_div(rows, kLanes));
  const Index threads = context_.threads_for(real(sums.size()) * real(rank) * real(rank) / 4);
  context_.parallel_for(sums.size(), threads, [&](Index group) {
    context_.poll();
    const Matrix block =
        problem_.penalty_rows({group * kLanes, std::min(rows, (group + 1) * kLanes)}, basis_);
    LaneVector entries(rank, Lanes::Zero());
    for (Index i = 0; i < rank; ++i) entries[i].head(block.rows()) = block.col(i);
    factor_.forward_substitute(entries);
    Lanes squares = Lanes::Zero();
    for (const Lanes& entry : entries) squares += entry.square();
    sums[group] = squares.sum();
  });
  return std::max(0.0, real(rank) - (alpha_ * sums.sum()));
}

}  // namespace riata
