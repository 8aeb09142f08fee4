// Splits lines into fields and marks, and groups the lines that have the same marks.
#include <map>

#include "formats/log/infer/draft.h"

namespace cleave::log_draft {
namespace {

constexpr std::size_t kMostOutlineParts = 40;

class Outliner {
 public:
  Outliner(const AnchoredLine& line, bool to_line_end)
      : text_(line.text), to_line_end_(to_line_end) {
    for (const Anchor& anchor : line.anchors) {
      take_fields(anchor.at, true);
      add({anchor.kind}, text_.substr(anchor.at, anchor.size));
      at_ = anchor.at + anchor.size;
    }
    if (to_line_end) take_fields(text_.size(), false);
    parts.back().step.after = marks_;
  }

  // Equal for lines with the same outline.
  [[nodiscard]] std::string key() const {
    std::string key;
    for (const Part& part : parts) {
      key += part.step.before + static_cast<char>(part.step.kind) + part.step.after;
    }
    return key;
  }

  std::vector<Part> parts;

 private:
  // Padding varies from line to line. So a space is kept only as the last mark, and not after an
  // opening bracket or a bar.
  void add_mark(char mark) {
    if (marks_.ends_with(' ')) marks_.pop_back();
    const bool is_padding = marks_.empty()
                                ? parts.empty()
                                : closer_of(marks_.back()) != 0 || is_among(marks_.back(), "|\t");
    const bool is_kept = (mark != ' ' || !is_padding) && marks_.size() < kMostMarks;
    do {
      if (is_kept) marks_ += text_[at_];
    } while (++at_ < text_.size() && continues_character(text_[at_]));
  }

  void add(LogStep step, std::string_view value, char opener = 0) {
    (parts.empty() ? step.before : parts.back().step.after) = std::exchange(marks_, "");
    parts.push_back({std::move(step), {trim(value)}, opener});
  }

  bool take_enclosed(std::string_view text) {
    const char opener = text[at_];
    const char closer = opener == '"' ? '"' : closer_of(opener);
    const std::size_t end = closer == 0 ? text.size() : find_closer(text, at_ + 1, closer);
    if (end == text.size()) return false;
    add_mark(opener);
    const std::string_view value = text.substr(at_, end - at_);
    const bool is_priority = is_number(value) && text_.starts_with('<') && at_ == 1;
    add({is_priority ? Kind::kPriority : Kind::kEnclosed}, value, opener);
    at_ = end;
    add_mark(closer);
    return true;
  }

  // Between two bars or two tabs, a field may be empty or have spaces.
  bool take_delimited(std::string_view text) {
    const char mark = marks_.empty() ? '\0' : marks_.back();
    const std::size_t end =
        mark == '|' || mark == '\t' ? text.find(mark, at_) : std::string_view::npos;
    if (end == std::string_view::npos) return false;
    add({Kind::kFree}, text.substr(at_, end - at_));
    at_ = end;
    return true;
  }

  void take_word(std::string_view text, bool ends_at_anchor) {
    std::size_t end = std::min(text.find_first_of(to_line_end_ ? " \t" : " \t|", at_), text.size());
    const std::size_t bracket = text.substr(0, end).find('[', at_ + 1);
    if (bracket != std::string_view::npos && !to_line_end_) end = bracket;
    for (std::size_t wide = at_; wide < end && !to_line_end_; ++wide) {
      if (starts_with_wide_mark(text.substr(wide))) end = wide;
    }
    const bool touches_anchor = ends_at_anchor && end == text.size();
    std::string_view word = text.substr(at_, end - at_);
    while (!word.empty() &&
           (touches_anchor ? !is_alnum(word.back()) : is_among(word.back(), ":,;]"))) {
      word.remove_suffix(1);
    }
    const bool is_null = word == "-" && to_line_end_;  // An empty field of an access log.
    const bool is_text =
        std::ranges::any_of(word, [](char c) { return is_alnum(c) || (c & 0x80) != 0; });
    const bool is_attached =
        at_ > 0 && !is_blank(text[at_ - 1]) && !is_alnum(text[at_]) && marks_.empty();
    const bool starts_with_mark =
        closer_of(text[at_]) != 0 || (!to_line_end_ && is_among(text[at_], "#:,;"));
    if ((!is_text && !is_null) || is_attached || starts_with_mark) return add_mark(text[at_]);
    add({Kind::kWord}, word);
    at_ += word.size();
  }

  void take_fields(std::size_t end, bool ends_at_anchor) {
    const std::string_view text = text_.substr(0, end);
    while (at_ < end && parts.size() < kMostOutlineParts) {
      if (text[at_] == ' ') {
        add_mark(' ');
      } else if (!take_delimited(text) && !take_enclosed(text)) {
        take_word(text, ends_at_anchor);
      }
    }
  }

  std::string_view text_;
  bool to_line_end_;
  std::size_t at_ = 0;
  std::string marks_;
};

}  // namespace

std::vector<Draft> outline(std::span<const AnchoredLine> lines, std::size_t most,
                           bool to_line_end) {
  std::vector<Draft> drafts;
  std::map<std::string, std::size_t> places;
  for (const AnchoredLine& line : lines) {
    Outliner outliner(line, to_line_end);
    const auto [place, is_new] = places.emplace(outliner.key(), drafts.size());
    if (is_new) drafts.push_back({outliner.parts});
    Draft& draft = drafts[place->second];
    for (std::size_t at = 0; !is_new && at < draft.parts.size(); ++at) {
      draft.parts[at].values.push_back(outliner.parts[at].values[0]);
    }
    const Anchor& last = line.anchors.back();
    draft.cursors.push_back({line.text, to_line_end ? line.text.size() : last.at + last.size});
  }
  std::ranges::stable_sort(drafts, std::greater(),
                           [](const Draft& draft) { return draft.cursors.size(); });
  drafts.resize(std::min(drafts.size(), most));
  return drafts;
}

}  // namespace cleave::log_draft
