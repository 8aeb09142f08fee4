#include "formats/log/words.h"

#include "formats/log/fields.h"

namespace cleave::log_words {
namespace {

constexpr std::size_t kLongestPairValue = 1024;

constexpr bool is_hex(char c) { return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f'); }

bool is_long_id(std::string_view word) {
  const auto is_part = [](char c) { return is_hex(c) || c == '-'; };
  if (word.starts_with("req-")) return word.size() > 4;
  return word.size() >= 16 && std::ranges::all_of(word, is_part) && is_hex(word[0]);
}

// Micrometer writes a trace id of 32 digits, a dash and a span id of 16.
bool is_trace_and_span(std::string_view id) { return id.size() == 49 && id[32] == '-'; }

}  // namespace

std::size_t find_closer(std::string_view text, std::size_t at, char closer) {
  // In ASCII, the opener of `]`, `}` and `>` is two below it. Quotes have escapes and do not nest.
  const char other = closer == '"' ? '\\' : static_cast<char>(closer == ')' ? '(' : closer - 2);
  for (std::size_t depth = 1;; ++at) {
    at = find_either(text, at, closer, other);
    if (at == text.size() || (text[at] == closer && --depth == 0)) return at;
    if (text[at] == other) ++(other == '\\' ? at : depth);
  }
}

bool is_trace_id(std::string_view text) {
  if (text.empty() || !is_key_text(text)) return false;
  if (is_long_id(text)) return !is_trace_and_span(text);
  const bool has_digit = std::ranges::any_of(text, is_digit);
  if (text.size() >= 6 && has_digit && !is_number(text) && std::ranges::all_of(text, is_hex)) {
    return true;
  }
  for (const std::string_view start : {"trace", "req", "txn", "corr", "tr-", "rid-"}) {
    if (has_digit && equals_ignoring_case(text.substr(0, start.size()), start)) {
      return !contains(text, "hread") && !contains(text, "andler");  // Not `RequestThread-1`.
    }
  }
  return false;
}

std::string_view find_trace_id(std::string_view context) {
  for (std::size_t at = 0; at < context.size(); ++at) {
    const std::size_t end = find_either(context, at, ',', ' ');
    const std::string_view word = context.substr(at, end - at);
    if (is_long_id(word)) return is_trace_and_span(word) ? word.substr(0, 32) : word;
    if (at > 0 && context[at - 1] == ',' && is_trace_id(word)) return word;
    at = end;
  }
  return is_trace_id(context) ? context : std::string_view();
}

std::string_view without_colours(std::string_view text, std::string& scratch) {
  std::size_t at = text.find("\x1b[");
  if (at == std::string_view::npos) return text;
  scratch.clear();
  for (; at != std::string_view::npos; at = text.find("\x1b[")) {
    const std::size_t end = text.find_first_not_of("0123456789;", at + 2);
    const bool is_colour = end < text.size() && (text[end] == 'm' || text[end] == 'K');
    scratch += text.substr(0, is_colour ? at : at + 2);
    text.remove_prefix(is_colour ? end + 1 : at + 2);
  }
  return scratch += text;
}

std::string_view rare_level(std::string_view word) {
  for (const std::string_view level : {"NOTE", "SYSTEM", "LOG", "AUDIT", "HTTP", "SILLY"}) {
    if (equals_ignoring_case(word, level)) return level;
  }
  return {};
}

std::string_view find_level(std::string_view text, LevelSearch search) {
  const auto byte = [&](std::size_t at) { return at < text.size() ? text[at] : ' '; };
  for (std::size_t at = 0; at < text.size() && text[at] != '"'; ++at) {
    if (!is_alnum(text[at])) continue;
    const std::size_t end =
        std::find_if_not(text.begin() + at, text.end(), is_alnum) - text.begin();
    const std::string_view word = text.substr(at, end - at);
    const bool in_capitals = is_capitals(word);
    // `error-handler` and `info.example` hold no level, but `app.ERROR:` and `daemon.info` do.
    const bool goes_on =
        byte(end) == '_' || byte(end) == '=' ||
        (is_among(byte(end), in_capitals ? "." : ".-/") && is_alnum(byte(end + 1)));
    const bool is_tail =
        at > 1 && is_among(text[at - 1], in_capitals ? "_/" : "_/-") && is_alnum(text[at - 2]);
    const bool is_likely = word.size() == 1   ? is_among(word[0], "TVDINWEFC")
                           : byte(end) == ':' ? in_capitals && word.size() > 2
                                              : byte(end) == ']' && !rare_level(word).empty();
    const bool is_level = (search == LevelSearch::kLoose && is_likely) ||
                          (word.size() > 2 && !known_level(word).empty());
    if (is_level && !goes_on && !is_tail) return word;
    at = end - 1;
  }
  return {};
}

bool starts_with_pair(std::string_view text) {
  const auto is_part = [](char c) { return is_key_byte(c) || c == '@' || c == '/' || c == '#'; };
  const std::size_t size = std::ranges::find_if_not(text, is_part) - text.begin();
  return size > 0 && size < text.size() && text[size] == '=';
}

Pair take_pair(std::string_view& text) {
  Pair pair;
  std::size_t end = find_either(text, 0, '=', ' ');
  if (end > 0 && end < text.size() && text[end] == '=') {
    pair.key = text.substr(0, end++);
    const std::size_t close =
        text.substr(end).starts_with('"') ? find_closer(text, end + 1, '"') : text.size();
    pair.is_quoted = close < text.size();
    const std::size_t start = pair.is_quoted ? end + 1 : end;
    end = pair.is_quoted ? close + 1 : find_either(text, end, ' ', '\t');
    pair.value = text.substr(start, (pair.is_quoted ? close : end) - start);
  } else {
    end = find_either(text, 0, ' ', ' ');
  }
  pair.text = text.substr(0, end);
  text = trim(text.substr(end));
  return pair;
}

std::string_view unescaped(std::string_view value, std::string& scratch) {
  if (!contains(value, "\\")) return value;
  scratch.clear();
  for (std::size_t at = 0; at < value.size(); ++at) {
    const std::size_t which = value[at] == '\\' && at + 1 < value.size()
                                  ? std::string_view("\"\\nrt").find(value[at + 1])
                                  : std::string_view::npos;
    scratch += which == std::string_view::npos ? value[at] : "\"\\\n\r\t"[which];
    if (which != std::string_view::npos) ++at;
  }
  return scratch;
}

std::string_view key_before(std::string_view text, std::size_t mark) {
  std::size_t start = mark;
  while (start > 0 && is_key_byte(text[start - 1])) --start;
  return text.substr(start, mark - start);
}

std::string_view value_after(std::string_view text, std::size_t mark) {
  text = text.substr(0, mark + kLongestPairValue);
  std::size_t at = mark + 1;
  if (text[mark] == ':' && at < text.size() && text[at] == ' ') ++at;
  if (at < text.size() && (text[at] == '"' || text[at] == '\'')) {
    return text.substr(at + 1, find_either(text, at + 1, text[at], text[at]) - at - 1);
  }
  std::size_t end = at;
  while (end < text.size() && (is_key_byte(text[end]) || !is_among(text[end], " \t,;&|)]}\"'")))
    ++end;
  if (end > at && is_among(text[end - 1], ".:")) --end;
  return text.substr(at, end - at);
}

bool is_duration_key(std::string_view key) {
  for (const std::string_view name : {"duration", "dur", "elapsed", "latency", "took", "cost",
                                      "response_time", "responsetime", "request_time"}) {
    if (equals_ignoring_case(key, name)) return true;
  }
  return false;
}

}  // namespace cleave::log_words
