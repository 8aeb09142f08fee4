// Plain structs on their way through the shuffle. A block is a run of them, and a last byte that
// says what they are.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "contract/cluster/cluster.h"
#include "table/edit/keys.h"

namespace cleave {

/// Gathers entries into a block for each task of the next stage. Any thread may add.
template <typename Entry>
class Outbox {
 public:
  Outbox(Shuffle& shuffle, std::size_t tasks, auto tag)
      : shuffle_(shuffle), tag_(static_cast<char>(tag)), blocks_(tasks) {}

  void add(std::size_t task, const Entry& entry) {
    const std::scoped_lock lock(mutex_);
    append(task, entry);
  }

  /// Sends equal keys to the same task. Keys that contain a null equal no other, and are left out.
  void add_by_key(std::span<const Entry> entries) {
    constexpr unsigned kSpillBits = 32;  // A `KeyIndex` spills by the bits below these.
    const std::scoped_lock lock(mutex_);
    for (const Entry& entry : entries) {
      if (!entry.key.is_null())
        append((entry.key.high >> kSpillBits) * blocks_.size() >> kSpillBits, entry);
    }
  }

  /// Call it last, when no thread adds any more.
  void flush() {
    for (std::size_t task = 0; task < blocks_.size(); ++task) send(task);
    held_ = 0;
  }

 private:
  static constexpr std::size_t kMostBlockBytes = 1 << 20;
  static constexpr std::size_t kMostHeldBytes = 64 << 20;

  void append(std::size_t task, const Entry& entry) {
    blocks_[task].append(reinterpret_cast<const char*>(&entry), sizeof entry);
    held_ += sizeof entry;
    if (blocks_[task].size() >= kMostBlockBytes) send(task);
    if (held_ >= kMostHeldBytes) flush();
  }

  void send(std::size_t task) {
    std::string block = std::exchange(blocks_[task], {});
    held_ -= block.size();
    if (!block.empty()) shuffle_.send(task, block += tag_);
  }

  Shuffle& shuffle_;
  const char tag_;
  std::mutex mutex_;
  std::vector<std::string> blocks_;
  std::size_t held_ = 0;
};

/// The whole entries at the start of `bytes`.
template <typename Entry>
std::vector<Entry> entries_in(std::string_view bytes) {
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  bytes.copy(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(Entry));
  return entries;
}

/// Calls `take` with the entries of each block that an `Outbox` with this `tag` has sent.
template <typename Entry>
void receive_entries(Shuffle& shuffle, auto tag, const auto& take) {
  shuffle.receive([&](std::string_view block) {
    if (block.back() == static_cast<char>(tag)) take(entries_in<Entry>(block));
  });
}

}  // namespace cleave
