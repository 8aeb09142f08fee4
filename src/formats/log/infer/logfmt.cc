// Logs of `key=value` pairs, in which each key becomes a column.
#include <map>

#include "formats/log/infer/draft.h"

namespace cleave::log_draft {
namespace {

constexpr std::size_t kMostPairKeys = 200;
constexpr FirstLineShare kLogfmtShare{0.2, 0.6};  // A Go panic adds many lines without pairs.
constexpr std::size_t kWordsInPlainLine = 4;      // What a line without pairs counts as.
// If this share of the lines has the key, a record without it is bad.
constexpr double kNeedsTimeShare = 0.6;
constexpr double kNeedsLevelShare = 0.7;
constexpr double kNeedsMessageShare = 0.75;

std::optional<LogSpelling> meaning_of(const Part& key, const LogClock& clock,
                                      const LogGrammar& grammar) {
  const auto is_time = [&](std::string_view value) { return clock.parse(value).has_value(); };
  const auto has_unit = [](std::string_view value) { return to_milliseconds(value).has_value(); };
  const auto is_level = [](std::string_view value) {
    std::string scratch;
    return !known_level(normal_level(value, scratch)).empty();
  };
  if (is_duration_key(key.name) && key.mostly(has_unit))
    return LogSpelling{kDurationColumn, SIZE_MAX};
  if (key.name == "at" && key.mostly(is_level))
    return LogSpelling{kLogColumns[kLogLevel], SIZE_MAX};
  const std::optional<LogSpelling> spelling = log_column_for(key.name);
  if (!spelling) return std::nullopt;
  if (spelling->column == kLogColumns[kLogTime] &&
      (!grammar.headers.empty() || !key.mostly(is_time, kHalf)))
    return std::nullopt;
  if (spelling->column == kLogColumns[kLogLevel] && !key.mostly(is_level, kHalf))
    return std::nullopt;
  // Unlike in JSON logs, `name` and `target` are more often data than the logger.
  return key.name == "name" || key.name == "target" ? std::nullopt : spelling;
}

void name_keys(std::span<const Part> keys, std::size_t lines, const LogClock& clock,
               LogGrammar& grammar) {
  std::map<std::string_view, std::pair<std::size_t, const Part*>> best;
  for (const Part& key : keys) {
    const std::optional<LogSpelling> meaning = meaning_of(key, clock, grammar);
    if (!meaning) continue;
    const auto [place, is_new] = best.emplace(meaning->column, std::pair(meaning->rank, &key));
    if (meaning->rank < place->second.first) place->second = {meaning->rank, &key};
  }
  const auto is_usual = [&](LogColumn column, double share) {
    return best.contains(kLogColumns[column]) &&
           is_share(best[kLogColumns[column]].second->values.size(), share, lines);
  };
  // With `date=2024-03-15 time=14:22:08`, both keys go to the timestamp.
  const bool has_bare_time =
      is_usual(kLogTime, 0) &&
      clock.parse(best["timestamp"].second->values[0]).value_or(Stamp()).date == Stamp::Date::kNone;
  for (const auto& [column, key] : best) grammar.column(column);
  for (const Part& key : keys) {
    const auto chosen =
        std::ranges::find(best, &key, [](const auto& one) { return one.second.second; });
    const std::size_t column =
        chosen != best.end() ? grammar.column(chosen->first)
        : has_bare_time && key.name == "date"
            ? +kLogTime
            : grammar.new_column(key.name == kExtraColumn ? "extra_2" : key.name);
    grammar.keys.push_back({key.name, column});
  }
  grammar.needs_time = grammar.needs_time || is_usual(kLogTime, kNeedsTimeShare);
  if (grammar.headers.empty()) grammar.needs_level = is_usual(kLogLevel, kNeedsLevelShare);
  grammar.needs_message = is_usual(kLogMessage, kNeedsMessageShare);
}

}  // namespace

bool add_keys(std::span<const std::string_view> bodies, Inference& log) {
  std::vector<Part> keys;
  std::map<std::string_view, std::size_t> places;
  std::size_t pairs = 0;
  std::size_t words = 0;
  for (std::string_view body : bodies) {
    const bool is_pairs = starts_with_pair(body);
    if (!is_pairs) words += kWordsInPlainLine;
    while (is_pairs && !body.empty()) {
      const Pair pair = take_pair(body);
      ++(pair.key.empty() ? words : pairs);
      if (pair.key.empty() || !is_utf8(pair.key) ||
          (keys.size() == kMostPairKeys && !places.contains(pair.key)))
        continue;
      const auto [place, is_new] = places.emplace(pair.key, keys.size());
      if (is_new) keys.push_back({.name = std::string(pair.key)});
      keys[place->second].values.push_back(pair.value);
    }
  }
  if (pairs <= 2 * words) return false;
  log.grammar.body = LogGrammar::Body::kPairs;
  name_keys(keys, bodies.size(), log.clock, log.grammar);
  log.grammar.column(kExtraColumn);
  return true;
}

bool try_logfmt(Inference& log) {
  const double share = kLogfmtShare.given(starts_with_pair(log.lines[0]));
  if (!is_share_of(log.lines, share, starts_with_pair)) return false;
  std::vector<std::string_view> bodies;
  std::ranges::copy_if(log.all, std::back_inserter(bodies), starts_with_pair);
  return add_keys(bodies, log);
}

bool try_stamped_logfmt(Inference& log) {
  std::vector<std::string_view> bodies;
  for (const auto& [text, anchors] : log.stamped) {
    bodies.push_back(anchors[0].at > 0 ? "" : trim(text.substr(anchors[0].size)));
  }
  log.grammar.headers = {{{{.kind = Kind::kStamp, .after = " "}}}};
  if (add_keys(bodies, log)) return true;
  log.grammar.headers.clear();
  return false;
}

}  // namespace cleave::log_draft
