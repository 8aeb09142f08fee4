#include "read/message_cutter.h"

#include <algorithm>
#include <utility>

namespace cleave {

void MessageCutter::forget(Strip& strip) {
  strip.forget_records();
  if (std::exchange(strip.has_new_keys, false)) new_keys_ = {};
}

// Returns all of the run's count if each message is one record, and else how many to try next.
std::size_t MessageCutter::attempt(const Run& run, Splitter& splitter, Strip& strip) {
  const std::size_t size = run.place_of(run.past) - 1;
  const std::span<char> text = strip.text.overwrite(size);
  run.messages.read_at(run.messages.start_of(run.first), text);
  for (const std::uint32_t offset : hidden_line_feeds_) {
    if (offset < size) text[offset] = '\t';
  }
  forget(strip);
  strip.at_end = true;
  strip.stop = size;
  strip.most_rows = SIZE_MAX;
  const bool took_all = splitter.split(strip) >= size;
  strip.list_starts(starts_);
  starts_.erase(std::ranges::unique(starts_).begin(), starts_.end());

  const auto starts_message = [&](std::size_t at) {
    const std::size_t place = run.place_of(run.first + at);
    return starts_[at] == place || (starts_[at] > place && strip.text.text().find_first_not_of(
                                                               " \t", place) >= starts_[at]);
  };
  const std::size_t count = run.past - run.first;
  std::size_t agreed = 0;
  while (agreed < std::min(count, starts_.size()) && starts_message(agreed)) ++agreed;
  return agreed == count && (starts_.size() > count || !took_all) ? count - 1 : agreed;
}

// A line inside a message can look like the start of a record, as in a log that quotes another.
bool MessageCutter::join_inner_lines(const Run& run, const Strip& strip) {
  const std::size_t known = hidden_line_feeds_.size();
  std::size_t message = run.first;
  for (const std::uint32_t start : starts_) {
    while (run.place_of(message + 1) <= start) ++message;
    if (start > run.place_of(message) && strip.text.text()[start - 1] == '\n') {
      hidden_line_feeds_.push_back(start - 1);
    }
  }
  return hidden_line_feeds_.size() > known;
}

std::size_t MessageCutter::split(const Messages& messages, std::uint64_t offset, std::size_t size,
                                 Splitter& splitter, Strip& strip) {
  constexpr int kMostJoins = 4;
  Run run{messages, messages.first_from(offset)};
  const std::size_t offered =
      std::min({messages.first_from(offset + std::min(size, strip.stop)) - run.first,
                strip.most_rows, room_});
  run.past = run.first + offered;
  hidden_line_feeds_.clear();
  Outline* const chunk_keys = std::exchange(strip.new_keys, &new_keys_);
  for (int joins = 0;;) {
    const std::size_t sound = attempt(run, splitter, strip);
    if (run.first + sound == run.past) break;
    if (joins < kMostJoins && join_inner_lines(run, strip)) {
      ++joins;
    } else if (run.past > run.first + 1) {
      // The suspect message is now the last, so it cannot run into another.
      run.past = run.first + std::max<std::size_t>(sound, 1);
    } else {
      forget(strip);
      strip.flaws.push_back(
          {.end = strip.text.text().size(), .reason = "the message is not exactly one record"});
      break;
    }
  }
  const std::size_t taken = run.past - run.first;
  if (taken < offered || taken == room_) room_ = 2 * taken + 2;
  messages.restore_line_feeds(offset, {strip.text.data(), strip.text.text().size()});
  strip.at_end = false;
  strip.new_keys = chunk_keys;
  if (strip.has_new_keys) chunk_keys->merge(std::exchange(new_keys_, {}));
  return run.place_of(run.past);
}

}  // namespace cleave
