#include "formats/log/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "core/strings.h"

namespace cleave {
namespace {

// Each column's keys, best first, in lower case and without punctuation.
constexpr std::pair<std::string_view, std::string_view> kKeySpellings[] = {
    {"timestamp",
     "timestamp time ts timeunixnano instant timemillis datetime asctime eventtime logtime t date "
     "observedtimestamp observedtimeunixnano"},
    {"level", "level loglevel severitytext severity levelname lvl l priority severitynumber"},
    {"logger",
     "logger loggername loglogger scopename instrumentationscopename sourcecontext "
     "category name target"},
    {"thread", "thread threadname processthreadname attributesthreadname threadid tid"},
    {"trace_id",
     "traceid contextmaptraceid mdctraceid contexttraceid attributestraceid ddtraceid oteltraceid "
     "xb3traceid trace tr correlationid xcorrelationid requestid xrequestid reqid "
     "contextmaprequestid mdcrequestid"},
    {"message",
     "message msg body bodystringvalue formattedmessage renderedmessage m mt event "
     "shortmessage textpayload"},
    {kStackTraceColumn,
     "stacktrace errorstacktrace exceptionstacktrace attributesexceptionstacktrace "
     "thrownextendedstacktrace errstack errorstack stack excinfo traceback"},
    {kServiceColumn,
     "service servicename resourceservicename app appname application "
     "applicationname"},
    {kErrorCodeColumn, "errorcode errcode"},
    {kDurationColumn, "durationms elapsedms latencyms tookms responsetimems costms"},
};

// Each level's usual name, and then its other spellings.
constexpr std::string_view kLevelSpellings[] = {
    "TRACE T TRC TRCE TRAC 10",
    "VERBOSE V VRB",
    "DEBUG D DBG DBUG DEBU 7 20",
    "INFO I INF INFORMATION INFORMATIONAL 6 30",
    "NOTICE N NOTI 5",
    "WARN W WRN WARNING 4 40",
    "ERROR E ERR ERRO EROR FAIL 3 50",
    "CRITICAL C CRT CRIT 2",
    "FATAL F FTL FATA 60",
    "ALERT 1",
    "EMERGENCY EMERG 0",
    "PANIC PANI",
};
constexpr std::string_view kLevelsWithOneSpelling =
    "DPANIC SEVERE FAILURE SUCCESS CONFIG FINE FINER FINEST";

/// A hash table of the spellings, keyed by their first eight bytes. Every record looks up its
/// level.
class LevelTable {
 public:
  LevelTable() {
    for (const std::string_view row : kLevelSpellings) {
      const std::vector<std::string_view> spellings = split(row, " ");
      for (const std::string_view spelling : spellings) add(spelling, spellings[0]);
    }
    for (const std::string_view level : split(kLevelsWithOneSpelling, " ")) add(level, level);
  }

  [[nodiscard]] std::string_view find(std::string_view text) const {
    const std::uint64_t key = key_of(text);
    for (std::uint8_t at = slot_of(key); !slots_[at].level.empty(); ++at) {
      const Slot& slot = slots_[at];
      if (slot.key == key && slot.spelling.size() == text.size() &&
          (text.size() <= 8 || equals_ignoring_case(text, slot.spelling))) {
        return slot.level;
      }
    }
    return {};
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::string_view spelling;
    std::string_view level;
  };

  static std::uint64_t key_of(std::string_view text) {
    std::uint64_t key = 0;
    for (const char c : text.substr(0, 8)) key = key << 8 | static_cast<std::uint8_t>(to_lower(c));
    return key;
  }

  static std::uint8_t slot_of(std::uint64_t key) { return (key * 0x9e37'79b9'7f4a'7c15) >> 56; }

  void add(std::string_view spelling, std::string_view level) {
    std::uint8_t at = slot_of(key_of(spelling));
    while (!slots_[at].level.empty()) ++at;
    slots_[at] = {key_of(spelling), spelling, level};
  }

  std::array<Slot, 256> slots_;
};

std::int64_t nanos_in(std::string_view unit) {
  constexpr std::int64_t kSecondNanos = 1'000'000'000;
  constexpr std::pair<std::string_view, std::int64_t> kUnits[] = {{"ms", 1'000'000},
                                                                  {"s", kSecondNanos},
                                                                  {"us", 1000},
                                                                  {"µs", 1000},
                                                                  {"μs", 1000},
                                                                  {"ns", 1},
                                                                  {"m", 60 * kSecondNanos},
                                                                  {"h", 3600 * kSecondNanos}};
  for (const auto& [name, nanos] : kUnits) {
    if (unit == name) return nanos;
  }
  return 0;
}

std::string_view take_while(std::string_view& text, bool digits) {
  const auto end = std::ranges::find_if(text, [&](char c) { return is_digit(c) != digits; });
  const std::string_view taken(text.begin(), end);
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::optional<LogSpelling> log_column_for(std::string_view key) {
  static const auto columns = [] {
    std::unordered_map<std::string_view, LogSpelling> table;
    for (const auto& [column, keys] : kKeySpellings) {
      for (const std::string_view one : split(keys, " ")) table[one] = {column, table.size()};
    }
    return table;
  }();
  std::array<char, 32> plain{};
  std::size_t size = 0;
  for (const char c : key) {
    if (c == '_' || c == '-' || c == '.' || c == '@') continue;
    if (size == plain.size()) return std::nullopt;
    plain[size++] = to_lower(c);
  }
  // Serilog's short keys count only with their `@`.
  const std::string_view name(plain.data(), size);
  if (size <= 2 && name != "ts" && name != "t" && !key.starts_with('@')) return std::nullopt;
  const auto found = columns.find(name);
  return found == columns.end() ? std::nullopt : std::optional(found->second);
}

std::string_view known_level(std::string_view text) {
  static const LevelTable table;
  return table.find(text);
}

std::string_view normal_level(std::string_view text, std::string& scratch) {
  text = trim(text);
  if (const std::string_view level = known_level(text); !level.empty()) return level;
  // Go's slog writes levels in between as ERROR+2.
  if (const std::size_t plus = text.find('+'); plus > 2 && plus < text.size()) {
    if (const std::string_view level = known_level(text.substr(0, plus)); !level.empty())
      return level;
  }
  scratch = text;
  for (char& c : scratch) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
  return scratch;
}

std::string_view level_of_severity_number(int number) {
  constexpr std::array<std::string_view, 6> kLevels = {"TRACE", "DEBUG", "INFO",
                                                       "WARN",  "ERROR", "FATAL"};
  return number < 1 || number > 24 ? std::string_view() : kLevels[(number - 1) / 4];
}

bool is_error_level(std::string_view text) {
  return std::ranges::count(kErrorLevels, known_level(trim(text))) > 0;
}

std::optional<std::string> to_milliseconds(std::string_view text, std::string_view unit) {
  constexpr std::int64_t kMostNanos = 1'000'000'000'000'000'000;
  std::int64_t nanos = 0;
  do {
    const std::string_view whole = take_while(text, true);
    std::string_view fraction;
    if (text.starts_with('.')) fraction = take_while(text = text.substr(1), true);
    const std::string_view named = trim(take_while(text, false));
    const std::int64_t scale = nanos_in(named.empty() ? unit : named);
    if (whole.empty() || scale == 0) return std::nullopt;
    std::int64_t part = 0;
    for (const char digit : whole) {
      if (part > kMostNanos / 10) return std::nullopt;
      part = part * 10 + (digit - '0') * scale;
    }
    std::int64_t step = scale;
    for (const char digit : fraction) part += (digit - '0') * (step /= 10);
    if ((nanos += part) > kMostNanos) return std::nullopt;
  } while (!text.empty());
  std::string out = fmt::format("{}.{:06}", nanos / 1'000'000, nanos % 1'000'000);
  // A point stays, so that the column is a double whatever its first values are.
  out.resize(std::max(out.find_last_not_of('0'), out.find('.') + 1) + 1);
  return out;
}

}  // namespace cleave
