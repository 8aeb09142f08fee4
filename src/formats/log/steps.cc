#include "formats/log/steps.h"

#include "formats/log/words.h"

namespace cleave {

std::optional<std::string_view> StepCursor::take_field(const LogStep& step, std::size_t least) {
  using namespace log_words;
  const std::size_t start = at;
  if (step.width > 0) skip_spaces(step.width);
  const std::size_t first = at;
  const auto ends_at = [&](std::size_t end) {
    at = end;
    return take_after(step, start);
  };
  const bool is_word = step.kind == LogStep::Kind::kWord;
  char stop = step.after.empty() ? ' ' : step.after[0];
  if (is_word && stop == '-' && step.after.size() > 1) stop = ' ';
  if (step.kind == LogStep::Kind::kElements) {
    // A bracket within a value is escaped, so one that a space follows ends the last element.
    std::size_t end = first;
    do {
      end = find_either(line, end + 1, ' ', '"');
      if (end < line.size() && line[end] == '"') end = find_closer(line, end + 1, '"');
    } while (end < line.size() &&
             !(line[end] == ' ' && (line[end - 1] == ']' || end == first + 1)));
    if (first < line.size() && is_among(line[first], "[-") && ends_at(end))
      return line.substr(first, end - first);
    at = start;
    return std::nullopt;
  }
  if (step.kind == LogStep::Kind::kEnclosed) {
    const std::size_t end = find_closer(line, first, stop);
    if (end < line.size() && ends_at(end)) return trim(line.substr(first, end - first));
  }
  // An enclosed field comes here if its own brackets or quotes do not pair up.
  for (std::size_t end = std::max(first, least); end <= line.size(); ++end) {
    end = is_word && step.after.empty() ? find_either(line, end, '(', '[')
                                        : find_either(line, end, stop, is_word ? ' ' : stop);
    if (step.after.empty() && !is_word) end = line.size();
    if (ends_at(end)) return trim(line.substr(first, end - first));
    if (is_word && end < line.size() && line[end] == ' ') break;
    // If the marks did not match after one space, they will not after the next.
    while (!is_exact && end + 1 < line.size() && line[end] == ' ' && line[end + 1] == ' ') ++end;
  }
  at = start;
  return std::nullopt;
}

std::optional<StepCursor::Tag> StepCursor::take_tag() {
  constexpr std::size_t kLongestTag = 80;
  const std::string_view text = rest();
  std::size_t end = log_words::find_either(text.substr(0, kLongestTag), 0, '[', ':');
  if (end == 0 || end == kLongestTag || end == text.size()) return std::nullopt;
  Tag tag{text.substr(0, end)};
  const auto spaces = std::ranges::count(tag.name, ' ');
  // A program's name may have spaces on macOS, but then the tag must be complete.
  if (text[end] == '[') {
    const std::size_t close = log_words::find_closer(text, end + 1, ']');
    tag.number = text.substr(end + 1, close - end - 1);
    if (close == text.size() || !log_words::is_number(tag.number) || tag.name.ends_with(' ') ||
        (spaces > 0 && (spaces > 2 || !text.substr(close).starts_with("]:")))) {
      return std::nullopt;
    }
    end = close + 1;
  } else if (spaces > 0) {
    return std::nullopt;
  }
  StepCursor next{line, at + end};
  if (!next.take_marks(": ") && !next.take_marks(" ")) return std::nullopt;
  at = next.at;
  return tag;
}

}  // namespace cleave
