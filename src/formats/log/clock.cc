#include "formats/log/clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "core/strings.h"

namespace cleave {
namespace {

using DateOrder = ClockRules::Order;

// Where hour, minute, second and fraction stand in 2024-03-15 14:22:08.123.
constexpr std::array<std::size_t, 4> kClockPlaces = {11, 14, 17, 20};

/// Seconds since 1970, ignoring any offset and fraction.
std::optional<std::int64_t> wall_seconds(TimeText time) {
  time.parts[kOffsetHours] = time.parts[kOffsetMinutes] = time.parts[kMicros] = {};
  const auto micros = time.micros();
  return micros ? std::optional(*micros / kMicrosPerSecond) : std::nullopt;
}

void put_in_order(Stamp& stamp, DateOrder order) {
  auto& parts = stamp.time.parts;
  if (stamp.date == Stamp::Date::kThreePairs) {
    if (order == DateOrder::kDayFirst || order == DateOrder::kMonthFirst) {
      std::swap(parts[kYear], parts[kDay]);
    }
    if (order == DateOrder::kMonthFirst) stamp.time.swap_day_and_month();
    parts[kYear].value += parts[kYear].value < 70 ? 2000 : 1900;
    stamp.date = Stamp::Date::kWhole;
  } else if (stamp.date == Stamp::Date::kTwoPairs) {
    if (order == DateOrder::kDayFirst) stamp.time.swap_day_and_month();
    stamp.date = Stamp::Date::kNoYear;
  } else if (stamp.date == Stamp::Date::kOpenOrder && order >= DateOrder::kDayFirst) {
    if (order == DateOrder::kMonthFirst) stamp.time.swap_day_and_month();
    stamp.date = Stamp::Date::kWhole;
  }
}

/// Gives `stamp` the year or date that makes it the first such time from `earliest` on.
void complete_date(Stamp& stamp, std::int64_t earliest) {
  auto& parts = stamp.time.parts;
  const bool has_date = stamp.date == Stamp::Date::kNoYear;
  for (const int later : {0, 1}) {
    TimeText day;
    set_date(has_date ? day : stamp.time, earliest + (has_date ? 0 : later * kDaySeconds));
    if (has_date) parts[kYear].value = day.parts[kYear].value + later;
    if (wall_seconds(stamp.time) >= earliest) return;
  }
  // Only a leap year has a 29th of February.
  if (has_date) parts[kYear].value -= parts[kYear].value % 4;
}

/// The times of `stamps` in seconds, without invalid ones. A missing year is a leap year.
std::vector<std::int64_t> times_in_order(std::span<const Stamp> stamps, DateOrder order) {
  std::vector<std::int64_t> times;
  for (Stamp stamp : stamps) {
    put_in_order(stamp, order);
    if (stamp.date == Stamp::Date::kNoYear) stamp.time.parts[kYear].value = 2000;
    if (const auto seconds = wall_seconds(stamp.time)) times.push_back(*seconds);
  }
  return times;
}

/// The order in which most of `stamps` are real, past and close together. Ties go to the usual one.
DateOrder likeliest_order(std::span<const Stamp> stamps, std::int64_t written) {
  const Stamp& first = stamps[0];
  std::vector orders = {DateOrder::kMonthFirst, DateOrder::kDayFirst};
  if (first.date == Stamp::Date::kThreePairs) {
    orders.insert(orders.begin(),
                  first.time.is_dotted ? DateOrder::kDayFirst : DateOrder::kYearFirst);
    orders.push_back(DateOrder::kYearFirst);
  }
  const auto cost = [&](DateOrder order) {
    const std::vector<std::int64_t> times = times_in_order(stamps, order);
    if (times.empty()) return std::tuple(stamps.size(), true, std::int64_t{0});
    const auto [least, most] = std::ranges::minmax(times);
    return std::tuple(stamps.size() - times.size(), most > written + kDaySeconds, most - least);
  };
  const DateOrder best = std::ranges::min(orders, {}, cost);
  if (first.date != Stamp::Date::kOpenOrder) return best;
  // With a four-digit year the order is not guessed. Later values or the user must settle it.
  const auto faults = [&](DateOrder order) { return std::get<0>(cost(order)); };
  return faults(orders[0]) == faults(orders[1]) ? DateOrder::kOpen : best;
}

/// Whether a column reads `text`, which starts with its year, as `time` without help.
bool is_column_spelling(std::string_view text, const TimeText& time) {
  const std::optional<TimeText> plain = parse_time(text);
  return plain && plain->has_offset == time.has_offset && plain->micros() == time.micros();
}

std::size_t spell(const Stamp& stamp, char* start) {
  char* out = start;
  const auto put = [&](TimeField field, std::size_t count, char after) {
    int value = stamp.time.parts[field].value;
    for (std::size_t at = count; at > 0; --at, value /= 10)
      out[at - 1] = static_cast<char>('0' + value % 10);
    out += count;
    if (after != 0) *out++ = after;
  };
  if (stamp.date == Stamp::Date::kOpenOrder) {
    put(kDay, 2, stamp.time.is_dotted ? '.' : '/');
    put(kMonth, 2, stamp.time.is_dotted ? '.' : '/');
    put(kYear, 4, ' ');
  } else {
    put(kYear, 4, '-');
    put(kMonth, 2, '-');
    put(kDay, 2, ' ');
  }
  put(kHour, 2, ':');
  put(kMinute, 2, ':');
  put(kSecond, 2, 0);
  if (stamp.time.parts[kMicros].size > 0) {
    *out++ = '.';
    put(kMicros, 6, 0);
  }
  if (stamp.time.has_offset) {
    *out++ = stamp.time.is_west ? '-' : '+';
    put(kOffsetHours, 2, ':');
    put(kOffsetMinutes, 2, 0);
  }
  return out - start;
}

}  // namespace

ClockRules ClockRules::from(const Options& options) {
  ClockRules rules{.format = options.timestamp_format};
  if (options.date_order == "dmy") rules.order = Order::kDayFirst;
  if (options.date_order == "mdy") rules.order = Order::kMonthFirst;
  return rules;
}

std::vector<std::string> ClockRules::settle(std::span<const Stamp> stamps, std::int64_t written) {
  std::vector<std::string> assumed;
  using enum Stamp::Date;
  std::vector<Stamp> some;
  for (const Stamp& stamp : stamps) {
    const bool lacks_order =
        stamp.date == kOpenOrder || stamp.date == kThreePairs || stamp.date == kTwoPairs;
    if (lacks_order && (some.empty() || some[0].date == stamp.date)) some.push_back(stamp);
  }
  if (order == Order::kOpen && !some.empty()) {
    order = likeliest_order(some, written);
    constexpr std::array kFirst = {"", "year", "day", "month"};
    if (order != Order::kOpen) {
      assumed.push_back(fmt::format("dates with the {} first", kFirst[static_cast<int>(order)]));
    }
  }
  has_dates = 2 * std::ranges::count(stamps, kNone, &Stamp::date) <= std::ssize(stamps);
  LogCalendar calendar(*this);
  bool is_undated = false;
  for (Stamp stamp : stamps) {
    if (order != Order::kOpen) put_in_order(stamp, order);
    if (stamp.date != (has_dates ? kNoYear : kNone)) continue;
    is_undated = true;
    calendar.add(0, stamp);
  }
  if (is_undated) {
    assumed.push_back(calendar.date(*this, written).assumption);
    rollovers.clear();  // These stamps came without their offsets.
  }
  if (std::ranges::any_of(stamps, &Stamp::is_cut))
    assumed.emplace_back("times cut to microseconds");
  if (std::ranges::any_of(stamps, &Stamp::has_unknown_zone)) {
    assumed.emplace_back("no offset for CST, IST or BST, which name several zones");
  }
  return assumed;
}

std::optional<std::int64_t> ClockRules::second_in_cycle(Stamp stamp) const {
  constexpr std::int64_t kStartOf2000 = 946'684'800;
  put_in_order(stamp, order);
  if (stamp.date != (has_dates ? Stamp::Date::kNoYear : Stamp::Date::kNone)) return std::nullopt;
  auto& parts = stamp.time.parts;
  parts[kYear].value = 2000;
  if (!has_dates) parts[kMonth].value = parts[kDay].value = 1;
  const std::optional<std::int64_t> seconds = wall_seconds(stamp.time);
  return seconds ? std::optional(*seconds - kStartOf2000) : std::nullopt;
}

void LogClock::roll_over_to(std::uint64_t offset) {
  const auto next =
      std::ranges::upper_bound(rules_.rollovers, offset, {}, &ClockRules::Rollover::offset);
  const std::optional<std::int64_t> earliest =
      next == rules_.rollovers.begin() ? first_earliest_ : next[-1].earliest;
  if (std::exchange(rules_.earliest, earliest) != earliest) last_size_ = 0;
}

LogClock::LogClock(ClockRules rules) : rules_(std::move(rules)), first_earliest_(rules_.earliest) {
  if (!rules_.format.empty()) format_.emplace(rules_.format);
}

std::optional<Stamp> LogClock::parse(std::string_view text) const {
  if (format_ && !text.empty() && !is_blank(text[0])) {
    if (auto stamp = parse_stamp(text, *format_)) return stamp;
  }
  return parse_stamp(text);
}

bool LogClock::is_like_last(std::string_view text) const {
  if (last_size_ == 0 || text.size() < last_size_) return false;
  std::array<std::uint8_t, kMostBytes> bytes{};
  text.size() >= kMostBytes ? std::memcpy(bytes.data(), text.data(), kMostBytes)
                            : std::memcpy(bytes.data(), text.data(), text.size());
  std::uint8_t excess = 0;
  for (std::size_t at = 0; at < kMostBytes; ++at) {
    const std::uint8_t above = bytes[at] - least_[at];
    excess |= std::max(above, slack_[at]) ^ slack_[at];
  }
  if (excess != 0 || (bytes[clock_[0].at] == '2' && bytes[clock_[0].at + 1] > '3')) return false;
  // After a space may come a zone, a year, AM or PM. What might be one is parsed in full.
  const std::uint8_t* next = bytes.data() + last_size_;
  if (next[0] != ' ') return true;
  const auto lower = [&](std::size_t at) { return to_lower(static_cast<char>(next[at])); };
  if (is_letter(lower(1))) {
    const bool in_capitals = next[1] < 'a' && next[2] < 'a' && next[3] != '/';
    if (!in_capitals && starts_like_region(text.substr(last_size_ + 1))) return false;
    const bool ends_zone = lower(3) == 't' || lower(3) == 'c' || lower(3) == 'k';
    if (!is_letter(lower(2))) return next[1] != 'Z';
    if (!is_letter(lower(3))) return lower(2) != 'm';
    return is_letter(lower(4)) ? next[4] != 'T' || is_letter(lower(5)) : !ends_zone;
  }
  return next[1] != '+' && (next[1] != '-' || next[2] == ' ') &&
         !(may_gain_year_ && is_digit(lower(1)));
}

LogClock::Time LogClock::take_like_last(std::string_view text) {
  if (is_plain_) return {last_size_, text.substr(0, last_size_)};
  for (std::size_t part = 0; part < 3; ++part) {
    std::memcpy(&spelled_[kClockPlaces[part]], &text[clock_[part].at], 2);
  }
  std::copy_n(&text[clock_[3].at], clock_[3].size, &spelled_[kClockPlaces[3]]);
  return {last_size_, {spelled_.data(), spelled_size_}};
}

LogClock::Time LogClock::take_new(std::string_view text) {
  std::optional<Stamp> stamp = parse(text);
  if (!stamp) return {};
  last_size_ = 0;
  const bool is_iso = stamp->date == Stamp::Date::kWhole && !format_ &&
                      stamp->time.parts[kYear].at == 0 && stamp->time.parts[kDay].at == 8;
  put_in_order(*stamp, rules_.order);
  // A leap second counts as the second before it.
  const bool is_leap =
      stamp->time.parts[kSecond].value == 60 && stamp->time.parts[kMinute].value == 59;
  if (is_leap) stamp->time.parts[kSecond].value = 59;
  const bool is_incomplete =
      stamp->date == Stamp::Date::kNoYear || stamp->date == Stamp::Date::kNone;
  if (is_incomplete &&
      (!rules_.earliest || (stamp->date == Stamp::Date::kNone && rules_.has_dates)))
    return {stamp->size};
  if (is_incomplete) complete_date(*stamp, *rules_.earliest);
  TimeText swapped = stamp->time;
  swapped.swap_day_and_month();
  if (!stamp->time.micros() && (stamp->date != Stamp::Date::kOpenOrder || !swapped.micros())) {
    return {stamp->size};
  }
  const std::string_view own = text.substr(0, stamp->size);
  is_plain_ = is_iso && !is_leap && !stamp->is_cut && stamp->has_plain_clock &&
              is_column_spelling(own, stamp->time);
  if (!is_plain_) spelled_size_ = spell(*stamp, spelled_.data());
  remember(text, *stamp);
  return {own.size(), is_plain_ ? own : std::string_view(spelled_.data(), spelled_size_)};
}

void LogClock::remember(std::string_view text, const Stamp& stamp) {
  std::copy_n(&stamp.time.parts[kHour], clock_.size(), clock_.begin());
  const bool is_padded = clock_[0].size == 2 && clock_[1].size == 2 && clock_[2].size == 2;
  if (!stamp.has_plain_clock || !is_padded || stamp.size + 6 > kMostBytes) return;
  // A letter right after it may start a zone in the next one: 14:22:08Zx, 14:22:08Z.
  if (stamp.size < text.size() && is_letter(text[stamp.size])) return;
  // Close to `earliest`, the time of day decides which year or day a timestamp gets.
  if (stamp.date == Stamp::Date::kNone || stamp.date == Stamp::Date::kNoYear) {
    const std::int64_t edge = rules_.earliest.value_or(0);
    TimeText day;
    set_date(day, edge);
    const bool is_edge_day = stamp.time.parts[kMonth].value == day.parts[kMonth].value &&
                             stamp.time.parts[kDay].value == day.parts[kDay].value;
    if (stamp.date == Stamp::Date::kNone ? clock_[0].value == edge / 3600 % 24 : is_edge_day)
      return;
  }
  least_.fill(0);
  slack_.fill(0xff);
  // The byte that ended it must end the next one too.
  std::copy_n(text.begin(), std::min(text.size(), stamp.size + 1), least_.begin());
  std::fill_n(slack_.begin(), stamp.size + 1, 0);
  const auto free_digit = [&](std::size_t at, std::uint8_t most) {
    least_[at] = '0';
    slack_[at] = most;
  };
  for (std::size_t part = stamp.date == Stamp::Date::kNone ? 1 : 0; part < 3; ++part) {
    free_digit(clock_[part].at, part == 0 ? 2 : 5);
    free_digit(clock_[part].at + 1, 9);
  }
  for (std::size_t at = clock_[3].at; clock_[3].size > 0 && at < stamp.size && is_digit(text[at]);
       ++at) {
    free_digit(at, 9);
  }
  // These marks could lead on to a fraction, an offset or a region.
  if (stamp.size + 1 < text.size() && std::strchr(".,:-+[", text[stamp.size]) != nullptr) {
    if (is_digit(text[stamp.size + 1])) return;
    least_[stamp.size + 1] = text[stamp.size + 1];
    slack_[stamp.size + 1] = 0;
  } else if (stamp.size + 1 == text.size()) {
    slack_[stamp.size + 1] = 0;
  }
  may_gain_year_ = stamp.date == Stamp::Date::kNoYear;
  last_size_ = stamp.size;
}

}  // namespace cleave
