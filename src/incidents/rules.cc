#include "incidents/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/setting.h"
#include "core/strings.h"
#include "formats/log/fields.h"
#include "incidents/shipped_rules.h"

namespace cleave::incidents {
namespace {

using Kind = Setting::Kind;

constexpr std::size_t kMostRuleFileBytes = 1 << 20;
constexpr double kLongestMilliseconds = 366 * 86'400e3;

void check_keys(const Setting& map, const std::vector<std::string>& known) {
  for (const Setting& entry : map.children) entry.require_key_among(known);
}

const std::string& text_in(const Setting& setting) {
  if (setting.kind != Kind::kScalar || setting.text.empty()) {
    setting.refuse("some text is needed here; put it in single quotes if it holds punctuation");
  }
  return setting.text;
}

/// One pattern, or a list.
std::vector<std::string> patterns_in(const Setting& setting) {
  const bool is_list = setting.kind == Kind::kList && !setting.children.empty();
  std::vector<std::string> patterns;
  for (const Setting& item : is_list ? std::span(setting.children) : std::span(&setting, 1)) {
    patterns.push_back(text_in(item));
    if (const std::string fault = Patterns::syntax_error_in(item.text); !fault.empty()) {
      item.refuse(fmt::format("this is not a regular expression ({})", visible(fault)));
    }
  }
  return patterns;
}

bool is_first_choice(const Setting& setting, std::string_view first, std::string_view second) {
  const std::string word = lower_case(text_in(setting));
  if (word != first && word != second) {
    setting.refuse(fmt::format("{} takes {} or {}", setting.key, first, second));
  }
  return word == first;
}

/// A rule that is switched off has no `error`.
Rule rule_in(const Setting& map) {
  if (map.kind != Kind::kMap) map.refuse("a rule has the keys name, error, after and within");
  check_keys(map, {"name", "meaning", "error", "after", "within", "scope", "enabled"});
  Rule rule;
  bool is_enabled = true;
  for (const Setting& entry : map.children) {
    if (entry.key == "name") rule.name = text_in(entry);
    if (entry.key == "meaning") rule.meaning = text_in(entry);
    if (entry.key == "error") rule.error = patterns_in(entry);
    if (entry.key == "after") rule.after = patterns_in(entry);
    if (entry.key == "scope") rule.is_source_wide = is_first_choice(entry, "source", "incident");
    if (entry.key == "enabled") is_enabled = is_first_choice(entry, "true", "false");
    if (entry.key != "within") continue;
    const std::optional<std::int64_t> span = parse_span(entry.text);
    if (!span) entry.refuse(fmt::format("within takes {}", kSpanWanted));
    rule.within = *span;
  }
  if (rule.name.empty()) map.refuse("this rule has no name");
  if (!is_enabled) return {.name = rule.name};
  if (rule.error.empty()) map.refuse("this rule has no error, the pattern that it explains");
  if (rule.after.empty() == static_cast<bool>(map["within"])) {
    map.refuse("after and within go together: what must precede the error, and by how long");
  }
  return rule;
}

void merge_rules(std::vector<Rule>& rules, const Setting& file) {
  if (file.kind == Kind::kMap) check_keys(file, {"rules"});
  const Setting& list = file["rules"] ? file["rules"] : file;
  if (list.kind != Kind::kList) list.refuse("a rules file has a list of rules under 'rules:'");
  std::vector<Rule> added;
  added.reserve(list.children.size());
  for (const Setting& item : list.children) added.push_back(rule_in(item));
  std::erase_if(rules,
                [&](const Rule& old) { return std::ranges::count(added, old.name, &Rule::name); });
  std::erase_if(added, [](const Rule& rule) { return rule.error.empty(); });
  rules.insert(rules.begin(), added.begin(), added.end());
  if (rules.size() > Patterns::kMost) {
    list.refuse(fmt::format("this makes {} rules with the shipped ones, and the most is {}",
                            rules.size(), Patterns::kMost));
  }
}

std::vector<Rule> load_rules(const std::vector<std::string>& files) {
  std::vector<Rule> rules;
  merge_rules(rules, parse_yaml(kShippedRules, "the shipped rules"));
  for (const std::string& path : files) {
    merge_rules(rules, parse_yaml(read_settings_file(path, kMostRuleFileBytes), path));
  }
  return rules;
}

auto patterns_of(const std::vector<Rule>& rules, std::vector<std::string> Rule::* which) {
  std::vector<std::vector<std::string>> patterns;
  patterns.reserve(rules.size());
  for (const Rule& rule : rules) patterns.push_back(rule.*which);
  return patterns;
}

}  // namespace

Rules::Rules(const std::vector<std::string>& files)
    : list(load_rules(files)),
      errors(patterns_of(list, &Rule::error)),
      precursors(patterns_of(list, &Rule::after)) {}

std::optional<double> milliseconds_in(std::string_view text, std::string_view unit) {
  const std::optional<std::string> digits = to_milliseconds(text, unit);
  if (!digits) return std::nullopt;
  double milliseconds = 0;
  std::from_chars(digits->data(), digits->data() + digits->size(), milliseconds);
  return milliseconds;
}

std::optional<std::int64_t> parse_span(std::string_view text) {
  const std::optional<double> milliseconds = milliseconds_in(text, "s");
  if (!milliseconds || *milliseconds > kLongestMilliseconds) return std::nullopt;
  return std::llround(*milliseconds * 1000);
}

}  // namespace cleave::incidents
