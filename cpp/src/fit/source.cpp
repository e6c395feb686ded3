#include "fit/source.h"

#include "base/allocation.h"
#include "base/checks.h"
#include "design/dense_gram.h"
#include "solve/support_factor.h"

namespace riata {

void check_moments(const Moments& moments) {
  require(moments.weight > 0, "the moments are empty: no row with a positive weight was added");
  const Index size = moments.columns + moments.targets;
  require(moments.columns > 0 && moments.targets > 0 && size_of(moments.mean) == size &&
              size_of(moments.mean_tail) == size &&
              size_of(moments.y_variance) == moments.targets &&
              size_of(moments.covariance) == size * moments.columns,
          "the parts of the moments have inconsistent sizes");
}

Source::Source(const Data& data, bool centre, double expected_products, const Context& context,
               const char* name)
    : context_(context),
      centre_(centre),
      rows_(real(data.sample_weight.empty() ? data.y.rows
                                            : (as_vector(data.sample_weight).array() > 0).count())),
      total_weight_(data.sample_weight.empty() ? rows_ : sum(data.sample_weight)),
      targets_(data) {
  design_ = make_design(
      data.x,
      {targets_->view(), Weights(data.sample_weight, data.y.rows), centre, expected_products, name},
      context);
}

Source::Source(const Moments& moments, bool centre, const Context& context)
    : context_(context), centre_(centre), rows_(moments.rows), total_weight_(moments.weight) {
  const Index p = moments.columns;
  const Eigen::Map<const Vector> mean(moments.mean.data(), p + moments.targets);
  const Eigen::Map<const Matrix> covariance(moments.covariance.data(), mean.size(), p);
  moments_.x_mean = mean.head(p);
  moments_.y_mean = mean.tail(moments.targets);
  moments_.x_variance = covariance.diagonal();
  moments_.y_variance = as_vector({moments.y_variance.data(), moments.targets});
  moments_.covariance = covariance.bottomRows(moments.targets).transpose();
  moments_.settle_constants();

  Matrix lower = new_matrix(round_up(p, kLanes), p);
  for (Index j = 0; j < p; ++j) {
    const double shift = centre ? 0.0 : mean[j];
    lower.col(j).segment(j, p - j) =
        covariance.col(j).segment(j, p - j) + (shift * mean.segment(j, p - j));
  }
  gram_ = std::make_unique<DenseGram>(std::move(lower), p, context);
}

const Gram& Source::gram() const { return has_rows() ? design_->gram() : *gram_; }

const ColumnMoments& Source::moments() const { return has_rows() ? design_->moments() : moments_; }

const Design& Source::design() {
  if (!design_) make_up_rows();
  return *design_;
}

// With L the Cholesky factor of G on independent columns, the rows are L^-1 [G X'y] on those
// columns, and one more row holds the part of y that no column explains.
void Source::make_up_rows() {
  // The rounding of G's entries, with room for what elimination adds to it.
  constexpr double kLeastPivot = 1e-12;
  const Index p = moments_.x_mean.size();
  const Index targets = moments_.y_mean.size();
  Matrix products(p, p + targets);
  products << gram_->leading_block(first_indices(p), p), moments_.covariance;
  mirror_lower(products.leftCols(p));
  Vector y_squares = moments_.y_variance;
  if (!centre_) {
    products.rightCols(targets) += moments_.x_mean.lazyProduct(moments_.y_mean.transpose());
    y_squares += moments_.y_mean.cwiseAbs2();
  }

  SupportFactor factor;
  Indices basis;
  const auto entries_of = [&](Index first, Index count) {
    LaneVector entries(basis.size(), Lanes::Zero());
    for (Index i = 0; i < size_of(basis); ++i) {
      entries[i].head(count) = products.row(basis[i]).segment(first, count);
    }
    return entries;
  };
  const auto is_constant = [&](Index j) { return centre_ && moments_.x_variance[j] == 0; };
  for (Index next = 0; next < p;) {
    context_.poll();
    Index count = 0;
    for (; count < kLanes && next + count < p && !is_constant(next + count); ++count) {
      basis.push_back(next + count);
    }
    LaneVector entries = entries_of(next, count);
    const Index appended = count > 0 ? factor.append(entries, count, kLeastPivot) : 0;
    basis.resize(factor.size());
    next += appended < count || count == 0 ? appended + 1 : appended;
  }

  const Index rank = factor.size();
  made_up_.setZero(rank + 1, p + targets);
  for (Index first = 0; first < p + targets; first += kLanes) {
    context_.poll();
    const Index count = std::min(kLanes, p + targets - first);
    LaneVector entries = entries_of(first, count);
    factor.forward_substitute(entries);
    for (Index i = 0; i < rank; ++i) made_up_.row(i).segment(first, count) = entries[i].head(count);
  }
  for (Index target = 0; target < targets; ++target) {
    const double unexplained = y_squares[target] - made_up_.col(p + target).squaredNorm();
    made_up_(rank, p + target) = std::sqrt(std::max(unexplained, 0.0));
  }
  made_up_ *= std::sqrt(real(rank + 1));
  const auto view = [&](Index first, Index count) {
    return DenseView<double>{&made_up_(0, first), rank + 1, count, 1, rank + 1};
  };
  design_ =
      make_design(view(0, p), {view(p, targets), Weights({}, rank + 1), false, 0.0}, context_);
}

}  // namespace riata
