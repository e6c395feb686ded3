// Times the C++ scorer and a bare dot product on rows of 20. Prints a line for each sample, with
// the seconds per row of both. Fails if scoring allocates, or if the two disagree.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <numeric>
#include <vector>

#include "riata/score.h"

namespace {

// A sample is a pass over these rows, since one row takes less time than reading the clock.
constexpr int kRows = 128;
constexpr int kSamples = 20000;

long allocations = 0;
// Volatile, so that neither side is compiled for one width or optimized away.
volatile int features = 20;
volatile double sink = 0.0;

template <class Score>
double seconds_per_row(const std::vector<double>& rows, riata::Index width, const Score& score) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kRows; ++i) sink = score(rows.data() + (i * width));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kRows;
}

bool run() {
  const riata::Index width = features;
  riata::score::Output output;
  output.intercept = 0.5;
  for (riata::Index j = 0; j < width; ++j) {
    output.features.push_back(j);
    output.values.push_back(std::cos(j));
  }
  riata::score::Parts parts;
  parts.features = width;
  parts.outputs = {output};
  const riata::score::Model model(parts);
  std::vector<double> rows(kRows * width);
  std::iota(rows.begin(), rows.end(), 0.0);

  const auto scorer = [&](const double* row) { return model.predict(row); };
  const auto dot = [&](const double* row) {
    return std::inner_product(row, row + width, output.values.data(), output.intercept);
  };
  std::vector<double> ours(kSamples);
  std::vector<double> bare(kSamples);
  const long before = allocations;
  for (int sample = 0; sample < kSamples; ++sample) {
    ours[sample] = seconds_per_row(rows, width, scorer);
    bare[sample] = seconds_per_row(rows, width, dot);
  }
  const bool allocated = allocations != before;
  for (int i = 0; i < kSamples; ++i) std::printf("%g %g\n", ours[i], bare[i]);
  return !allocated && std::abs(scorer(rows.data()) - dot(rows.data())) < 1e-9;
}

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

int main() {
  try {
    if (run()) return 0;
    std::fputs("the scorer allocated, or gave another value\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 1;
}
