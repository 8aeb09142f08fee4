#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "incidents/event_window.h"
#include "incidents/number_rows.h"
#include "incidents/rules.h"

namespace cleave::incidents {

/// How much of an error's surroundings its incident lists.
struct Reach {
  static constexpr std::uint64_t kUsualEvents = 1000;
  /// An error that follows so many others in its window is part of a storm, and lists few events.
  static constexpr std::uint32_t kStormErrors = 100;
  static constexpr std::uint64_t kStormEvents = 5;
  static constexpr std::uint64_t kMostBytes = 32 << 20;
  static constexpr std::size_t kMostPrecursors = 3;

  std::int64_t window = 10'000'000;          ///< Microseconds, either side.
  std::optional<std::uint64_t> most_events;  ///< In place of the usual and the storm's number.
};

/// An incident without its text.
struct Outline {
  Mention error;
  const Rule* cause = nullptr;
  std::vector<Mention> precursors;
  std::vector<Mention> events;
  std::uint64_t events_omitted = 0;
};

/// Goes through the entries in order of time, and remembers only those that an error can still
/// reach. An incident costs a few binary searches and the events that it lists.
class Sweep {
 public:
  /// `sorted` gives entries by time and place.
  Sweep(NumberRows& sorted, const Store& store, const Rules& rules, const Reach& reach);

  /// The next error's.
  std::optional<Outline> next();

 private:
  bool take_entry();
  void note_event(std::uint64_t key, const Entry& entry);
  void note_precursor(const Entry& entry);
  void forget_for(std::int64_t time);
  void list_events(const Entry& error, Outline& outline) const;
  void find_cause(const Entry& error, Outline& outline);

  NumberRows& sorted_;
  const Store& store_;
  EventReader reader_;
  const Rules& rules_;
  const Reach reach_;
  std::int64_t longest_within_ = 0;
  std::int64_t now_ = kNoTime;
  std::deque<Entry> waiting_;  ///< Errors whose window has not passed yet.
  Lanes events_;               ///< A tag is twice the lane's earlier errors, plus one for an error.
  Lanes precursors_;           ///< A lane for each key and rule. A tag is the file's number.
};

}  // namespace cleave::incidents
