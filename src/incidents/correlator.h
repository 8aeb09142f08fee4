#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "incidents/number_rows.h"
#include "incidents/rules.h"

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

/// How many of the events around an error its incident lists.
struct EventLimits {
  static constexpr std::uint64_t kDefaultEvents = 1000;
  /// An error with this many before it in its window is part of a storm, and lists few events.
  static constexpr std::uint32_t kStormErrors = 100;
  static constexpr std::uint64_t kStormEvents = 5;
  static constexpr std::uint64_t kMostBytes = 32 << 20;
  static constexpr std::size_t kMostPrecursors = 3;

  std::int64_t window = 10'000'000;          ///< Microseconds, either side.
  std::optional<std::uint64_t> most_events;  ///< Overrides `kDefaultEvents` and `kStormEvents`.
};

/// An incident without its text.
struct IncidentRefs {
  EventRef error;
  const Rule* cause = nullptr;
  std::vector<EventRef> precursors;
  std::vector<EventRef> events;
  std::uint64_t events_omitted = 0;
};

/// Finds each error's events and cause. It reads the entries in order of time, and keeps only those
/// that can still be in an error's window. An incident costs a few binary searches.
class Correlator {
 public:
  /// `sorted` gives the entries in order of time and offset.
  Correlator(NumberRows& sorted, const Store& store, const Rules& rules, const EventLimits& limits);

  /// The next error's incident, or nothing at the end.
  std::optional<IncidentRefs> next();

 private:
  bool take_entry();
  void note_event(std::uint64_t key, const Entry& entry);
  void note_precursor(const Entry& entry);
  void forget_for(std::int64_t time);
  void list_events(const Entry& error, IncidentRefs& incident) const;
  void find_cause(const Entry& error, IncidentRefs& incident);

  NumberRows& sorted_;
  const Store& store_;
  EventReader reader_;
  const Rules& rules_;
  const EventLimits limits_;
  std::int64_t longest_within_ = 0;
  std::int64_t now_ = kNoTime;
  std::deque<Entry> waiting_;  ///< Errors whose window has not passed yet.
  /// Tag: twice the queue's earlier errors, plus 1 for an error.
  EventWindow events_;
  EventWindow precursors_;  ///< A queue for each key and rule. Tag: the file's number.
};

}  // namespace cleave::incidents
