#include "formats/log/dating.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <filesystem>

#include "formats/log/calendar.h"
#include "formats/log/line_parser.h"
#include "formats/log/sample.h"

namespace cleave {
namespace {

constexpr std::size_t kDatingStride = 128 << 10;
constexpr std::size_t kDatingProbeBytes = 1 << 10;

/// The date in a name such as app.2024-03-15.log or syslog-20240315, as its first second.
std::optional<std::int64_t> time_in_name(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at > 0 && is_digit(name[at - 1])) continue;
    for (const std::size_t size : {10, 8}) {
      const auto stamp = parse_stamp(name.substr(at, size) + " 00:00:00");
      if (!stamp || stamp->size != size + 9 || stamp->date != Stamp::Date::kWhole) continue;
      if (const auto micros = stamp->time.micros()) return *micros / kMicrosPerSecond;
    }
  }
  return std::nullopt;
}

/// A local file's stamp is when it was last changed, in seconds and a fraction.
std::int64_t last_change(const Input& input) {
  const std::int64_t now = std::time(nullptr);
  const std::string stamp = input.stamp();
  std::int64_t seconds = 0;
  const char* rest = std::from_chars(stamp.data(), stamp.data() + stamp.size(), seconds).ptr;
  return *rest == '.' && seconds > 0 ? std::min(seconds, now) : now;
}

/// Goes through a whole log. Where little time passes in many lines, it skips most of them.
LogCalendar follow_times(Text& text, const Layout& layout, const LogGrammar& grammar,
                         std::uint64_t end) {
  LogCalendar calendar(grammar.clock);
  LogLineParser parser(grammar);
  const LogClock clock(grammar.clock);
  const auto stamp_of = [&](std::string_view line) {
    return parser.parse(line) == LogLineParser::Line::kContinuation
               ? std::nullopt
               : clock.parse(parser.written_time());
  };
  bool is_dense = false;
  for (std::uint64_t at = layout.data_start;;) {
    text.release(at);
    const LogSample probe(text, at + kDatingStride, end, kDatingProbeBytes, layout.dialect, false);
    std::optional<Stamp> ahead;
    std::size_t line = 0;
    while (line < probe.lines.size() && !(ahead = stamp_of(probe.lines[line]))) ++line;
    const bool was_dense = std::exchange(is_dense, ahead && calendar.is_next(*ahead));
    if (ahead && is_dense && was_dense) {
      at = probe.offsets[line];
      calendar.add(at, *ahead);
      continue;
    }
    const LogSample block(text, at, end, kDatingStride, layout.dialect);
    for (line = 0; line < block.lines.size(); ++line) {
      if (const auto stamp = stamp_of(block.lines[line])) calendar.add(block.offsets[line], *stamp);
    }
    if (block.is_whole) return calendar;
    const bool advances = !block.offsets.empty() && block.offsets.back() > at;
    at = advances ? block.offsets.back() : at + kDatingStride;
  }
}

}  // namespace

void date_text_log(Layout& layout, const Plan& plan, const Source& source, std::uint64_t end) {
  const Input& input = *source.input;
  auto& grammar = std::any_cast<LogGrammar&>(layout.state);
  if (!grammar.clock.earliest) return;
  // A few rows are wanted at once, and a pipe may never end.
  if (plan.job.options.limit && !input.stored_size())
    end = std::min<std::uint64_t>(end, layout.data_start + kDatingStride / 2);
  const LogCalendar calendar = follow_times(*plan.open(source), layout, grammar, end);
  const std::optional<std::int64_t> named = time_in_name(input.name());
  const LogCalendar::Dating dating =
      calendar.date(grammar.clock, named.value_or(last_change(input)), named.has_value());
  const auto is_outdated = [](const std::string& said) { return said.starts_with(kUndatedTimes); };
  std::ranges::replace_if(layout.assumptions, is_outdated, dating.assumption);
  if (!dating.is_sure) {
    layout.notes.push_back(fmt::format(
        "the {0} is a guess: the log names none, and its times do not lead up to its last change. "
        "If it is wrong, put the day on which the log ends in the file's name (app-2024-03-15.log)",
        grammar.clock.has_dates ? "year" : "date"));
  }
}

}  // namespace cleave
