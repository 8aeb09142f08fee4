#include "incidents/correlator.h"

#include <algorithm>
#include <bit>

namespace cleave::incidents {
namespace {

std::uint64_t rule_lane(std::uint64_t key, int rule) { return key + 2 * std::uint64_t(rule); }

std::size_t count_before(std::span<const Mention> lane, const Mention& mention) {
  return std::ranges::lower_bound(lane, mention.order(), {}, &Mention::order) - lane.begin();
}

std::size_t count_until(std::span<const Mention> lane, std::int64_t time) {
  return std::ranges::upper_bound(lane, time, {}, &Mention::time) - lane.begin();
}

/// Adds the last few of `lane` that came at most `within` before `error`, whose tag is its file.
void add_precursors(std::span<const Mention> lane, const Mention& error, std::int64_t within,
                    std::vector<Mention>& found) {
  const std::size_t before = count_before(lane, error);
  for (std::size_t at = before - std::min(before, Reach::kMostPrecursors); at < before; ++at) {
    if (lane[at].time >= error.time - within) found.push_back(lane[at]);
  }
  // Within one instant only a file's own lines have an order, so another file's count as earlier.
  const std::size_t until = count_until(lane, error.time);
  if (until > before && lane[until - 1].tag != error.tag) found.push_back(lane[until - 1]);
}

}  // namespace

Sweep::Sweep(NumberRows& sorted, const Store& store, const Rules& rules, const Reach& reach)
    : sorted_(sorted), store_(store), reader_(store), rules_(rules), reach_(reach) {
  for (const Rule& rule : rules.list) longest_within_ = std::max(longest_within_, rule.within);
}

std::optional<Outline> Sweep::next() {
  const auto must_wait = [&] {
    if (waiting_.empty()) return true;
    return waiting_.front().time != kNoTime && now_ <= waiting_.front().time + reach_.window;
  };
  while (must_wait() && take_entry()) {
  }
  if (waiting_.empty()) return std::nullopt;
  const Entry error = waiting_.front();
  waiting_.pop_front();
  forget_for(error.time);
  Outline outline{.error = {error.time, error.place, error.size}};
  list_events(error, outline);
  if ((error.flags & Entry::kMatchesRule) != 0) find_cause(error, outline);
  return outline;
}

bool Sweep::take_entry() {
  const std::span<const std::int64_t> numbers = sorted_.next();
  if (numbers.empty()) return false;
  Entry entry;
  std::memcpy(&entry, numbers.data(), sizeof entry);
  now_ = entry.time;
  if (waiting_.empty()) forget_for(now_);
  if ((entry.flags & Entry::kError) != 0) waiting_.push_back(entry);
  if (entry.time == kNoTime) return true;
  if ((entry.flags & Entry::kNearByTrace) != 0) note_event(entry.trace, entry);
  if ((entry.flags & Entry::kNearByThread) != 0) note_event(entry.thread, entry);
  if ((entry.flags & Entry::kPrecursor) != 0) note_precursor(entry);
  return true;
}

void Sweep::note_event(std::uint64_t key, const Entry& entry) {
  const std::span<const Mention> lane = events_.of(key);
  const bool opens_incident = (entry.flags & Entry::kError) != 0 && entry.key() == key;
  const std::uint32_t earlier = lane.empty() ? 0 : (lane.back().tag + 1) / 2;
  events_.add(key, {entry.time, entry.place, entry.size, 2 * earlier + (opens_incident ? 1 : 0)});
}

void Sweep::note_precursor(const Entry& entry) {
  const Event event = reader_.read(entry.place, entry.size);
  const Mention mention{entry.time, entry.place, entry.size,
                        static_cast<std::uint32_t>(event.file_number)};
  for (std::uint64_t bits = event.precursor_of; bits != 0; bits &= bits - 1) {
    const int rule = std::countr_zero(bits);
    precursors_.add(rule_lane(entry.thread, rule), mention);
    precursors_.add(rule_lane(entry.trace != 0 ? entry.trace : event.source_key, rule), mention);
  }
}

void Sweep::forget_for(std::int64_t time) {
  events_.forget_before(time - reach_.window);
  precursors_.forget_before(time - longest_within_);
}

void Sweep::list_events(const Entry& error, Outline& outline) const {
  std::span<const Mention> lane = events_.of(error.key());
  lane = lane.first(count_until(lane, error.time + reach_.window));
  if (lane.empty()) {
    outline.events = {outline.error};
    return;
  }
  const std::size_t own = count_before(lane, outline.error);
  const bool is_in_storm = lane[own].tag / 2 - lane.front().tag / 2 >= Reach::kStormErrors;
  const std::uint64_t most =
      reach_.most_events.value_or(is_in_storm ? Reach::kStormEvents : Reach::kUsualEvents);
  // Grows from the error to both sides in turn.
  std::size_t first = own;
  std::size_t end = own + 1;
  for (std::uint64_t bytes = 0;
       end - first < std::min<std::uint64_t>(most, lane.size()) && bytes < Reach::kMostBytes;) {
    const bool goes_back = end == lane.size() || (first > 0 && own - first < end - own);
    bytes += lane[goes_back ? --first : end++].size;
  }
  outline.events.assign(lane.data() + first, lane.data() + end);
  outline.events_omitted = lane.size() - outline.events.size();
}

void Sweep::find_cause(const Entry& error, Outline& outline) {
  const Event event = reader_.read(error.place, error.size);
  const Mention own{error.time, error.place, 0, static_cast<std::uint32_t>(event.file_number)};
  std::vector<Mention>& found = outline.precursors;
  for (std::uint64_t bits = event.error_of; bits != 0; bits &= bits - 1) {
    const int number = std::countr_zero(bits);
    const Rule& rule = rules_.list[number];
    add_precursors(precursors_.of(rule_lane(error.key(), number)), own, rule.within, found);
    // A line that names no service or host may speak for any in its file.
    for (const std::uint64_t source : {event.source_key, store_.files[event.file_number].key}) {
      if (!found.empty() || !rule.is_source_wide) break;
      add_precursors(precursors_.of(rule_lane(source, number)), own, rule.within, found);
    }
    if (found.empty() && !rule.after.empty()) continue;
    outline.cause = &rule;
    return;
  }
}

}  // namespace cleave::incidents
