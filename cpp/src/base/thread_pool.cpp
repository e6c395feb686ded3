#include "base/thread_pool.h"

#include <chrono>
#include <exception>
#include <utility>

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif

namespace riata {
namespace {

// Waking a sleeping thread costs about a hundredth of this.
constexpr auto kAwakeTime = std::chrono::milliseconds(3);

thread_local bool inside_task = false;

template <class Condition>
bool holds_soon(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kAwakeTime;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

// Linux often queues a new thread behind its creator for milliseconds while another core is idle.
// Barring it from this core for a moment moves it.
void move_to_another_core([[maybe_unused]] std::thread& thread) {
#ifdef __linux__
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t elsewhere = allowed;
  CPU_CLR(here, &elsewhere);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof elsewhere, &elsewhere) != 0) return;
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
#endif
}

}  // namespace

struct ThreadPool::Loop {
  Loop(const std::function<void(Index)>& task, Index count, Index threads)
      : task(task), count(count), threads(threads) {}

  // A late thread finds no task left, and so never touches `task` after its owner has returned.
  void work() {
    inside_task = true;
    for (Index i = next++; i < count; i = next++) {
      try {
        if (!failed) task(i);
      } catch (...) {
        if (!failed.exchange(true)) error = std::current_exception();
      }
      ++finished;
    }
    inside_task = false;
  }

  const std::function<void(Index)>& task;
  Index count;
  Index threads;
  std::atomic<Index> next = 0;
  std::atomic<Index> finished = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error;
};

bool ThreadPool::is_inside_task() { return inside_task; }

ThreadPool::~ThreadPool() {
  if (workers_.empty()) return;
  {
    const std::scoped_lock lock(mutex_);
    loop_.reset();
    ++generation_;
  }
  posted_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::start_worker() {
  workers_.emplace_back([this, rank = static_cast<Index>(workers_.size()) + 1] { serve(rank); });
  move_to_another_core(workers_.back());
}

void ThreadPool::serve(Index rank) {
  for (Index seen = 0;;) {
    const auto is_posted = [&] { return generation_ != seen; };
    holds_soon(is_posted);
    std::unique_lock lock(mutex_);
    posted_.wait(lock, is_posted);
    seen = generation_;
    const std::shared_ptr<Loop> loop = loop_;
    lock.unlock();
    if (!loop) return;
    if (rank < loop->threads) loop->work();
  }
}

void ThreadPool::run(Index count, Index threads, const std::function<void(Index)>& task,
                     const std::function<void()>& while_waiting) {
  const auto loop = std::make_shared<Loop>(task, count, threads);
  // Workers start before the loop is posted, so that a failure to start one leaves no task running.
  while (static_cast<Index>(workers_.size()) + 1 < threads) start_worker();
  {
    const std::scoped_lock lock(mutex_);
    loop_ = loop;
    ++generation_;
  }
  posted_.notify_all();
  loop->work();
  const auto is_done = [&] { return loop->finished == count; };
  if (!holds_soon(is_done)) {
    while (!is_done()) {
      while_waiting();
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
  if (loop->failed) std::rethrow_exception(std::exchange(loop->error, nullptr));
}

}  // namespace riata
