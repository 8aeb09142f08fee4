#include "incidents/correlator.h"

#include <algorithm>
#include <bit>

namespace cleave::incidents {
namespace {

std::uint64_t rule_key(std::uint64_t key, int rule) { return key + 2 * std::uint64_t(rule); }

std::size_t count_before(std::span<const EventRef> queue, const EventRef& ref) {
  return std::ranges::lower_bound(queue, ref.order(), {}, &EventRef::order) - queue.begin();
}

std::size_t count_until(std::span<const EventRef> queue, std::int64_t time) {
  return std::ranges::upper_bound(queue, time, {}, &EventRef::time) - queue.begin();
}

/// Adds the last few events of `queue` that came at most `within` before `error`.
void add_precursors(std::span<const EventRef> queue, const EventRef& error, std::int64_t within,
                    std::vector<EventRef>& found) {
  const std::size_t before = count_before(queue, error);
  for (std::size_t at = before - std::min(before, EventLimits::kMostPrecursors); at < before;
       ++at) {
    if (queue[at].time >= error.time - within) found.push_back(queue[at]);
  }
  // Lines of two files with the same time have no order, so the other file's count as earlier.
  const std::size_t until = count_until(queue, error.time);
  if (until > before && queue[until - 1].tag != error.tag) found.push_back(queue[until - 1]);
}

}  // namespace

Correlator::Correlator(NumberRows& sorted, const Store& store, const Rules& rules,
                       const EventLimits& limits)
    : sorted_(sorted), store_(store), reader_(store), rules_(rules), limits_(limits) {
  for (const Rule& rule : rules.list) longest_within_ = std::max(longest_within_, rule.within);
}

std::optional<IncidentRefs> Correlator::next() {
  const auto must_wait = [&] {
    if (waiting_.empty()) return true;
    return waiting_.front().time != kNoTime && now_ <= waiting_.front().time + limits_.window;
  };
  while (must_wait() && take_entry()) {
  }
  if (waiting_.empty()) return std::nullopt;
  const Entry error = waiting_.front();
  waiting_.pop_front();
  forget_for(error.time);
  IncidentRefs incident{.error = {error.time, error.offset, error.size}};
  list_events(error, incident);
  if ((error.flags & Entry::kMatchesRule) != 0) find_cause(error, incident);
  return incident;
}

bool Correlator::take_entry() {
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

void Correlator::note_event(std::uint64_t key, const Entry& entry) {
  const std::span<const EventRef> queue = events_.of(key);
  const bool opens_incident = (entry.flags & Entry::kError) != 0 && entry.key() == key;
  const std::uint32_t earlier = queue.empty() ? 0 : (queue.back().tag + 1) / 2;
  events_.add(key, {entry.time, entry.offset, entry.size, 2 * earlier + (opens_incident ? 1 : 0)});
}

void Correlator::note_precursor(const Entry& entry) {
  const Event event = reader_.read(entry.offset, entry.size);
  const EventRef ref{entry.time, entry.offset, entry.size,
                     static_cast<std::uint32_t>(event.file_number)};
  for (std::uint64_t bits = event.precursor_of; bits != 0; bits &= bits - 1) {
    const int rule = std::countr_zero(bits);
    precursors_.add(rule_key(entry.thread, rule), ref);
    precursors_.add(rule_key(entry.trace != 0 ? entry.trace : event.source_key, rule), ref);
  }
}

void Correlator::forget_for(std::int64_t time) {
  events_.forget_before(time - limits_.window);
  precursors_.forget_before(time - longest_within_);
}

void Correlator::list_events(const Entry& error, IncidentRefs& incident) const {
  std::span<const EventRef> queue = events_.of(error.key());
  queue = queue.first(count_until(queue, error.time + limits_.window));
  if (queue.empty()) {
    incident.events = {incident.error};
    return;
  }
  const std::size_t own = count_before(queue, incident.error);
  const bool is_in_storm = queue[own].tag / 2 - queue.front().tag / 2 >= EventLimits::kStormErrors;
  const std::uint64_t most = limits_.most_events.value_or(
      is_in_storm ? EventLimits::kStormEvents : EventLimits::kDefaultEvents);
  // Take events from both sides of the error in turn.
  std::size_t first = own;
  std::size_t end = own + 1;
  for (std::uint64_t bytes = 0; end - first < std::min<std::uint64_t>(most, queue.size()) &&
                                bytes < EventLimits::kMostBytes;) {
    const bool goes_back = end == queue.size() || (first > 0 && own - first < end - own);
    bytes += queue[goes_back ? --first : end++].size;
  }
  incident.events.assign(queue.data() + first, queue.data() + end);
  incident.events_omitted = queue.size() - incident.events.size();
}

void Correlator::find_cause(const Entry& error, IncidentRefs& incident) {
  const Event event = reader_.read(error.offset, error.size);
  const EventRef own{error.time, error.offset, 0, static_cast<std::uint32_t>(event.file_number)};
  std::vector<EventRef>& found = incident.precursors;
  for (std::uint64_t bits = event.error_of; bits != 0; bits &= bits - 1) {
    const int number = std::countr_zero(bits);
    const Rule& rule = rules_.list[number];
    add_precursors(precursors_.of(rule_key(error.key(), number)), own, rule.within, found);
    // A precursor without a service or host counts for every error in its file.
    for (const std::uint64_t source : {event.source_key, store_.files[event.file_number].key}) {
      if (!found.empty() || !rule.is_source_wide) break;
      add_precursors(precursors_.of(rule_key(source, number)), own, rule.within, found);
    }
    if (found.empty() && !rule.after.empty()) continue;
    incident.cause = &rule;
    return;
  }
}

}  // namespace cleave::incidents
