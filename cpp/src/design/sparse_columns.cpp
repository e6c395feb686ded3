#include "design/sparse_columns.h"

#include <type_traits>
#include <utility>

#include "base/checks.h"

namespace riata {
namespace {

// Sorts entries into lines, keeping their order within each. `for_each(visit)` calls
// visit(line, index, value) for every entry, in the same order both times.
template <class ForEach>
CompressedLines sort_into_lines(Index line_count, const ForEach& for_each) {
  CompressedLines lines;
  lines.starts.assign(line_count + 1, 0);
  for_each([&](Index line, Index /*index*/, double /*value*/) { ++lines.starts[line + 1]; });
  std::partial_sum(lines.starts.begin(), lines.starts.end(), lines.starts.begin());
  lines.indices.resize(lines.starts.back());
  lines.values.resize(lines.starts.back());
  Indices next = lines.starts;
  for_each([&](Index line, Index index, double value) {
    const Index at = next[line]++;
    lines.indices[at] = static_cast<std::int32_t>(index);
    lines.values[at] = value;
  });
  return lines;
}

template <class LineAt>
CompressedLines transposed(Index line_count, Index line_length, const LineAt& line_at) {
  return sort_into_lines(line_length, [&](const auto& visit) {
    for (Index i = 0; i < line_count; ++i) {
      const SparseLine line = line_at(i);
      for (Index e = 0; e < line.size; ++e) visit(line.indices[e], i, line.values[e]);
    }
  });
}

CompressedLines without_duplicates(const CompressedLines& sorted) {
  CompressedLines merged;
  for (Index i = 0; i < sorted.size(); ++i) {
    const SparseLine line = sorted[i];
    for (Index e = 0; e < line.size; ++e) {
      if (e > 0 && line.indices[e] == line.indices[e - 1]) {
        merged.values.back() += line.values[e];
      } else {
        merged.add(line.indices[e], line.values[e]);
      }
    }
    merged.end_line();
  }
  return merged;
}

// Returns whether the indices of every line ascend strictly.
template <class View>
bool check_structure(const View& view, Index line_count, Index line_length, const char* name) {
  constexpr Index kLongest = std::numeric_limits<std::int32_t>::max();
  require(view.rows <= kLongest && view.cols <= kLongest, "sparse ", name, " may have at most ",
          kLongest, " rows and columns");
  bool ascending = true;
  for (Index i = 0; i < line_count; ++i) {
    const Index begin = view.starts[i];
    const Index end = view.starts[i + 1];
    require(0 <= begin && begin <= end && end <= view.entries, "sparse ", name,
            " has an invalid index pointer at position ", i);
    Index previous = -1;
    for (Index e = begin; e < end; ++e) {
      const Index index = view.indices[e];
      require(0 <= index && index < line_length, "sparse ", name, " has the index ", index,
              ", which is out of range");
      ascending = ascending && previous < index;
      previous = index;
    }
  }
  return ascending;
}

}  // namespace

template <class Scalar, class StorageIndex>
SparseColumns::SparseColumns(const SparseView<Scalar, StorageIndex>& view, const char* name)
    : rows_(view.rows) {
  const bool by_column = view.compression == Compression::kByColumn;
  const Index line_count = by_column ? view.cols : view.rows;
  const Index line_length = by_column ? view.rows : view.cols;
  const bool ascending = check_structure(view, line_count, line_length, name);
  columns_.resize(view.cols);

  if constexpr (std::is_same_v<decltype(view), const SparseView<double, std::int32_t>&>) {
    if (by_column && ascending) {
      for (Index j = 0; j < view.cols; ++j) {
        const Index start = view.starts[j];
        columns_[j] = {view.indices + start, view.values + start, view.starts[j + 1] - start};
      }
      return;
    }
  }
  // A transposed matrix has sorted lines. Sorted columns need only their types converted.
  const bool transpose = !by_column || !ascending;
  CompressedLines lines =
      sort_into_lines(transpose ? line_length : line_count, [&](const auto& visit) {
        for (Index i = 0; i < line_count; ++i) {
          for (Index e = view.starts[i]; e < view.starts[i + 1]; ++e) {
            const Index index = view.indices[e];
            visit(transpose ? index : i, transpose ? i : index, view.values[e]);
          }
        }
      });
  if (by_column && transpose) {
    lines = transposed(view.rows, view.cols, [&](Index row) { return lines[row]; });
  }
  owned_.push_back(ascending ? std::move(lines) : without_duplicates(lines));
  for (Index j = 0; j < view.cols; ++j) columns_[j] = owned_.back()[j];
}

Index SparseColumns::entries_in(const Indices& columns) const {
  Index entries = 0;
  for (const Index column : columns) entries += columns_[column].size;
  return entries;
}

CompressedLines SparseColumns::rows_of(const Indices& columns) const {
  return transposed(size_of(columns), rows_, [&](Index c) { return columns_[columns[c]]; });
}

void SparseColumns::replace(Index column, CompressedLines line) {
  owned_.push_back(std::move(line));
  columns_[column] = owned_.back()[0];
}

template SparseColumns::SparseColumns(const SparseView<double, std::int32_t>&, const char*);
template SparseColumns::SparseColumns(const SparseView<double, std::int64_t>&, const char*);
template SparseColumns::SparseColumns(const SparseView<float, std::int32_t>&, const char*);
template SparseColumns::SparseColumns(const SparseView<float, std::int64_t>&, const char*);

}  // namespace riata
