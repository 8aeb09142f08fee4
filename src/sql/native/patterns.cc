// Spark's functions that take a regular expression.
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "sql/native/function.h"
#include "sql/native/java_regex.h"

namespace cleave::sql::native {
namespace {

bool has_match(Text text, Text pattern) { return cached<JavaRegex>(pattern).find(text); }

std::size_t checked_group(const JavaRegex& regex, std::int64_t number) {
  if (number >= 0 && static_cast<std::size_t>(number) <= regex.group_count()) return number;
  fail(fmt::format("the pattern has no group {}; group 0 is the whole match", number));
}

Text extract_first(Text text, Text pattern, std::int32_t group) {
  auto& regex = cached<JavaRegex>(pattern);
  const std::size_t number = checked_group(regex, group);
  return regex.find(text) ? regex.group(text, number) : "";
}

Texts extract_all(Text text, Text pattern, std::int32_t group) {
  auto& regex = cached<JavaRegex>(pattern);
  const std::size_t number = checked_group(regex, group);
  Texts found;
  for (bool more = regex.find(text); more; more = regex.find_next(text)) {
    found.push_back(regex.group(text, number));
  }
  return found;
}

// Takes what follows a `$`. A number has as many digits as still name a group, so `$10` is group 1
// and a zero unless the pattern has ten groups.
std::size_t take_group(const JavaRegex& regex, Text& rest) {
  if (const std::size_t end = rest.find('}'); rest.starts_with('{') && end != Text::npos) {
    const std::string name(rest.substr(1, end - 1));
    rest.remove_prefix(end + 1);
    return regex.group_named(name);
  }
  if (rest.empty() || !is_digit(rest[0])) {
    fail(R"(in a replacement, $ must start a group such as $1; write r'\$' for a dollar sign)");
  }
  std::size_t number = checked_group(regex, rest[0] - '0');
  for (rest.remove_prefix(1); !rest.empty() && is_digit(rest[0]); rest.remove_prefix(1)) {
    if (number * 10 + (rest[0] - '0') > regex.group_count()) break;
    number = number * 10 + (rest[0] - '0');
  }
  return number;
}

void append_replacement(std::string& out, const JavaRegex& regex, Text text, Text rest) {
  while (!rest.empty()) {
    const char first = rest[0];
    rest.remove_prefix(1);
    if (first == '$') {
      out += regex.group(text, take_group(regex, rest));
    } else if (first == '\\') {
      if (rest.empty()) fail("a replacement cannot end in a single backslash");
      out += rest[0];
      rest.remove_prefix(1);
    } else {
      out += first;
    }
  }
}

std::string replace_all(Text text, Text pattern, Text replacement) {
  auto& regex = cached<JavaRegex>(pattern);
  std::string result;
  std::size_t copied = 0;
  for (bool more = regex.find(text); more; more = regex.find_next(text)) {
    result.append(text, copied, regex.begin() - copied);
    append_replacement(result, regex, text, replacement);
    copied = regex.end();
  }
  return std::move(result.append(text, copied));
}

// With a `limit` above 0, the last part is the rest of the text.
Texts split_at_matches(Text text, Text pattern, std::int32_t limit) {
  auto& regex = cached<JavaRegex>(pattern);
  Texts parts;
  std::size_t start = 0;
  for (bool more = regex.find(text); more && std::ssize(parts) + 1 != limit;
       more = regex.find_next(text)) {
    if (regex.end() == 0 || (pattern.empty() && regex.end() == text.size())) continue;
    parts.push_back(text.substr(start, regex.begin() - start));
    start = regex.end();
  }
  parts.push_back(text.substr(start));
  return parts;
}

TextMap text_to_map(Text text, Text between_pairs, Text within_pair) {
  TextMap entries;
  Texts keys;
  for (const Text pair : split_at_matches(text, between_pairs, -1)) {
    const Texts parts = split_at_matches(pair, within_pair, 2);
    entries.emplace_back(parts[0], parts.size() > 1 ? std::optional(parts[1]) : std::nullopt);
    keys.push_back(parts[0]);
  }
  std::ranges::sort(keys);
  if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end()) {
    fail(fmt::format("a map cannot have the key '{}' twice", visible(*twice)));
  }
  return entries;
}

}  // namespace

std::span<const Function> pattern_functions() {
  static const Function all[] = {
      function<has_match>("spark_rlike"),
      function<extract_first>("spark_regexp_extract"),
      function<extract_all>("spark_regexp_extract_all"),
      function<replace_all>("spark_regexp_replace"),
      function<split_at_matches>("spark_split"),
      function<text_to_map>("spark_str_to_map"),
  };
  return all;
}

}  // namespace cleave::sql::native
