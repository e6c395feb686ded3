#include "base/context.h"

#include <algorithm>

#include "base/checks.h"

namespace riata {
namespace {

// A thread's share must be several times what it costs to start the thread, or to hand it a task.
constexpr Cost kLeastCostToStart = 6e5;
constexpr Cost kLeastCostToShare = 3e4;
// More ranges than threads, so that a thread that is held up does not hold up the rest.
constexpr Index kRangesPerThread = 4;
constexpr auto kAskInterval = std::chrono::milliseconds(50);
// Ranges start on a cache line of doubles, so that threads write to different lines.
constexpr Index kRangeStep = 8;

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
  if (ThreadPool::is_inside_task()) return 1;
  const Cost least = pool_.has_started() ? kLeastCostToShare : kLeastCostToStart;
  return static_cast<Index>(std::clamp(cost / least, 1.0, real(threads_)));
}

void Context::parallel_for(Index count, Index threads,
                           const std::function<void(Index)>& task) const {
  threads = std::min(threads, count);
  if (threads <= 1) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  pool_.run(count, threads, task, [this] { ask_caller(); });
}

void Context::parallel_ranges(Index count, Cost cost,
                              const std::function<void(Range)>& task) const {
  const Index threads = threads_for(cost);
  const Index parts =
      threads > 1 && cost > kLeastCostToStart ? kRangesPerThread * threads : threads;
  parallel_for(parts, threads, [&](Index part) { task(piece_of(count, parts, part, kRangeStep)); });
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
