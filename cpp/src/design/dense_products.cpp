#include "design/dense_products.h"

#include "base/lines.h"

namespace riata {
namespace {

// Entries of X to read between two checks for an interruption: some tens of milliseconds.
constexpr Index kEntriesPerPoll = Index{1} << 25;

// Up to this length, the processor does not see in time which column comes next.
constexpr Index kShortColumn = 1000;
constexpr Index kMostCachedEntries = Index{1} << 20;

// With `kExplicit`, entries are centred as they are read. Otherwise products are corrected.
template <class Scalar, bool kExplicit>
class DenseProducts final : public Products {
 public:
  DenseProducts(const DenseView<Scalar>& x, const Vector& centre, Index rows_after,
                const Context& context)
      : x_(x), centre_(centre), rows_after_(rows_after), context_(context) {}

  [[nodiscard]] LaneVector times(const Indices& columns,
                                 const LaneVector& coefficients) const override {
    LaneVector fit(x_.rows);
    const auto entry = [x = x_, centre = centre_.data(), list = columns.data()](Index i, Index c) {
      return centred(x(i, list[c]), centre[list[c]]);
    };
    if (x_.col_stride == 1) {
      const auto fetch = [x = x_, list = columns.data()](Index i, Index c) {
        const Index row = std::min(i + kLanes + (c & (kRegisterWidth - 1)), x.rows - 1);
        __builtin_prefetch(x.data + (row * x.row_stride) + list[c]);
      };
      product(entry, Along::kInputs, coefficients, fit, fetch);
    } else {
      product(entry, along_rows(x_), coefficients, fit);
    }
    correct_fit(columns, coefficients, fit);
    return fit;
  }

  void transpose_times(const Indices& columns, const LaneVector& by_row,
                       LaneVector& output) const override {
    if (x_.col_stride == 1 && x_.rows + rows_after_ >= size_of(columns)) {
      transpose_by_rows(columns, by_row, output);
    } else if (x_.col_stride == 1 && is_everything(columns)) {
      const auto entry = [x = x_, centre = centre_.data()](Index j, Index i) {
        return centred(x.data[(i * x.row_stride) + j], centre[j]);
      };
      product(entry, Along::kOutputs, by_row, output);
    } else {
      const auto entry = [x = x_, centre = centre_.data(), list = columns.data()](
                             Index c, Index i) { return centred(x(i, list[c]), centre[list[c]]); };
      if (x_.row_stride == 1 && x_.rows <= kShortColumn &&
          x_.rows * size_of(columns) > kMostCachedEntries) {
        const auto fetch = [x = x_, list = columns.data(), last = size_of(columns) - 1](Index c,
                                                                                        Index i) {
          const Index next = std::min(c + kLanes + (i & (kRegisterWidth - 1)), last);
          __builtin_prefetch(x.data + (list[next] * x.col_stride) + i);
        };
        product(entry, Along::kInputs, by_row, output, fetch);
      } else {
        product(entry, along_columns(x_), by_row, output);
      }
    }
    correct_correlations(columns, by_row, output);
  }

  [[nodiscard]] Values times(const Indices& columns, const Values& coefficients) const override {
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
          for (Index c = 0; c < size_of(columns); ++c) {
            fit[i] +=
                (x_(i, columns[c]) - (kExplicit ? centre_[columns[c]] : 0.0)) * coefficients[c];
          }
        }
      });
    }
    correct_fit(columns, coefficients, fit);
    return fit;
  }

  void transpose_times(const Indices& columns, const Values& by_row,
                       Values& output) const override {
    if (x_.row_stride == 1) {
      in_pieces(size_of(columns), pass_cost(size_of(columns)) / 2,
                [&](Range some) { dot_lines(column_line(columns), some, by_row, output.data()); });
    } else if (reads_whole_rows(columns)) {
      const Values all =
          sum_over_rows<double>(x_.cols, pass_cost(x_.cols) / 2, [&](Range rows, double* sums) {
            add_lines(row_line(), rows, by_row.data(), {0, x_.cols}, sums);
          });
      for (Index c = 0; c < size_of(columns); ++c) output[c] = all[columns[c]];
    } else {
      LaneVector products(columns.size());
      transpose_times(columns, in_all_lanes(as_vector(by_row)), products);
      output = values_of(lane_of(products, 0));
      return;
    }
    correct_correlations(columns, by_row, output);
  }

 private:
  // A subtraction after the broadcast is faster than one before it.
  static auto centred(double value, [[maybe_unused]] double centre) {
    if constexpr (kExplicit) {
      return Lanes(Lanes::Constant(value) - centre);
    } else {
      return value;
    }
  }

  template <class Shift>
  static auto centred_line(const Scalar* start, [[maybe_unused]] Shift centre) {
    if constexpr (kExplicit) {
      return ShiftedLine<Scalar, Shift>{start, centre};
    } else {
      return start;
    }
  }

  template <class Value>
  void correct_fit(const Indices& columns, const std::vector<Value>& coefficients,
                   std::vector<Value>& fit) const {
    if (kExplicit) return;
    const Value mean = dot(gather(centre_, columns), coefficients);
    for (Value& value : fit) value -= mean;
  }

  template <class Value>
  void correct_correlations(const Indices& columns, const std::vector<Value>& by_row,
                            std::vector<Value>& output) const {
    if (kExplicit) return;
    const Value total = sum(by_row);
    for (Index c = 0; c < size_of(columns); ++c) output[c] -= centre_[columns[c]] * total;
  }

  [[nodiscard]] Cost pass_cost(Index columns) const {
    return kStreamCost * real(x_.rows) * real(columns);
  }

  [[nodiscard]] bool is_everything(const Indices& columns) const {
    return size_of(columns) == x_.cols && std::is_sorted(columns.begin(), columns.end());
  }
  [[nodiscard]] auto column_line(const Indices& columns) const {
    return [x = x_, centre = centre_.data(), list = columns.data()](Index c) {
      return centred_line(x.data + (list[c] * x.col_stride), centre[list[c]]);
    };
  }
  [[nodiscard]] auto row_line() const {
    return [x = x_, centre = centre_.data()](Index i) {
      return centred_line(x.data + (i * x.row_stride), centre);
    };
  }
  // Picking out this many entries of a row would read most of its cache lines anyway.
  [[nodiscard]] bool reads_whole_rows(const Indices& columns) const {
    return x_.col_stride == 1 && 2 * kLanes * size_of(columns) >= x_.cols;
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
    const Index ahead = std::min(x_.rows, rows_after_ > 0 ? rows_after_ : kStreams);
    output = sum_over_rows<Lanes>(count, pass_cost(count), [&](Range rows, Lanes* sums) {
      const Scalar* const top = x_.data + (rows.begin * x_.row_stride);
      const auto entry = [top, stride = x_.row_stride, centre = centre_.data(),
                          list = columns.data()](Index c, Index i) {
        return centred(top[(i * stride) + list[c]], centre[list[c]]);
      };
      const auto fetch = [next = top + (ahead * x_.row_stride), stride = x_.row_stride,
                          list = columns.data(),
                          last = rows.size() + rows_after_ - ahead - 1](Index c, Index i) {
        __builtin_prefetch(next + (std::min(i, last) * stride) + list[c], 0, 2);
      };
      accumulate_products(entry, Along::kOutputs, 0, count, rows.size(), &by_row[rows.begin], sums,
                          fetch);
    });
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

  DenseView<Scalar> x_;
  const Vector& centre_;
  Index rows_after_;
  const Context& context_;
};

}  // namespace

template <class Scalar>
std::unique_ptr<Products> make_dense_products(const DenseView<Scalar>& x, const Vector& centre,
                                              bool has_large_mean, Index rows_after,
                                              const Context& context) {
  if (has_large_mean)
    return std::make_unique<DenseProducts<Scalar, true>>(x, centre, rows_after, context);
  return std::make_unique<DenseProducts<Scalar, false>>(x, centre, rows_after, context);
}

template std::unique_ptr<Products> make_dense_products(const DenseView<float>&, const Vector&, bool,
                                                       Index, const Context&);
template std::unique_ptr<Products> make_dense_products(const DenseView<double>&, const Vector&,
                                                       bool, Index, const Context&);

}  // namespace riata
