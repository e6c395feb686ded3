#include "base/context.h"

#include <algorithm>
#include <future>

#include "base/checks.h"

namespace riata {
namespace {

// About twice what it costs to start and join a thread.
constexpr Cost kLeastCostPerThread = 6e5;
constexpr auto kAskInterval = std::chrono::milliseconds(50);
// Ranges start on a cache line of doubles, so that threads write to different lines.
constexpr Index kRangeStep = 8;

thread_local bool in_parallel_loop = false;

struct ParallelScope {
  ParallelScope() { in_parallel_loop = true; }
  ParallelScope(const ParallelScope&) = delete;
  ParallelScope& operator=(const ParallelScope&) = delete;
  ~ParallelScope() { in_parallel_loop = false; }
};

}  // namespace

Range piece_of(Index count, Index parts, Index part, Index step) {
  const Index steps = ceil_div(count, step);
  return {std::min(count, steps * part / parts * step),
          std::min(count, steps * (part + 1) / parts * step)};
}

Context::Context(const Execution& execution)
    : threads_(execution.threads), should_stop_(execution.should_stop) {
  require(threads_ >= 0, "threads must not be negative");
  if (threads_ == 0) threads_ = std::max<Index>(1, std::thread::hardware_concurrency());
}

Index Context::threads_for(Cost cost) const {
  if (in_parallel_loop) return 1;
  return static_cast<Index>(std::clamp(cost / kLeastCostPerThread, 1.0, real(threads_)));
}

void Context::parallel_for(Index count, Index threads,
                           const std::function<void(Index)>& task) const {
  threads = std::min(threads, count);
  if (threads <= 1) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  std::atomic<Index> next = 0;
  const auto work = [&] {
    const ParallelScope scope;
    try {
      for (Index i = next++; i < count; i = next++) task(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  // A future from std::async joins its thread when destroyed, also during unwinding.
  std::vector<std::future<void>> workers;
  for (Index t = 1; t < threads; ++t) workers.push_back(std::async(std::launch::async, work));
  work();
  for (auto& worker : workers) {
    while (worker.wait_for(kAskInterval) != std::future_status::ready) ask_caller();
    worker.get();
  }
}

void Context::parallel_ranges(Index count, Cost cost,
                              const std::function<void(Range)>& task) const {
  const Index parts = threads_for(cost);
  parallel_for(parts, parts, [&](Index part) { task(piece_of(count, parts, part, kRangeStep)); });
}

void Context::ask_caller() const {
  if (!should_stop_ || stopped_ || std::this_thread::get_id() != owner_) return;
  const auto now = Clock::now();
  if (now - last_asked_ < kAskInterval) return;
  last_asked_ = now;
  stopped_ = should_stop_();
}

void Context::poll() const {
  ask_caller();
  if (stopped_) throw Interrupted();
}

}  // namespace riata
