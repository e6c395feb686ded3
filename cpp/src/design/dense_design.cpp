#include "design/dense_design.h"

#include "design/column_cache.h"
#include "design/dense_gram.h"
#include "design/dense_moments.h"
#include "design/dense_products.h"
#include "design/pack.h"

namespace riata {
namespace {

// A product with G reads X once, and the working set's columns about twice more.
constexpr double kPassesPerProduct = 2.5;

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
    prepare_products();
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
    const auto [products, list] = source_of(columns);
    return products->times(list, coefficients);
  }
  [[nodiscard]] Values times(const Indices& columns, const Values& coefficients) const override {
    const auto [products, list] = source_of(columns);
    return products->times(list, coefficients);
  }

  void transpose_times(const Indices& columns, const LaneVector& by_row,
                       LaneVector& output) const override {
    const auto [products, list] = source_of(columns);
    products->transpose_times(list, by_row, output);
  }
  void transpose_times(const Indices& columns, const Values& by_row,
                       Values& output) const override {
    const auto [products, list] = source_of(columns);
    products->transpose_times(list, by_row, output);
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

  void prepare_products() {
    const bool has_large_mean =
        (centre_.array().square() > kMostImplicitRatio * moments_.x_variance.array()).any();
    products_ = make_dense_products(x_, centre_, has_large_mean, 0, context_);
    const bool is_by_row = along_rows(x_) == Along::kInputs;
    if (x_.rows < x_.cols) {
      if (is_by_row) cache_.emplace(x_.rows, x_.cols, context_);
      return;
    }
    // A block stays in the second-level cache, but is long enough to repay a pass over its sums.
    constexpr Index kCachedEntries = Index{1} << 15;
    constexpr Index kLeastRows = 64;
    constexpr Index kMostRows = 512;
    // The prefetcher needs this much of a column to follow it.
    constexpr Index kColumnRun = 1024;
    const Index step =
        is_by_row ? round_up(std::clamp(kCachedEntries / x_.cols, kLeastRows, kMostRows), kStreams)
                  : kColumnRun;
    for (Index first = 0; first < x_.rows && 2 * step <= x_.rows; first += step) {
      DenseView<Scalar> block = x_;
      block.data += first * x_.row_stride;
      block.rows = std::min(step, x_.rows - first);
      row_blocks_.push_back({first, make_dense_products(block, centre_, has_large_mean,
                                                        x_.rows - first - block.rows, context_)});
    }
  }

  // Null unless the cache pays for these columns. Tasks that run side by side do not share it.
  [[nodiscard]] ColumnCache* cache_for(const Indices& columns) const {
    const bool pays = cache_ && 2 * size_of(columns) <= x_.cols && !ThreadPool::is_inside_task();
    return pays ? &*cache_ : nullptr;
  }

  // What to multiply, and where the columns are in it.
  [[nodiscard]] std::pair<const Products*, Indices> source_of(const Indices& columns) const {
    ColumnCache* const cache = cache_for(columns);
    if (cache == nullptr) return {products_.get(), columns};
    Indices slots = cache->slots_of(x_, centre_, columns);
    return {&cache->products(), std::move(slots)};
  }

  [[nodiscard]] Matrix cross_products(const ProductShape& shape, const Indices& columns,
                                      const Weights& weights) const {
    const auto of = [&](const auto& x, const Vector& centre, Selection chosen) {
      const auto pack_rows = [&](Range rows, Panels panels) {
        const Vector roots = weights.roots(rows);
        pack(x, {rows}, chosen, ShiftAndScale{centre.data(), roots.data()}, panels);
      };
      return lower_cross_products(shape, pack_rows, context_);
    };
    if (ColumnCache* const cache = cache_for(columns)) {
      const Indices slots = cache->slots_of(x_, centre_, columns);
      return of(cache->view(), cache->centre(), select_all(slots));
    }
    return of(x_, centre_, columns == all_ ? Selection{{0, x_.cols}} : select_all(columns));
  }

  [[nodiscard]] bool whole_gram_pays() const {
    // Wider than this, G is larger than X and the support covers little of it.
    constexpr Index kMostColumnsPerRow = 2;
    const Cost products = input_.expected_products * kPassesPerProduct * pass_cost(x_.cols);
    return (x_.cols <= kMostColumnsPerRow * x_.rows || std::isinf(products)) &&
           ProductShape{x_.rows, x_.cols, x_.cols}.cost() <= products;
  }

  // output[o] += sum_i entry(o, i) * input[i], in extended precision. Four sums at a time fill the
  // registers that it has.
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
    precise_product(entry, along_rows(x_), coefficients, residuals);
  }

  [[nodiscard]] Vector correlate(const std::vector<Precise>& by_row) const override {
    const auto entry = [&](Index j, Index i) { return Precise{x_(i, j)} - centre_[j]; };
    std::vector<Precise> sums(x_.cols, 0.0);
    precise_product(entry, along_columns(x_), by_row, sums);
    return Vector::NullaryExpr(x_.cols, [&](Index j) { return static_cast<double>(sums[j]); });
  }

  DenseView<Scalar> x_;
  Vector centre_;
  std::unique_ptr<Products> products_;
  mutable std::optional<ColumnCache> cache_;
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
