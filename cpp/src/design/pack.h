// Reading a dense matrix of any order and precision into panels.
#pragma once

#include <array>

#include "design/panels.h"

namespace riata {

/// Positions along one axis: `range` itself, or that range of a list.
struct Selection {
  Range range;
  const Index* list = nullptr;

  [[nodiscard]] Index size() const { return range.size(); }
  Index operator[](Index i) const {
    return list == nullptr ? range.begin + i : list[range.begin + i];
  }
};

inline Selection select_all(const Indices& list) { return {{0, size_of(list)}, list.data()}; }

namespace detail {

template <class Scalar, class Transform>
void pack_contiguous(const DenseView<Scalar>& x, Selection rows, Range columns,
                     const Transform& transform, Panels panels) {
  using Source = Eigen::Map<const Eigen::Array<Scalar, kPanelWidth, 1>>;
  for (Index r = 0; r < rows.size(); ++r) {
    const Scalar* source = x.data + (rows[r] * x.row_stride) + columns.begin;
    for (Index c = 0; c < columns.size(); c += kPanelWidth) {
      const Eigen::Map<const PanelRow> shift(transform.column_shift + columns.begin + c);
      panels.panel_of(c)[r] = transform(Source(source + c).template cast<double>() - shift, r);
    }
  }
}

// For chosen columns of a matrix that is stored by row: a row is read once, while it is in cache.
template <class Scalar, class Transform>
void pack_listed(const DenseView<Scalar>& x, Selection rows, const Index* columns, Index count,
                 const Transform& transform, Panels panels) {
  const Vector shifts =
      Vector::NullaryExpr(count, [&](Index c) { return transform.column_shift[columns[c]]; });
  for (Index r = 0; r < rows.size(); ++r) {
    const Scalar* source = x.data + (rows[r] * x.row_stride);
    const Scalar* next = x.data + (rows[std::min(r + 2, rows.size() - 1)] * x.row_stride);
    for (Index c = 0; c < count; c += kPanelWidth) {
      PanelRow& target = panels.panel_of(c)[r];
      for (Index k = 0; k < kPanelWidth; ++k) {
        __builtin_prefetch(next + columns[c + k], 0, 2);
        target[k] = transform(source[columns[c + k]] - shifts[c + k], r);
      }
    }
  }
}

template <Index kCount, class Scalar, class Transform>
void pack_gathered(const DenseView<Scalar>& x, Selection rows, Selection columns, Index first,
                   const Transform& transform, Panels panels, Index position) {
  using Group = Eigen::Array<double, kCount, 1>;
  std::array<const Scalar*, kCount> sources{};
  Group shift;
  for (Index c = 0; c < kCount; ++c) {
    sources[c] = x.data + (columns[first + c] * x.col_stride);
    shift[c] = transform.column_shift[columns[first + c]];
  }
  double* target = panels.panel_of(position)->data() + (position % kPanelWidth);
  for (Index r = 0; r < rows.size(); ++r) {
    const Index offset = rows[r] * x.row_stride;
#pragma GCC unroll 8
    for (Index c = 0; c < kCount; ++c) {
      target[(r * kPanelWidth) + c] = transform(sources[c][offset] - shift[c], r);
    }
  }
}

}  // namespace detail

/// Packs transform(x(rows[r], columns[c]) - transform.column_shift[columns[c]], r) into row r and
/// column `position` + c of the panels.
template <class Scalar, class Transform>
[[gnu::flatten]] void pack(const DenseView<Scalar> x, Selection rows, Selection columns,
                           const Transform transform, Panels panels, Index position = 0) {
  Index done = 0;
  if (x.col_stride == 1 && position == 0) {
    done = columns.size() / kPanelWidth * kPanelWidth;
    const Index first = columns.range.begin;
    if (columns.list == nullptr) {
      detail::pack_contiguous(x, rows, {first, first + done}, transform, panels);
    } else {
      detail::pack_listed(x, rows, columns.list + first, done, transform, panels);
    }
  }
  while (done < columns.size()) {
    if ((position + done) % kRegisterWidth == 0 && done + kRegisterWidth <= columns.size()) {
      detail::pack_gathered<kRegisterWidth>(x, rows, columns, done, transform, panels,
                                            position + done);
      done += kRegisterWidth;
    } else {
      detail::pack_gathered<1>(x, rows, columns, done, transform, panels, position + done);
      ++done;
    }
  }
}

/// The usual transform for `pack`: shift each column, then scale each row.
struct ShiftAndScale {
  const double* column_shift;  ///< By column of x.
  const double* row_scale;     ///< By row of the block.

  template <class Values>
  auto operator()(const Values& shifted, Index row) const {
    return shifted * row_scale[row];
  }
};

struct ShiftOnly {
  const double* column_shift;

  template <class Values>
  auto operator()(const Values& shifted, Index /*row*/) const {
    return shifted;
  }
};

/// For a transposed matrix, whose rows are the ones to be centred.
struct ShiftRowsAndScale {
  const double* column_shift;
  const double* row_shift;
  const double* row_scale;

  template <class Values>
  auto operator()(const Values& shifted, Index row) const {
    return (shifted - row_shift[row]) * row_scale[row];
  }
};

}  // namespace riata
