#pragma once

#include <memory>

#include "base/types.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace riata {

/// A matrix whose entries are not set. A large one asks for huge pages, as NumPy's arrays do: the
/// first touch of each small page can cost more than the arithmetic on it.
inline Matrix new_matrix(Index rows, Index cols) {
  Matrix matrix(rows, cols);
#ifdef __linux__
  constexpr std::size_t kHugePage = std::size_t{1} << 21;
  void* start = matrix.data();
  std::size_t bytes = matrix.size() * sizeof(double);
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes - (bytes % kHugePage), MADV_HUGEPAGE);
  }
#endif
  return matrix;
}

}  // namespace riata
