#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace cleave::incidents {

/// Refers to an event in the store.
struct EventRef {
  std::int64_t time = 0;
  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t tag = 0;  ///< `Correlator` says what this means.

  [[nodiscard]] std::pair<std::int64_t, std::uint64_t> order() const { return {time, offset}; }
};

/// A sliding window of events, with a queue for each key. Events are added in order of time.
class EventWindow {
 public:
  void add(std::uint64_t key, const EventRef& ref) {
    queues_[key].refs.push_back(ref);
    keys_.push_back(key);
  }

  /// The queue of `key`, which lasts until the next change.
  [[nodiscard]] std::span<const EventRef> of(std::uint64_t key) const {
    const auto queue = queues_.find(key);
    if (queue == queues_.end()) return {};
    return std::span(queue->second.refs).subspan(queue->second.forgotten);
  }

  void forget_before(std::int64_t time) {
    for (; !keys_.empty(); keys_.pop_front()) {
      const auto queue = queues_.find(keys_.front());
      auto& [refs, forgotten] = queue->second;
      if (refs[forgotten].time >= time) return;
      if (++forgotten == refs.size()) {
        queues_.erase(queue);
      } else if (forgotten > refs.size() / 2) {
        refs.erase(refs.begin(), refs.begin() + std::exchange(forgotten, 0));
      }
    }
  }

 private:
  struct Queue {
    std::vector<EventRef> refs;
    std::uint32_t forgotten = 0;
  };

  std::unordered_map<std::uint64_t, Queue> queues_;
  std::deque<std::uint64_t> keys_;
};

}  // namespace cleave::incidents
