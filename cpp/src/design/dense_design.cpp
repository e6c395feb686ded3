#include "design/dense_design.h"

#include <cstdlib>

#include "base/lines.h"
#include "design/dense_gram.h"
#include "design/dense_moments.h"
#include "design/pack.h"

namespace riata {
namespace {

// A pass over X waits for main memory.
constexpr Cost kStreamCost = 2.0;
// A product with G reads X once, and the working set's columns about twice more.
constexpr double kPassesPerProduct = 2.5;
// Entries of X to read between two checks for an interruption: some tens of milliseconds.
constexpr Index kEntriesPerPoll = Index{1} << 25;

template <class Scalar>
class DenseDesign final : public Design {
 public:
  DenseDesign(const DenseView<Scalar>& x, const DesignInput& input, const Context& context)
      : Design(input, x.cols, context), x_(x) {
    Matrix gram;
    if (whole_gram_pays()) {
      gram = read_covariance(x_, input_, moments_, context_);
    } else {
      read_column_moments(x_, input_, moments_, context_);
    }
    check_columns([&](Index j) {
      return Vector::NullaryExpr(x_.rows, [&](Index i) { return x_(i, j); }).eval();
    });
    centre_ = input_.centre ? moments_.x_mean : Vector::Zero(x_.cols);
    has_large_mean_ =
        (centre_.array().square() > kMostImplicitRatio * moments_.x_variance.array()).any();
    if (gram.size() == 0) return;
    if (!input_.centre) {
      gram.topLeftCorner(x_.cols, x_.cols).noalias() +=
          moments_.x_mean * moments_.x_mean.transpose();
    }
    stored_gram_ = std::make_unique<DenseGram>(std::move(gram), x_.cols, context_);
  }

  [[nodiscard]] Matrix weighted_block(const Indices& columns, Index count,
                                      const Weights& weights) const override {
    return cross_products({x_.rows, size_of(columns), count}, columns, weights);
  }

  [[nodiscard]] std::optional<Matrix> rough_block(const Indices& columns) const override {
    // Within these, squares of weighted entries are far from the ends of the range of a float.
    constexpr double kLeastSquare = 1e-10;
    constexpr double kLargestSquare = 1e24;
    const Eigen::ArrayXd squares =
        gather(moments_.x_variance + (moments_.x_mean - centre_).cwiseAbs2(), columns);
    if (stored_gram_ || squares.size() < kLeastRoughColumns || squares.minCoeff() < kLeastSquare ||
        squares.maxCoeff() > kLargestSquare) {
      return std::nullopt;
    }
    return cross_products({x_.rows, squares.size(), squares.size(), true}, columns, input_.weights);
  }

  [[nodiscard]] LaneVector times(const Indices& columns,
                                 const LaneVector& coefficients) const override {
    LaneVector fit(x_.rows);
    if (has_large_mean_) {
      const auto entry = [x = x_, centre = centre_.data(), list = columns.data()](
                             Index i, Index c) { return x(i, list[c]) - centre[list[c]]; };
      product(entry, along_rows(), coefficients, fit);
      return fit;
    }
    const auto entry = [x = x_, list = columns.data()](Index i, Index c) -> double {
      return x(i, list[c]);
    };
    if (x_.col_stride == 1) {
      const auto fetch = [x = x_, list = columns.data()](Index i, Index c) {
        __builtin_prefetch(
            x.data +
            (std::min(i + kLanes + (c & (kRegisterWidth - 1)), x.rows - 1) * x.row_stride) +
            list[c]);
      };
      product(entry, Along::kInputs, coefficients, fit, fetch);
    } else {
      product(entry, along_rows(), coefficients, fit);
    }
    const Lanes mean = dot(gather(centre_, columns), coefficients);
    for (Lanes& value : fit) value -= mean;
    return fit;
  }

  void transpose_times(const Indices& columns, const LaneVector& by_row,
                       LaneVector& output) const override {
    if (has_large_mean_) {
      const auto entry = [x = x_, centre = centre_.data(), list = columns.data()](
                             Index c, Index i) { return x(i, list[c]) - centre[list[c]]; };
      product(entry, along_columns(), by_row, output);
      return;
    }
    if (x_.col_stride == 1 && x_.rows >= size_of(columns)) {
      transpose_by_rows(columns, by_row, output);
    } else if (x_.col_stride == 1 && columns == all_) {
      const auto entry = [x = x_](Index j, Index i) -> double {
        return x.data[(i * x.row_stride) + j];
      };
      product(entry, Along::kOutputs, by_row, output);
    } else {
      const auto entry = [x = x_, list = columns.data()](Index c, Index i) -> double {
        return x(i, list[c]);
      };
      product(entry, along_columns(), by_row, output);
    }
    const Lanes total = sum(by_row);
    for (Index c = 0; c < size_of(columns); ++c) output[c] -= centre_[columns[c]] * total;
  }

  [[nodiscard]] Values times(const Indices& columns, const Values& coefficients) const override {
    if (!has_lines()) {
      return values_of(lane_of(times(columns, in_all_lanes(as_vector(coefficients))), 0));
    }
    Values fit(x_.rows, 0.0);
    const Cost cost = pass_cost(size_of(columns)) / 2;
    if (x_.row_stride == 1) {
      in_pieces(x_.rows, cost, [&](Range rows) {
        add_lines(column_line(columns), {0, size_of(columns)}, coefficients.data(), rows,
                  fit.data());
      });
    } else if (reads_whole_rows(columns)) {
      Values all(x_.cols, 0.0);
      for (Index c = 0; c < size_of(columns); ++c) all[columns[c]] = coefficients[c];
      in_pieces(x_.rows, pass_cost(x_.cols) / 2,
                [&](Range rows) { dot_lines(row_line(), rows, all, fit.data()); });
    } else {
      in_pieces(x_.rows, kLanes * cost, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) {
          for (Index c = 0; c < size_of(columns); ++c)
            fit[i] += x_(i, columns[c]) * coefficients[c];
        }
      });
    }
    const double mean = dot(gather(centre_, columns), coefficients);
    for (double& value : fit) value -= mean;
    return fit;
  }

  void transpose_times(const Indices& columns, const Values& by_row,
                       Values& output) const override {
    if (!has_lines() || (x_.row_stride != 1 && !reads_whole_rows(columns))) {
      LaneVector products(columns.size());
      transpose_times(columns, in_all_lanes(as_vector(by_row)), products);
      output = values_of(lane_of(products, 0));
      return;
    }
    if (x_.row_stride == 1) {
      in_pieces(size_of(columns), pass_cost(size_of(columns)) / 2,
                [&](Range some) { dot_lines(column_line(columns), some, by_row, output.data()); });
    } else {
      const Values all =
          sum_over_rows<double>(x_.cols, pass_cost(x_.cols) / 2, [&](Range rows, double* sums) {
            add_lines(row_line(), rows, by_row.data(), {0, x_.cols}, sums);
          });
      for (Index c = 0; c < size_of(columns); ++c) output[c] = all[columns[c]];
    }
    const double total = sum(by_row);
    for (Index c = 0; c < size_of(columns); ++c) output[c] -= centre_[columns[c]] * total;
  }

  [[nodiscard]] LaneProduct restricted_to(const Indices& columns) const override {
    return [this, columns](const LaneVector& input, LaneVector& output) {
      multiply_block(columns, input, columns, output);
    };
  }

  [[nodiscard]] Matrix read(Range rows, const Indices& columns) const override {
    return Matrix::NullaryExpr(rows.size(), size_of(columns), [&](Index i, Index c) {
      return x_(rows.begin + i, columns[c]) - centre_[columns[c]];
    });
  }

  [[nodiscard]] Cost row_products_cost() const override {
    return ProductShape{x_.cols, x_.rows, x_.rows}.cost();
  }

  [[nodiscard]] Matrix row_products(const Vector& scale) const override {
    const DenseView<Scalar> transposed{x_.data, x_.cols, x_.rows, x_.col_stride, x_.row_stride};
    const Vector zeros = Vector::Zero(x_.rows);
    const auto pack_columns = [&](Range columns, Panels panels) {
      const ShiftRowsAndScale transform{zeros.data(), &centre_[columns.begin],
                                        &scale[columns.begin]};
      pack(transposed, {columns}, {{0, x_.rows}}, transform, panels);
    };
    return lower_cross_products({x_.cols, x_.rows, x_.rows}, pack_columns, context_);
  }

  [[nodiscard]] Cost block_cost(const Indices& columns, Index count) const override {
    return ProductShape{x_.rows, size_of(columns), count}.cost();
  }

  [[nodiscard]] Cost restricted_cost(const Indices& columns) const override {
    return 2 * pass_cost(size_of(columns));
  }

 private:
  [[nodiscard]] Cost pass_cost(Index columns) const {
    return kStreamCost * real(x_.rows) * real(columns);
  }

  [[nodiscard]] Matrix cross_products(const ProductShape& shape, const Indices& columns,
                                      const Weights& weights) const {
    const Selection chosen = columns == all_ ? Selection{{0, x_.cols}} : select_all(columns);
    const auto pack_rows = [&](Range rows, Panels panels) {
      const Vector roots = weights.roots(rows);
      pack(x_, {rows}, chosen, ShiftAndScale{centre_.data(), roots.data()}, panels);
    };
    return lower_cross_products(shape, pack_rows, context_);
  }

  [[nodiscard]] bool has_lines() const {
    return !has_large_mean_ && (x_.row_stride == 1 || x_.col_stride == 1);
  }
  [[nodiscard]] auto column_line(const Indices& columns) const {
    return [x = x_, list = columns.data()](Index c) { return x.data + (list[c] * x.col_stride); };
  }
  [[nodiscard]] auto row_line() const {
    return [x = x_](Index i) { return x.data + (i * x.row_stride); };
  }
  // Picking out this many entries of a row would read most of its cache lines anyway.
  [[nodiscard]] bool reads_whole_rows(const Indices& columns) const {
    return 2 * kLanes * size_of(columns) >= x_.cols;
  }

  // Runs task(piece) over [0, count) on threads, with a check for an interruption before each.
  void in_pieces(Index count, Cost cost, const std::function<void(Range)>& task) const {
    constexpr Index kMostCached = 4096;
    const Index pieces = std::max(ceil_div(count, kMostCached),
                                  1 + static_cast<Index>(cost / real(kEntriesPerPoll)));
    const Index threads = context_.threads_for(cost);
    const Index parts = round_up(pieces, threads);
    context_.parallel_for(parts, threads, [&](Index part) {
      context_.poll();
      task(piece_of(count, parts, part, kLanes));
    });
  }

  // The sum over blocks of rows of add(rows, sums). Each thread has sums of its own.
  template <class Value, class Add>
  [[nodiscard]] std::vector<Value> sum_over_rows(Index size, Cost cost, const Add& add) const {
    const Index parts = context_.threads_for(cost);
    const Index step = round_up(ceil_div(kEntriesPerPoll, size + 1), kStreams);
    std::vector<std::vector<Value>> sums(parts);
    context_.parallel_for(parts, parts, [&](Index part) {
      const Range mine = piece_of(x_.rows, parts, part);
      sums[part].assign(size, filled<Value>(0.0));
      for (Index first = mine.begin; first < mine.end; first += step) {
        context_.poll();
        add(Range{first, std::min(first + step, mine.end)}, sums[part].data());
      }
    });
    for (Index part = 1; part < parts; ++part) {
      for (Index c = 0; c < size; ++c) sums.front()[c] += sums[part][c];
    }
    return std::move(sums.front());
  }

  // Rows are too short for the processor to see what comes next, so they are asked for.
  void transpose_by_rows(const Indices& columns, const LaneVector& by_row,
                         LaneVector& output) const {
    const Index count = size_of(columns);
    output = sum_over_rows<Lanes>(count, pass_cost(count), [&](Range rows, Lanes* sums) {
      const Scalar* const top = x_.data + (rows.begin * x_.row_stride);
      const auto entry = [top, stride = x_.row_stride, list = columns.data()](
                             Index c, Index i) -> double { return top[(i * stride) + list[c]]; };
      const auto fetch = [top, stride = x_.row_stride, list = columns.data(),
                          last = rows.size() - 1](Index c, Index i) {
        __builtin_prefetch(top + (std::min(i + kStreams, last) * stride) + list[c]);
      };
      accumulate_products(entry, Along::kOutputs, 0, count, rows.size(), &by_row[rows.begin], sums,
                          fetch);
    });
  }

  // How memory runs in a product with one output for each row of X, or for each column.
  [[nodiscard]] Along along_rows() const {
    return std::abs(x_.row_stride) <= std::abs(x_.col_stride) ? Along::kOutputs : Along::kInputs;
  }
  [[nodiscard]] Along along_columns() const {
    return along_rows() == Along::kInputs ? Along::kOutputs : Along::kInputs;
  }

  [[nodiscard]] bool whole_gram_pays() const {
    // Wider than this, G is larger than X and the support covers little of it.
    constexpr Index kMostColumnsPerRow = 2;
    const Cost products = input_.expected_products * kPassesPerProduct * pass_cost(x_.cols);
    return (x_.cols <= kMostColumnsPerRow * x_.rows || std::isinf(products)) &&
           ProductShape{x_.rows, x_.cols, x_.cols}.cost() <= products;
  }

  // Sets output[o] to sum_i entry(o, i) * input[i], on threads.
  template <class Entry, class... Fetch>
  void product(const Entry& entry, Along along, const LaneVector& input, LaneVector& output,
               const Fetch&... fetch) const {
    const Index inputs = size_of(input);
    const Index step = round_up(ceil_div(kEntriesPerPoll, inputs + 1), kLanes);
    const Cost cost = kStreamCost * real(inputs) * real(size_of(output));
    context_.parallel_ranges(size_of(output), cost, [&](Range range) {
      std::fill_n(output.begin() + range.begin, range.size(), Lanes::Zero());
      for (Index first = range.begin; first < range.end; first += step) {
        context_.poll();
        accumulate_products(entry, along, first, std::min(first + step, range.end), inputs,
                            input.data(), output.data(), fetch...);
      }
    });
  }

  // `product` in extended precision. Four sums at a time fill the registers that it has.
  template <class Entry, class Input>
  void precise_product(const Entry& entry, Along along, const Input& input,
                       std::vector<Precise>& output) const {
    constexpr Index kTile = 4;
    const Index inputs = size_of(input);
    const Index depth = along == Along::kInputs ? inputs : 32;
    const Cost cost = 2 * kStreamCost * real(inputs) * real(size_of(output));
    context_.parallel_ranges(size_of(output), cost, [&](Range range) {
      for (Index first = 0; first < inputs; first += depth) {
        for (Index o = range.begin; o < range.end; o += kTile) {
          if ((o - range.begin) % 1024 == 0) context_.poll();
          std::array<Precise, kTile> sums{};
          for (Index i = first; i < std::min(first + depth, inputs); ++i) {
            const Precise factor = input[i];
#pragma GCC unroll 4
            for (Index t = 0; t < kTile; ++t) {
              sums[t] += entry(std::min(o + t, range.end - 1), i) * factor;
            }
          }
          for (Index t = 0; t < std::min(kTile, range.end - o); ++t) output[o + t] += sums[t];
        }
      }
    });
  }

  void subtract_fit(const Vector& coefficients, std::vector<Precise>& residuals) const override {
    const auto entry = [&](Index i, Index j) { return Precise{centre_[j]} - x_(i, j); };
    precise_product(entry, along_rows(), coefficients, residuals);
  }

  [[nodiscard]] Vector correlate(const std::vector<Precise>& by_row) const override {
    const auto entry = [&](Index j, Index i) { return Precise{x_(i, j)} - centre_[j]; };
    std::vector<Precise> sums(x_.cols, 0.0);
    precise_product(entry, along_columns(), by_row, sums);
    return Vector::NullaryExpr(x_.cols, [&](Index j) { return static_cast<double>(sums[j]); });
  }

  DenseView<Scalar> x_;
  Vector centre_;
  bool has_large_mean_ = false;  // If not, products are corrected afterwards, which is faster.
};

}  // namespace

template <class Scalar>
std::unique_ptr<Design> make_dense_design(const DenseView<Scalar>& x, const DesignInput& input,
                                          const Context& context) {
  return std::make_unique<DenseDesign<Scalar>>(x, input, context);
}

template std::unique_ptr<Design> make_dense_design(const DenseView<float>&, const DesignInput&,
                                                   const Context&);
template std::unique_ptr<Design> make_dense_design(const DenseView<double>&, const DesignInput&,
                                                   const Context&);

}  // namespace riata
