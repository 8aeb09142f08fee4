#include "formats/log/grammar.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/serialization.h"
#include "core/strings.h"

namespace cleave {

void each_member(auto& visit, LogStep& step) {
  visit(step.kind, step.value, step.before, step.after, step.key, step.column, step.is_optional,
        step.width);
}

void each_member(auto& visit, LogHeader& header) {
  visit(header.steps, header.is_exact, header.takes_letters, header.takes_any_level);
}

void each_member(auto& visit, LogKey& key) { visit(key.key, key.column); }

void each_member(auto& visit, ClockRules& clock) {
  bool has_earliest = clock.earliest.has_value();
  std::int64_t earliest = clock.earliest.value_or(0);
  visit(clock.format, clock.order, has_earliest, earliest, clock.has_dates, clock.rollovers);
  if (has_earliest) clock.earliest = earliest;
}

void each_member(auto& visit, LogGrammar& grammar) {
  visit(grammar.names, grammar.headers, grammar.body, grammar.clock, grammar.keys,
        grammar.needs_time, grammar.needs_level, grammar.needs_message, grammar.has_colon_pairs,
        grammar.has_open_dates, grammar.has_zones, grammar.usual_start, grammar.earlier_line);
}

bool LogHeader::has(LogStep::Kind kind) const {
  return std::ranges::count(steps, kind, &LogStep::kind) > 0;
}

std::size_t LogGrammar::column(std::string_view name) {
  const auto found = std::ranges::find_if(
      names, [&](const std::string& known) { return equals_ignoring_case(known, name); });
  if (found != names.end()) return found - names.begin();
  names.emplace_back(name);
  return names.size() - 1;
}

std::size_t LogGrammar::new_column(std::string_view name) {
  const std::size_t known = names.size();
  std::size_t place = column(name);
  for (int number = 2; place < known; ++number) place = column(fmt::format("{}_{}", name, number));
  return place;
}

std::string describe_grammar(const LogGrammar& grammar) {
  if (grammar.body == LogGrammar::Body::kNothing) return "an access log";
  if (grammar.body == LogGrammar::Body::kPairs) return "a log of key=value pairs";
  if (grammar.headers.empty()) return "a log with no timestamps or levels";
  std::string fields;
  for (const LogStep& step : grammar.headers[0].steps) {
    if (step.kind == LogStep::Kind::kTag) fields += "logger ";
    fields += grammar.names[step.column] + ' ';
  }
  return fmt::format("a log with the fields '{}message'", visible(fields));
}

std::string pack_grammar(LogGrammar grammar) { return pack(std::move(grammar)); }

LogGrammar unpack_grammar(std::string_view bytes) { return unpack<LogGrammar>(bytes); }

}  // namespace cleave
