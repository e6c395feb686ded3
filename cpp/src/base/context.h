// Threads and interruption for one call into the library.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "base/thread_pool.h"
#include "base/types.h"
#include "riata/problem.h"

namespace riata {

/// Estimated work. One unit is a multiply-add of eight lanes from cache, about a quarter of a
/// nanosecond. Methods are chosen by counted cost and never by the clock, so that runs repeat.
using Cost = double;

/// The half-open range [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
};

/// One of `parts` nearly equal pieces of [0, count), each starting on a multiple of `step`.
Range piece_of(Index count, Index parts, Index part, Index step = 1);

class Context {
 public:
  explicit Context(const Execution& execution);

  /// How many threads this much work repays. One inside a parallel loop.
  [[nodiscard]] Index threads_for(Cost cost) const;

  /// Runs task(0), ..., task(count - 1) and returns when all have ended.
  void parallel_for(Index count, Index threads, const std::function<void(Index)>& task) const;

  /// Splits [0, count) into ranges, and runs them on as many threads as the cost repays.
  void parallel_ranges(Index count, Cost cost, const std::function<void(Range)>& task) const;

  /// Throws Interrupted if the caller has asked to stop. Cheap, and safe on any thread.
  void poll() const;

 private:
  using Clock = std::chrono::steady_clock;

  void ask_caller() const;

  Index threads_;
  std::function<bool()> should_stop_;
  std::thread::id owner_ = std::this_thread::get_id();
  mutable Clock::time_point last_asked_ = Clock::now();
  mutable std::atomic<bool> stopped_ = false;
  mutable ThreadPool pool_;
};

}  // namespace riata
