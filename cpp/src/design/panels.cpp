#include "design/panels.h"

#include <algorithm>
#include <array>

#include "base/allocation.h"
#include "design/panel_entries.h"

namespace riata {
namespace {

// The sums of a tile fill 24 of AVX-512's 32 registers, and 12 of AVX2's 16.
constexpr Index kTile = std::max<Index>(kRegisterWidth, 3);
// The columns that meet each tile's narrow side in turn stay in a second-level cache of 512 kB.
constexpr Index kCachedDoubles = Index{48} * 1024;
constexpr Index kMostDepth = 256;
// Packing an entry reads main memory.
constexpr Cost kPackCost = 2.0;
// A thread sums into a matrix of its own only if that is small beside the rows that it reads, or
// small outright. Otherwise threads share the matrix, and wait for each other at every block.
constexpr Index kLeastRowsPerColumn = 32;
constexpr Index kSmallSums = Index{512} * 512;

static_assert(kPanelWidth % kTile == 0);

// Entries in one register.
template <class Scalar>
constexpr Index kWidth = kRegisterWidth * Index{sizeof(double)} / Index{sizeof(Scalar)};
using RoughRow = Eigen::Array<float, 2 * kPanelWidth, 1>;

// Adds to kRegisters registers of rows and kTile columns of the sums.
template <class Scalar, Index kRegisters>
[[gnu::flatten, gnu::noinline]] void add_tile(const Scalar* tall, const Scalar* wide, Index depth,
                                              double* sums, Index stride) {
  constexpr Index kHeight = kRegisters * kWidth<Scalar>;
  constexpr Index kRow = 3 * kWidth<Scalar>;
  using Column = Eigen::Array<Scalar, kHeight, 1>;
  std::array<Column, kTile> tile;
#pragma GCC unroll 8
  for (Index j = 0; j < kTile; ++j) tile[j].setZero();
#pragma GCC unroll 2
  for (Index r = 0; r < depth; ++r) {
    const Column row = Eigen::Map<const Column>(tall + (r * kRow));
#pragma GCC unroll 8
    for (Index j = 0; j < kTile; ++j) tile[j] += row * wide[(r * kRow) + j];
  }
#pragma GCC unroll 8
  for (Index j = 0; j < kTile; ++j) {
    Eigen::Array<double, kHeight, 1>::Map(sums + (j * stride)) += tile[j].template cast<double>();
  }
}

// Adds a packed block to these rows of the sums, which start on a panel.
template <class Scalar>
void add_block(const Scalar* panels, Index panel_depth, Index depth, Range rows, Matrix& sums) {
  constexpr std::array kKernels = {add_tile<Scalar, 1>, add_tile<Scalar, 2>, add_tile<Scalar, 3>};
  constexpr Index kRow = 3 * kWidth<Scalar>;
  const auto start_of = [&](Index column) {
    return panels + (column / kRow * panel_depth * kRow) + (column % kRow);
  };
  for (Index j = 0; j < std::min(rows.end, sums.cols()); j += kTile) {
    // Tiles are cut short at the diagonal and at the last row.
    for (Index i = std::max(rows.begin, j - (j % kWidth<Scalar>)); i < rows.end;) {
      const Index end = std::min(round_up(i + 1, kRow), rows.end);
      kKernels[((end - i) / kWidth<Scalar>)-1](start_of(i), start_of(j), depth, &sums(i, j),
                                               sums.rows());
      i = end;
    }
  }
}

// Two panels become one of floats. Entries whose products would be subnormal, and slow, are
// dropped.
void round_rows(Panels panels, Index columns, Range rows, std::vector<RoughRow>& rough) {
  constexpr double kLeastEntry = 1e-18;
  for (Index panel = 0; panel < ceil_div(columns, kPanelWidth); ++panel) {
    for (Index r = rows.begin; r < rows.end; ++r) {
      const double* const source = panels.panel_of(panel * kPanelWidth)[r].data();
      float* const target = &rough[(panel / 2 * panels.depth) + r][panel % 2 * kPanelWidth];
      for (Index c = 0; c < kPanelWidth; ++c) {
        target[c] = static_cast<float>(std::abs(source[c]) < kLeastEntry ? 0.0 : source[c]);
      }
    }
  }
}

Matrix sum_rows(const ProductShape& shape, Range rows, const RowPacker& pack,
                const Context& context) {
  const Index narrowing = shape.is_rough ? 2 : 1;
  const Index panel_width = narrowing * kPanelWidth;
  const Index height =
      round_up(shape.columns, shape.has_many_zeros ? kPanelWidth : narrowing * kRegisterWidth);
  Matrix sums = new_matrix(height, shape.has_many_zeros ? height : round_up(shape.leading, kTile));
  sums.setZero();
  PanelEntries entries(shape.has_many_zeros ? shape.columns : 0);
  const Index depth = ceil_div(rows.size(), ceil_div(rows.size(), kMostDepth));
  PanelBuffer buffer(depth, shape.columns);
  const Panels panels = buffer.view();
  std::vector<RoughRow> rough(shape.is_rough ? panels.depth * ceil_div(height, panel_width) : 0,
                              RoughRow::Zero());

  const Index threads = context.threads_for(shape.cost());
  const Index cached_panels = kCachedDoubles / (kMostDepth * kPanelWidth);
  // Threads need a few groups each to end together.
  const Index shared_panels = threads == 1 ? cached_panels : height / (panel_width * 4 * threads);
  const Index group = std::clamp<Index>(shared_panels, 1, cached_panels) * panel_width;
  const Index groups = ceil_div(height, group);
  for (Index first = rows.begin; first < rows.end; first += depth) {
    const Index count = std::min(depth, rows.end - first);
    context.parallel_for(threads, threads, [&](Index part) {
      const Range piece = piece_of(count, threads, part);
      if (piece.size() == 0) return;
      pack({first + piece.begin, first + piece.end}, panels.from_row(piece.begin));
      if (shape.is_rough) round_rows(panels, shape.columns, piece, rough);
    });
    if (shape.has_many_zeros && entries.add(panels, count, sums, threads, context)) continue;
    // The lowest rows are the longest, so they go first.
    context.parallel_for(groups, threads, [&](Index task) {
      context.poll();
      const Index top = (groups - 1 - task) * group;
      const Range band{top, std::min(top + group, height)};
      if (shape.is_rough) {
        add_block(rough.front().data(), panels.depth, count, band, sums);
      } else {
        add_block(panels.rows->data(), panels.depth, count, band, sums);
      }
    });
  }
  if (shape.has_many_zeros) PanelEntries::fold(sums);
  return sums;
}

}  // namespace

Cost ProductShape::cost() const {
  const double entries = real(leading) * (real(columns) - (real(leading) / 2));
  return real(rows) * ((entries / kLanes) + (kPackCost * real(columns)));
}

Matrix lower_cross_products(const ProductShape& shape, const RowPacker& pack,
                            const Context& context) {
  const Index threads = context.threads_for(shape.cost());
  const bool is_small = shape.columns * shape.leading <= kSmallSums;
  const Index least_rows = is_small ? 2 * kMostDepth : kLeastRowsPerColumn * shape.leading;
  if (shape.rows < threads * least_rows) return sum_rows(shape, {0, shape.rows}, pack, context);

  std::vector<Matrix> sums(threads);
  context.parallel_for(threads, threads, [&](Index part) {
    sums[part] = sum_rows(shape, piece_of(shape.rows, threads, part), pack, context);
  });
  for (Index part = 1; part < threads; ++part) sums.front() += sums[part];
  return std::move(sums.front());
}

}  // namespace riata
