#include "riata/spectrum.h"

#include "base/checks.h"
#include "design/dense_gram.h"
#include "fit/source.h"

namespace riata {
namespace {

// A leverage this close to one leaves the error of that row to rounding.
constexpr double kLeastUnleveraged = 1e-10;
constexpr Index kBlockRows = 16 * kLanes;

// output += matrix[:, outputs]' * input.
void add_transposed(const Matrix& matrix, Range outputs, const LaneVector& input,
                    LaneVector& output) {
  const auto entry = [data = matrix.data(), rows = matrix.rows()](Index o, Index i) {
    return data[i + (o * rows)];
  };
  accumulate_products(entry, Along::kInputs, outputs.begin, outputs.end, matrix.rows(),
                      input.data(), output.data());
}

// Eight rows at a time, one in each lane.
class ErrorSums {
 public:
  ErrorSums(const Design& design, const Matrix& basis, const Matrix& filters,
            const Matrix& projections)
      : design_(design),
        basis_(basis),
        filters_(filters),
        projections_(projections),
        rows_(kBlockRows / kLanes, LaneVector(design.cols())),
        rotated_(rows_.size()),
        scaled_(basis.cols()),
        sums_(filters.cols() * projections.cols(), Lanes::Zero()) {}

  void add(Range rows) {
    Matrix block = Matrix::Zero(kBlockRows, design_.cols());
    block.topRows(rows.size()) = design_.read(rows, design_.all_columns());
    const Index groups = ceil_div(rows.size(), kLanes);
    for (Index group = 0; group < groups; ++group) {
      for (Index j = 0; j < block.cols(); ++j)
        rows_[group][j] = block.col(j).segment<kLanes>(group * kLanes);
      rotated_[group].assign(basis_.cols(), Lanes::Zero());
    }
    // A few columns of the basis meet all the rows while they are in cache.
    for (Index first = 0; first < basis_.cols(); first += 2 * kLanes) {
      const Range outputs{first, std::min(first + (2 * kLanes), basis_.cols())};
      for (Index group = 0; group < groups; ++group)
        add_transposed(basis_, outputs, rows_[group], rotated_[group]);
    }
    for (Index group = 0; group < groups; ++group) {
      const Index first = rows.begin + (group * kLanes);
      add_group({first, std::min(first + kLanes, rows.end)}, rotated_[group]);
    }
  }

  [[nodiscard]] const LaneVector& sums() const { return sums_; }

 private:
  void add_group(Range rows, const LaneVector& rotated) {
    const DesignInput& input = design_.input();
    const auto by_lane = [&](const auto& value) {
      return Lanes::NullaryExpr(
                 [&](Index lane) { return lane < rows.size() ? value(rows.begin + lane) : 0.0; })
          .eval();
    };
    const Lanes weight = by_lane([&](Index i) { return input.weights[i]; });
    const Index alphas = filters_.cols();
    for (Index k = 0; k < basis_.cols(); ++k) scaled_[k] = rotated[k].square();
    gains_.assign(alphas, Lanes::Constant(input.centre ? 1.0 : 0.0));
    add_transposed(filters_, {0, alphas}, scaled_, gains_);
    for (Lanes& gain : gains_) {
      const Lanes remainder = 1 - (weight * gain);
      for (Index lane = 0; lane < kLanes; ++lane) {
        gain[lane] = remainder[lane] > kLeastUnleveraged ? 1 / remainder[lane] : kInfinity;
      }
    }
    for (Index target = 0; target < projections_.cols(); ++target) {
      const double mean = input.centre ? design_.moments().y_mean[target] : 0.0;
      for (Index k = 0; k < basis_.cols(); ++k) scaled_[k] = rotated[k] * projections_(k, target);
      residuals_.assign(alphas, by_lane([&](Index i) { return mean - input.y(i, target); }));
      add_transposed(filters_, {0, alphas}, scaled_, residuals_);
      for (Index a = 0; a < alphas; ++a) {
        sums_[(a * projections_.cols()) + target] += weight * (residuals_[a] * gains_[a]).square();
      }
    }
  }

  const Design& design_;
  const Matrix& basis_;
  const Matrix& filters_;
  const Matrix& projections_;
  std::vector<LaneVector> rows_;
  std::vector<LaneVector> rotated_;
  LaneVector scaled_;
  LaneVector gains_;  // One over one minus the leverage.
  LaneVector residuals_;
  LaneVector sums_;
};

}  // namespace

ColumnSpreads column_spreads(const Data& data, const Execution& execution) {
  check_data(data);
  const Context context(execution);
  const Source source(data, true, 0.0, context);
  const ColumnMoments& moments = source.moments();
  return {{moments.x_mean.begin(), moments.x_mean.end()},
          {moments.x_variance.begin(), moments.x_variance.end()}};
}

std::vector<double> loss_gradient(const Data& data, bool fit_intercept, VectorView coefficients,
                                  const Execution& execution) {
  check_data(data);
  require(coefficients.size == cols_of(data.x), "there must be a coefficient for each column of X");
  const Context context(execution);
  Source source(data, fit_intercept, 0.0, context);
  const Vector gradient = -source.design().residual_sums(0, as_vector(coefficients)).correlations;
  return {gradient.begin(), gradient.end()};
}

std::vector<double> row_products(const Data& data, bool centre, VectorView scale,
                                 const Execution& execution) {
  check_data(data);
  require(scale.size == cols_of(data.x), "scale needs an entry for each column of X");
  const Context context(execution);
  Source source(data, centre, 0.0, context);
  const Index rows = data.y.rows;
  std::vector<double> products(rows * rows);
  Eigen::Map<Matrix> square(products.data(), rows, rows);
  square = source.design().row_products(as_vector(scale)).topLeftCorner(rows, rows);
  mirror_lower(square);
  return products;
}

std::vector<double> leave_one_out_errors(const Data& data, bool fit_intercept,
                                         const RidgeSpectrum& spectrum,
                                         const Execution& execution) {
  check_data(data);
  const Index rank = spectrum.basis.cols;
  require(spectrum.basis.rows == cols_of(data.x) && spectrum.filters.rows == rank &&
              spectrum.projections.rows == rank && spectrum.projections.cols == data.y.cols,
          "the spectrum does not have the shape of the data");
  const Context context(execution);
  Source source(data, fit_intercept, 0.0, context);
  const Design& design = source.design();
  const Matrix basis = copy_of(spectrum.basis);
  const Matrix filters = copy_of(spectrum.filters);
  const Matrix projections = copy_of(spectrum.projections);

  const Index parts =
      context.threads_for(source.rows() * real(basis.size() + (2 * filters.size())) / kLanes);
  std::vector<ErrorSums> sums(parts, ErrorSums(design, basis, filters, projections));
  context.parallel_for(parts, parts, [&](Index part) {
    const Range mine = piece_of(design.rows(), parts, part, kLanes);
    for (Index first = mine.begin; first < mine.end; first += kBlockRows) {
      context.poll();
      sums[part].add({first, std::min(first + kBlockRows, mine.end)});
    }
  });
  std::vector<double> errors(filters.cols() * projections.cols(), 0.0);
  for (Index i = 0; i < size_of(errors); ++i) {
    for (const ErrorSums& part : sums) errors[i] += part.sums()[i].sum();
    if (std::isnan(errors[i])) errors[i] = kInfinity;
  }
  return errors;
}

}  // namespace riata
