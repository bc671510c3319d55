#include "agent/system/thread_pool.h"

#include <pthread.h>

#include <algorithm>

namespace sealant::agent {

ThreadPool::ThreadPool(Loop& loop, const std::string& name, unsigned threads, Reserve reserve,
                       unsigned most_for_bulk)
    : loop_(loop) {
  using enum ipc::Priority;
  std::vector<ipc::Priority> classes(std::min(threads, most_for_bulk), bulk);
  classes.resize(threads, window_post);
  if (reserve == Reserve::for_posts) classes.insert(classes.end(), {window_post, winning_post});
  threads_.reserve(classes.size());
  try {
    for (const ipc::Priority least : classes) {
      threads_.push_back(start_thread(name, [this, least] { serve(least); }));
    }
  } catch (...) {
    stop();
    throw;
  }
}

void ThreadPool::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(ipc::Priority priority, Action work, Completion done) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.emplace(priority, std::pair(std::move(work), std::move(done)));
  }
  changed_.notify_all();
}

void ThreadPool::serve(ipc::Priority least) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock,
                  [&] { return stopping_ || (!queue_.empty() && queue_.begin()->first >= least); });
    if (stopping_) return;
    auto [work, done] = std::move(queue_.extract(queue_.begin()).mapped());
    lock.unlock();
    MaybeError outcome = attempt(work);
    work = nullptr;  // What it captured is freed here, before the loop hears of it.
    loop_.post([done = std::move(done), outcome = std::move(outcome)] { done(outcome); });
  }
}

std::thread start_thread(const std::string& name, Action body) {
  std::thread thread;
  const MaybeError failure = attempt([&] {
    thread = std::thread([name = name.substr(0, 15), body = std::move(body)] {
      pthread_setname_np(pthread_self(), name.c_str());
      body();
    });
  });
  if (failure) throw Error(*failure);
  return thread;
}

}  // namespace sealant::agent
