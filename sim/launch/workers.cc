#include "sim/launch/workers.h"

#include <sched.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

namespace aicsim::sim {

class Workers::Thread {
 public:
  explicit Thread(int index) : thread_([this, index] { Serve(index); }) {}
  ~Thread() {
    Hand(nullptr);
    thread_.join();
  }

  // A null job ends the thread.
  void Hand(const Job* job) {
    const std::lock_guard lock(mutex_);
    job_ = job;
    busy_ = true;
    changed_.notify_one();
  }

  void Wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !busy_; });
  }

 private:
  void Serve(int index) {
    for (std::unique_lock lock(mutex_);; changed_.notify_one()) {
      changed_.wait(lock, [this] { return busy_; });
      if (job_ == nullptr) return;
      (*job_)(index);
      busy_ = false;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const Job* job_ = nullptr;
  bool busy_ = false;
  std::thread thread_;
};

Workers::Workers() : process_(getpid()) {}
Workers::~Workers() { ForgetThreadsOfParent(); }

void Workers::ForgetThreadsOfParent() {
  if (std::exchange(process_, getpid()) == getpid()) return;
  for (std::unique_ptr<Thread>& thread : threads_) std::ignore = thread.release();  // It could never be joined.
  threads_.clear();
}

int Workers::HostThreads() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

Workers::Thread& Workers::At(int worker) {
  while (std::ssize(threads_) < worker) threads_.push_back(std::make_unique<Thread>(threads_.size() + 1));
  return *threads_[worker - 1];
}

void Workers::RunOn(int worker, const Job& job) {
  if (worker == 0) return job(0);
  At(worker).Hand(&job);
  At(worker).Wait();
}

void Workers::RunOnFirst(int count, const Job& job) {
  for (int worker = 1; worker < count; ++worker) At(worker).Hand(&job);
  job(0);
  for (int worker = 1; worker < count; ++worker) At(worker).Wait();
}

}  // namespace aicsim::sim
