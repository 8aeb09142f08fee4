// `add_keys` of draft.h: the columns of logfmt.
#include <algorithm>
#include <map>

#include "formats/log/infer/draft.h"
#include "formats/log/words.h"

namespace cleave::log_draft {
namespace {

constexpr std::size_t kMostPairKeys = 200;

std::optional<LogSpelling> meaning_of(const Part& key, const LogClock& clock,
                                      const LogGrammar& grammar) {
  const auto is_time = [&](std::string_view value) { return clock.parse(value).has_value(); };
  const auto has_unit = [](std::string_view value) { return to_milliseconds(value).has_value(); };
  const auto is_level = [](std::string_view value) {
    std::string scratch;
    return !known_level(normal_level(value, scratch)).empty();
  };
  if (log_words::is_duration_key(key.name) && key.mostly(has_unit))
    return LogSpelling{kDurationColumn, SIZE_MAX};
  if (key.name == "at" && key.mostly(is_level))
    return LogSpelling{kLogColumns[kLogLevel], SIZE_MAX};
  const std::optional<LogSpelling> spelling = log_column_for(key.name);
  if (!spelling) return std::nullopt;
  if (spelling->column == kLogColumns[kLogTime] &&
      (!grammar.headers.empty() || !key.mostly(is_time, 0.5)))
    return std::nullopt;
  if (spelling->column == kLogColumns[kLogLevel] && !key.mostly(is_level, 0.5)) return std::nullopt;
  // Here `name` and `target` are likelier data than a logger.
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
  grammar.needs_time = grammar.needs_time || is_usual(kLogTime, 0.6);
  if (grammar.headers.empty()) grammar.needs_level = is_usual(kLogLevel, 0.7);
  grammar.needs_message = is_usual(kLogMessage, 0.75);
}

}  // namespace

bool add_keys(std::span<const std::string_view> bodies, const LogClock& clock,
              LogGrammar& grammar) {
  std::vector<Part> keys;
  std::map<std::string_view, std::size_t> places;
  std::size_t pairs = 0;
  std::size_t words = 0;
  for (std::string_view body : bodies) {
    if (!log_words::starts_with_pair(body)) words += 4;
    for (const bool is_pairs = log_words::starts_with_pair(body); is_pairs && !body.empty();) {
      const log_words::Pair pair = log_words::take_pair(body);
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
  grammar.body = LogGrammar::Body::kPairs;
  name_keys(keys, bodies.size(), clock, grammar);
  grammar.column(kExtraColumn);
  return true;
}

}  // namespace cleave::log_draft
