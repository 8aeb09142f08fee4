#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace cleave::incidents {

/// Lends objects out again, since fresh memory costs more than the work that is done in it.
template <typename T>
class Pool {
 public:
  /// It comes as its last borrower left it, and must not outlive the pool.
  using Loan = std::shared_ptr<T>;

  /// Any thread may call this.
  Loan take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(all_.emplace_back(std::make_unique<T>()).get());
    T* object = idle_.back();
    idle_.pop_back();
    return Loan(object, [this](T* returned) {
      const std::scoped_lock again(mutex_);
      idle_.push_back(returned);
    });
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> all_;
  std::vector<T*> idle_;
};

}  // namespace cleave::incidents
