#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace cleave::incidents {

/// Reuses objects and their buffers, since touching fresh memory costs more than the work in it.
template <typename T>
class Pool {
 public:
  /// The object is not cleared between uses. A handle must not outlive the pool.
  using Handle = std::shared_ptr<T>;

  /// Any thread may call this.
  Handle take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(all_.emplace_back(std::make_unique<T>()).get());
    T* object = idle_.back();
    idle_.pop_back();
    return Handle(object, [this](T* returned) {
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
