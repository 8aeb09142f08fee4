#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace cleave {

/// Keeps a sink's working buffers between parts, since fresh memory costs page faults.
template <typename T>
class Recycler {
 public:
  struct Return {
    Recycler* to;
    void operator()(T* item) const {
      const std::scoped_lock lock(to->mutex_);
      to->idle_.emplace_back(item);
    }
  };

  /// Holds an item as its last user left it. Must not outlive the recycler.
  using Loan = std::unique_ptr<T, Return>;

  Loan borrow() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<T>());
    Loan loan(idle_.back().release(), Return{this});
    idle_.pop_back();
    return loan;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace cleave
