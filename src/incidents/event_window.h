#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace cleave::incidents {

/// An event that is still in the store.
struct Mention {
  std::int64_t time = 0;
  std::uint64_t place = 0;
  std::uint32_t size = 0;
  std::uint32_t tag = 0;  ///< Its holder says what this means.

  [[nodiscard]] std::pair<std::int64_t, std::uint64_t> order() const { return {time, place}; }
};

/// The recent mentions under each key. They are added in order, and forgotten in order.
class Lanes {
 public:
  void add(std::uint64_t key, const Mention& mention) {
    lanes_[key].mentions.push_back(mention);
    keys_.push_back(key);
  }

  /// It lasts until the next change.
  [[nodiscard]] std::span<const Mention> of(std::uint64_t key) const {
    const auto lane = lanes_.find(key);
    if (lane == lanes_.end()) return {};
    return std::span(lane->second.mentions).subspan(lane->second.forgotten);
  }

  void forget_before(std::int64_t time) {
    for (; !keys_.empty(); keys_.pop_front()) {
      const auto lane = lanes_.find(keys_.front());
      auto& [mentions, forgotten] = lane->second;
      if (mentions[forgotten].time >= time) return;
      if (++forgotten == mentions.size()) {
        lanes_.erase(lane);
      } else if (forgotten > mentions.size() / 2) {
        mentions.erase(mentions.begin(), mentions.begin() + std::exchange(forgotten, 0));
      }
    }
  }

 private:
  struct Lane {
    std::vector<Mention> mentions;
    std::uint32_t forgotten = 0;
  };

  std::unordered_map<std::uint64_t, Lane> lanes_;
  std::deque<std::uint64_t> keys_;
};

}  // namespace cleave::incidents
