// The part of `LogLineParser` for `key=value`, both in logfmt and within a message.
#include <algorithm>

#include "column/value_parser.h"
#include "formats/log/line_parser.h"

namespace cleave {

void LogLineParser::store_pair(const log_words::Pair& pair, std::size_t column) {
  std::string& scratch = scratch_[column];
  if (column == kLogLevel) {
    cells_[column] = normal_level(pair.value, scratch);
  } else if (column == duration_column_) {
    scratch = to_milliseconds(pair.value, use_of(pair.key).unit).value_or("");
    cells_[column] = scratch;
  } else {
    cells_[column] = pair.is_quoted ? log_words::unescaped(pair.value, scratch) : pair.value;
  }
}

LogLineParser::Line LogLineParser::take_pairs(std::string_view body) {
  const std::vector<LogKey>& keys = grammar_.keys;
  std::string& extra = scratch_[extra_column_];
  std::string& time = scratch_[kLogTime];
  extra.clear();
  time.clear();
  bool is_record = !grammar_.headers.empty();
  // Keys mostly come in the same order, so the search goes on from the last one.
  for (std::size_t next = 0; !body.empty();) {
    const log_words::Pair pair = log_words::take_pair(body);
    std::size_t column = SIZE_MAX;
    for (std::size_t tries = keys.size(); tries > 0 && column == SIZE_MAX; --tries) {
      if (keys[next].key == pair.key) column = keys[next].column;
      if (++next == keys.size()) next = 0;
    }
    if (column == SIZE_MAX && !pair.key.empty()) column = use_of(pair.key).column;
    is_record = is_record || column < kLogColumns.size();
    if (column == kLogTime && cells_[column].empty()) {
      // The date and the time of day may have a key each.
      if (!time.empty()) time += ' ';
      time += pair.value;
      cells_[column] = clock_.read(time);
      written_time_ = time;
      continue;
    }
    if (column != SIZE_MAX && cells_[column].empty()) {
      store_pair(pair, column);
      if (!cells_[column].empty() || pair.value.empty()) continue;
    }
    if (!extra.empty()) extra += ' ';
    extra += pair.text;
  }
  cells_[extra_column_] = extra;
  if (!is_record && (grammar_.needs_time || grammar_.needs_level)) return Line::kContinuation;
  if (cells_[kLogTime].empty() && (grammar_.needs_time || !time.empty())) return Line::kBadTime;
  return grammar_.needs_level && cells_[kLogLevel].empty() ? Line::kBadLevel : Line::kRecord;
}

const LogLineParser::KeyUse& LogLineParser::use_of(std::string_view key) {
  KeyUse& use = key_cache_[(key.size() * 29 + key[0] * 7 + key[key.size() / 2] + key.back() * 3) %
                           key_cache_.size()];
  if (use.key == key) return use;
  use = {std::string(key)};
  std::string_view name = log_words::is_duration_key(key) ? kDurationColumn : "";
  if (const std::optional<LogSpelling> spelling = log_column_for(key)) {
    name = spelling->column;
    use.rank = spelling->rank;
    use.unit = "ms";
  }
  const auto found = std::ranges::find(grammar_.names, name);
  const auto column = static_cast<std::size_t>(found - grammar_.names.begin());
  if (found != grammar_.names.end() && (column == kLogTrace || column > kLogMessage)) {
    use.column = column;
  }
  const auto named = std::ranges::find(grammar_.keys, key, &LogKey::key);
  if (named != grammar_.keys.end() && named->column > kLogMessage) use.column = named->column;
  return use;
}

void LogLineParser::scan_pairs(std::string_view text, bool is_context) {
  const bool has_trace = !cells_[kLogTrace].empty();
  if (has_trace && cells_.size() == kLogColumns.size()) return;
  const bool takes_colons = is_context || grammar_.has_colon_pairs;
  std::size_t best_rank = has_trace ? 0 : SIZE_MAX;
  for (std::size_t mark = 0; mark < text.size(); ++mark) {
    mark = takes_colons ? log_words::find_either(text, mark, '=', ':') : text.find('=', mark);
    if (mark >= text.size()) return;
    const std::string_view key = log_words::key_before(text, mark);
    if (key.empty()) continue;
    const KeyUse& use = use_of(key);
    if (use.column == SIZE_MAX) continue;
    if (use.column == kLogTrace ? use.rank >= best_rank : !cells_[use.column].empty()) continue;
    const log_words::Pair pair{key, log_words::value_after(text, mark)};
    if (pair.value.empty() || pair.value == "null" || pair.value == "-") continue;
    if (use.column == kLogTrace) {
      // The key `trace` may also introduce a stack trace, or be a switch as in `trace=true`.
      const bool is_id =
          pair.key.size() > 5 || std::ranges::any_of(pair.value, is_digit) ||
          (text[mark] == '=' && !ValueParser{.declared = true}.to_boolean(pair.value));
      if (!is_id) continue;
      best_rank = use.rank;
      cells_[kLogTrace] = pair.value;
    } else if (is_context || grammar_.names[use.column] != kServiceColumn) {
      store_pair(pair, use.column);
    }
  }
}

}  // namespace cleave
