// Sparse storage in the one form that the rest of the library reads.
#pragma once

#include <cstdint>
#include <list>

#include "base/types.h"

namespace riata {

/// The entries of one sparse column or row.
struct SparseLine {
  const std::int32_t* indices = nullptr;
  const double* values = nullptr;
  Index size = 0;
};

/// Sparse lines that own their entries.
struct CompressedLines {
  Indices starts = {0};
  std::vector<std::int32_t> indices;
  std::vector<double> values;

  [[nodiscard]] Index size() const { return size_of(starts) - 1; }
  SparseLine operator[](Index line) const {
    const Index start = starts[line];
    return {indices.data() + start, values.data() + start, starts[line + 1] - start};
  }
  void add(Index index, double value) {
    indices.push_back(static_cast<std::int32_t>(index));
    values.push_back(value);
  }
  void end_line() { starts.push_back(size_of(indices)); }
};

/// Columns with ascending row indices and no duplicates. A CSC matrix of doubles and 32-bit indices
/// that is in this form already is read in place; any other is converted.
class SparseColumns {
 public:
  /// Throws, under this name, if the view is malformed.
  template <class Scalar, class StorageIndex>
  SparseColumns(const SparseView<Scalar, StorageIndex>& view, const char* name);

  SparseColumns(SparseColumns&&) = default;
  SparseColumns(const SparseColumns&) = delete;  // A copy would point into the original.

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return size_of(columns_); }
  const SparseLine& operator[](Index column) const { return columns_[column]; }

  [[nodiscard]] Index entries_in(const Indices& columns) const;

  /// The rows of X[:, columns]. Their indices are positions in `columns`, ascending.
  [[nodiscard]] CompressedLines rows_of(const Indices& columns) const;

  /// Puts a single line in the place of a column. The caller's matrix is left as it is.
  void replace(Index column, CompressedLines line);

 private:
  Index rows_;
  std::vector<SparseLine> columns_;
  std::list<CompressedLines> owned_;
};

}  // namespace riata
