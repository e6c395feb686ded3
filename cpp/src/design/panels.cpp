#include "design/panels.h"

#include <algorithm>
#include <array>

namespace riata {
namespace {

// The sums of a tile fill 24 of AVX-512's 32 registers, and 12 of AVX2's 16.
constexpr Index kTile = std::max<Index>(kRegisterWidth, 3);
// The columns that meet each tile's narrow side in turn stay in a second-level cache of 512 kB.
constexpr Index kCachedDoubles = Index{48} * 1024;
constexpr Index kMostDepth = 256;
// Packing an entry reads main memory.
constexpr Cost kPackCost = 2.0;
// A thread sums into a matrix of its own only if that is small beside the rows that it reads.
constexpr Index kLeastRowsPerColumn = 32;

static_assert(kPanelWidth % kTile == 0);

[[gnu::flatten, gnu::noinline]] void add_tile(const PanelRow* wide, const PanelRow* narrow,
                                              Index first, Index depth, double* sums,
                                              Index stride) {
  std::array<PanelRow, kTile> tile;
#pragma GCC unroll 8
  for (Index j = 0; j < kTile; ++j) tile[j].setZero();
  for (Index r = 0; r < depth; ++r) {
    const PanelRow row = wide[r];
#pragma GCC unroll 8
    for (Index j = 0; j < kTile; ++j) tile[j] += row * narrow[r][first + j];
  }
#pragma GCC unroll 8
  for (Index j = 0; j < kTile; ++j) Eigen::Map<PanelRow>(sums + (j * stride)) += tile[j];
}

// Adds one packed block to every `shares`-th panel of rows of the sums, starting from `share`.
void add_block(const Panels& panels, Index depth, Index share, Index shares, Matrix& sums,
               const Context& context) {
  const Index step = shares * kPanelWidth;
  const Index group = std::max<Index>(1, kCachedDoubles / (kMostDepth * kPanelWidth)) * step;
  for (Index top = share * kPanelWidth; top < sums.rows(); top += group) {
    context.poll();
    const Index bottom = std::min(top + group, sums.rows());
    for (Index j = 0; j < std::min(bottom, sums.cols()); j += kTile) {
      for (Index i = top; i < bottom; i += step) {
        if (i + kPanelWidth <= j) continue;
        add_tile(panels.panel_of(i), panels.panel_of(j), j % kPanelWidth, depth, &sums(i, j),
                 sums.rows());
      }
    }
  }
}

}  // namespace

Cost ProductShape::cost() const {
  const double entries = real(leading) * (real(columns) - (real(leading) / 2));
  return real(rows) * ((entries / kLanes) + (kPackCost * real(columns)));
}

Matrix lower_cross_products(const ProductShape& shape, const RowPacker& pack,
                            const Context& context) {
  const Index threads = context.threads_for(shape.cost());
  const Index row_groups =
      std::clamp<Index>(shape.rows / (kLeastRowsPerColumn * shape.leading), 1, threads);
  const Index shares = threads / row_groups;
  const Index depth = ceil_div(shape.rows, ceil_div(shape.rows, kMostDepth));

  std::vector<Matrix> sums(row_groups);
  for (Matrix& sum : sums) {
    sum.setZero(round_up(shape.columns, kPanelWidth), round_up(shape.leading, kTile));
  }
  context.parallel_for(row_groups * shares, threads, [&](Index task) {
    const Range rows = piece_of(shape.rows, row_groups, task / shares);
    Panels panels(depth, shape.columns);
    for (Index first = rows.begin; first < rows.end; first += depth) {
      const Range block{first, std::min(first + depth, rows.end)};
      pack(block, panels);
      add_block(panels, block.size(), task % shares, shares, sums[task / shares], context);
    }
  });
  for (Index group = 1; group < row_groups; ++group) sums.front() += sums[group];
  return std::move(sums.front());
}

}  // namespace riata
