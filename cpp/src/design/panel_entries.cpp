#include "design/panel_entries.h"

namespace riata {

void PanelEntries::List::read(const PanelRow* panel, Index depth) {
  Index count = 0;
  for (Index c = 0; c < kPanelWidth; ++c) {
    if (size_of(entries) < count + depth) entries.resize(count + depth);
    // Every entry is written and only some are kept, which needs no branch.
    for (Index r = 0; r < depth; ++r) {
      const double value = panel[r][c];
      entries[count] = {value, r};
      count += value != 0 ? 1 : 0;
    }
    starts[c + 1] = count;
  }
}

[[gnu::flatten]] void PanelEntries::List::add_products(const PanelRow* other, double* sums,
                                                       Index stride) const {
  for (Index c = 0; c < kPanelWidth; ++c) {
    const Index end = starts[c + 1];
    Index e = starts[c];
    if (e == end) continue;
    // Two sums halve the wait for each multiply-add.
    PanelRow even = PanelRow::Zero();
    PanelRow odd = PanelRow::Zero();
    for (; e + 1 < end; e += 2) {
      even += entries[e].value * other[entries[e].row];
      odd += entries[e + 1].value * other[entries[e + 1].row];
    }
    if (e < end) even += entries[e].value * other[entries[e].row];
    PanelRow::Map(sums + (c * stride)) += even + odd;
  }
}

bool PanelEntries::add(Panels panels, Index depth, Matrix& sums, Index threads,
                       const Context& context) {
  const Index count = size_of(lists_);
  context.parallel_for(count, threads, [&](Index panel) {
    lists_[panel].read(panels.panel_of(panel * kPanelWidth), depth);
  });
  const auto size = [&](Index panel) { return lists_[panel].starts.back(); };
  Indices order = first_indices(count);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return size(a) > size(b); });
  Index products = 0;
  for (Index rank = 0; rank < count; ++rank) products += (rank + 1) * size(order[rank]);
  // A product by way of a list costs about two of the dense kernel's.
  if (2 * products > count * (count + 1) / 2 * depth * kPanelWidth) return false;

  context.parallel_for(count, threads, [&](Index rank) {
    context.poll();
    const Index top = order[rank] * kPanelWidth;
    for (Index sparser = rank; sparser < count; ++sparser) {
      const Index panel = order[sparser];
      lists_[panel].add_products(panels.panel_of(top), &sums(top, panel * kPanelWidth),
                                 sums.rows());
    }
  });
  return true;
}

void PanelEntries::fold(Matrix& sums) {
  for (Index j = 0; j < sums.cols(); j += kPanelWidth) {
    for (Index i = j + kPanelWidth; i < sums.rows(); i += kPanelWidth) {
      sums.block<kPanelWidth, kPanelWidth>(i, j) +=
          sums.block<kPanelWidth, kPanelWidth>(j, i).transpose();
    }
  }
}

}  // namespace riata
