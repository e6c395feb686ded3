#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "riata/views.h"

namespace riata {

/// Threads that live for one call into the library, so that none is left to break a later fork.
/// They start on first use, and stay awake between loops that follow each other closely.
class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] bool has_started() const { return !workers_.empty(); }

  /// Whether this thread is running a task.
  static bool is_inside_task();

  /// Runs task(0), ..., task(count - 1) on this thread and `threads` - 1 others, and rethrows the
  /// first exception. `while_waiting` is called on this thread once it has run out of tasks.
  void run(Index count, Index threads, const std::function<void(Index)>& task,
           const std::function<void()>& while_waiting);

 private:
  struct Loop;

  void start_worker();
  void serve(Index rank);

  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::shared_ptr<Loop> loop_;  ///< Null tells the workers to end.
  std::atomic<Index> generation_ = 0;
};

}  // namespace riata
