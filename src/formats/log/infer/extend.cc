// `extend` and `extend_as_syslog` of draft.h.
#include <algorithm>
#include <array>
#include <map>

#include "formats/log/infer/draft.h"
#include "formats/log/words.h"

namespace cleave::log_draft {
namespace {

using namespace log_words;
using TailKind = LogStep::Kind;

constexpr int kMostTailParts = 10;
constexpr double kMost = 0.7;

/// The marks that `text` starts with, spelled as `take_marks` wants them.
std::string marks_of(std::string_view text) {
  text = text.substr(0, text.find_first_not_of(' ') + kMostMarks);
  if (starts_with_wide_mark(text, "】，：｜")) {
    const bool is_spaced = text.substr(kWideMarkBytes).starts_with(' ');
    return std::string(text.substr(0, kWideMarkBytes + (is_spaced ? 1 : 0)));
  }
  std::string marks;
  while (true) {
    const std::size_t spaces = std::min(text.find_first_not_of(' '), text.size());
    text.remove_prefix(spaces);
    const std::size_t size =
        std::min(text.find_first_not_of(spaces > 0 ? "]|:->~\t" : "])}>|:,;-/#\t"), text.size());
    const std::string_view run = text.substr(0, size);
    text.remove_prefix(size);
    if (const std::size_t bar = run.find_first_of("|\t"); bar != std::string_view::npos) {
      return marks += run.substr(0, bar + 1);
    }
    const bool ends_apart = text.empty() || text[0] == ' ';
    if (run.empty() || (spaces > 0 && !ends_apart && run != "]"))
      return spaces > 0 || text.empty() ? marks + ' ' : marks;
    marks += run;
    if (!ends_apart) return marks;
    // Ruby puts an empty name between its two marks.
    if (!is_among(run.back(), "])}>") && !(run == "--" && text.starts_with(" : ")))
      return marks + ' ';
  }
}

/// The marks that most of `texts` start with. Failing that, the least that they share.
std::string usual_marks(std::span<const std::string_view> texts) {
  std::map<std::string, std::size_t> counts;
  for (const std::string_view text : texts) ++counts[marks_of(text)];
  if (counts.empty()) return " ";
  const auto best =
      std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
  if (static_cast<double>(best->second) >= kMost * static_cast<double>(texts.size()))
    return best->first;
  if (starts_with_wide_mark(best->first)) return best->first.substr(0, kWideMarkBytes);
  const std::string closers = best->first.substr(0, best->first.find_first_not_of("])}>"));
  return best->first.ends_with(' ')
             ? closers + ' '
             : best->first.substr(0, std::max<std::size_t>(closers.size(), 1));
}

bool is_plain_word(std::string_view word) { return std::ranges::all_of(word, is_letter); }

bool is_name(std::string_view word) {
  const auto is_part = [](char c) { return is_key_byte(c) || is_among(c, "$:/@#<>[]()+\\"); };
  return !word.empty() && std::ranges::all_of(word, is_part) &&
         std::ranges::any_of(word, is_letter);
}

bool is_data_file(std::string_view word) {
  constexpr std::array<std::string_view, 14> kEndings = {
      ".csv", ".txt", ".json", ".yaml", ".yml",     ".xml", ".pdf",
      ".log", ".gz",  ".zip",  ".xlsx", ".parquet", ".png", ".jpg"};
  return std::ranges::any_of(kEndings, [&](std::string_view end) { return word.ends_with(end); });
}

bool has_inner_capital(std::string_view word) {
  return word.size() > 1 && std::ranges::any_of(word.substr(1), is_upper) &&
         !std::ranges::all_of(word, is_upper);
}

class Extender {
 public:
  explicit Extender(Draft& draft) : draft_(draft), cursors_(draft.cursors) {}

  void take_anchor_marks() {
    std::vector<std::string_view> rests;
    for (const StepCursor& cursor : cursors_) rests.push_back(cursor.rest());
    std::string& after = draft_.parts.back().step.after;
    after = usual_marks(rests);
    for (StepCursor& cursor : cursors_) cursor.take_marks(after);
    confirm();
  }

  void run() {
    has_logger_ = std::ranges::any_of(draft_.parts, [](const Part& part) {
      return part.step.kind == TailKind::kWord && part.mostly(is_dotted_name);
    });
    for (int added = 0; added < kMostTailParts && !is_done_; ++added) {
      const bool is_late = added > 0 &&
                           (last_marks().ends_with("- ") || last_marks().ends_with(": ")) &&
                           !last_marks().ends_with("--- ");
      if (!take_bracket(is_late) && !take_delimited() && !take_tag(0.3) && !take_word(is_late))
        break;
    }
    draft_.parts.resize(confirmed_);
  }

  bool take_syslog(bool has_syslog_stamp) {
    const Part host = trial({.after = " "});
    const auto is_host = [](std::string_view word) {
      return !word.empty() && is_alnum(word[0]) && !is_number(word) && !word.ends_with(':') &&
             !is_among('[', word) && !find_level(word, true);
    };
    if (!host.mostly(is_host, 0.9) || !is_usual(host)) return false;
    accept(host, "host");
    return take_tag(has_syslog_stamp || host.is_constant() ? 0 : 0.1, has_syslog_stamp);
  }

 private:
  [[nodiscard]] const std::string& last_marks() const { return draft_.parts.back().step.after; }

  [[nodiscard]] bool is_usual(const Part& part, double share = kMost) const {
    return static_cast<double>(part.values.size()) >= share * static_cast<double>(cursors_.size());
  }

  /// What `step` would take from each line. `ahead_` is where that would leave the cursors.
  Part trial(LogStep step) {
    Part part{std::move(step)};
    part.step.is_optional = true;
    ahead_ = cursors_;
    for (StepCursor& cursor : ahead_) {
      StepCursor next = cursor;
      const auto value =
          next.take_marks(part.step.before) ? next.take_field(part.step) : std::nullopt;
      if (!value || (part.step.value == LogStep::Value::kId && !is_trace_id(*value))) continue;
      part.values.push_back(*value);
      cursor = next;
    }
    return part;
  }

  /// It stays only if `confirm` follows, now or after a later part.
  void accept(Part part, std::string name = "") {
    part.name = std::move(name);
    draft_.parts.push_back(std::move(part));
    cursors_ = ahead_;
  }

  bool confirm() {
    confirmed_ = draft_.parts.size();
    return true;
  }

  bool take_bracket(bool is_late) {
    for (const char opener : {'[', '(', '{', '<'}) {
      std::vector<std::string_view> ends;
      for (const StepCursor& cursor : cursors_) {
        const std::string_view rest = cursor.rest();
        const std::size_t end =
            rest.starts_with(opener) ? find_closer(rest, 1, closer_of(opener)) : rest.size();
        if (end < rest.size()) ends.push_back(rest.substr(end));
      }
      if (ends.empty()) continue;
      LogStep step{.kind = TailKind::kEnclosed, .before = {opener}, .after = usual_marks(ends)};
      if (!step.after.starts_with(closer_of(opener))) continue;
      Part part = trial(step);
      const bool is_known = part.mostly(is_number) || part.mostly(is_caller);
      const bool is_context =
          part.mostly([](std::string_view value) { return !find_trace_id(value).empty(); }, 0.3);
      const bool is_field =
          (opener == '[' || opener == '(' || is_known) && (!is_late || is_context);
      if (!is_field || (!is_usual(part) && common_key(part).empty())) {
        // Some records have a trace id, and others none.
        step.value = LogStep::Value::kId;
        part = trial(step);
        if (part.values.empty() || opener != '[') continue;
      }
      part.opener = opener;
      const bool follows_guess = confirmed_ < draft_.parts.size();
      const bool confirms =
          !follows_guess || draft_.parts.back().mostly(is_number) || is_known || is_context;
      accept(std::move(part));
      return !confirms || confirm();
    }
    return false;
  }

  /// `|Step_LSC|30002312|`, or the `:root:` of Python's default layout.
  bool take_delimited() {
    const char mark = last_marks().empty() ? ' ' : last_marks().back();
    if (!is_among(mark, "|\t:;,") || (mark == ':' && has_logger_)) return false;
    const Part part = trial({.kind = TailKind::kFree, .after = {mark}});
    const auto is_one_word = [](std::string_view value) { return !is_among(' ', value); };
    if (!is_usual(part, 0.85) || !part.mostly(is_one_word)) return false;
    has_logger_ = has_logger_ || mark == ':';
    is_done_ = mark == ':';
    accept(part);
    return confirm();
  }

  bool take_tag(double numbered_share, bool is_expected = false) {
    Part part{{.kind = TailKind::kTag, .is_optional = true}};
    std::size_t numbered = 0;
    ahead_ = cursors_;
    for (StepCursor& cursor : ahead_) {
      const auto tag = cursor.take_tag();
      if (!tag || !known_level(tag->name).empty() ||
          !is_name(tag->name.substr(0, tag->name.find(' '))))
        continue;
      part.values.push_back(tag->name);
      numbered += tag->number.empty() ? 0 : 1;
    }
    const auto is_program = [](std::string_view name) { return !is_upper(name[0]); };
    if (has_logger_ || !is_usual(part, is_expected ? 0.5 : kMost) ||
        static_cast<double>(numbered) < numbered_share * static_cast<double>(part.values.size()) ||
        (numbered == 0 && !is_expected && !part.mostly(is_program, 0.5))) {
      return false;
    }
    accept(std::move(part));
    is_done_ = true;
    return confirm();
  }

  /// The word that most lines go on with, and the marks after it.
  Part next_word() {
    std::vector<std::string_view> ends;
    std::size_t padded = 0;
    std::size_t bracketed = 0;
    for (const StepCursor& cursor : cursors_) {
      const std::string_view rest = cursor.rest();
      std::size_t end = std::min(rest.find_first_of(" |\t"), rest.size());
      const std::size_t digits = rest.find_first_not_of("0123456789");
      const std::size_t open = rest.find('(');
      if (digits > 0 && digits < end && rest[digits] == '#') end = digits;
      while (end > 0 && is_among(rest[end - 1], ":];") &&
             !(rest[end - 1] == ']' && is_among('[', rest.substr(0, end))))
        --end;
      // logcat: ActivityManager( 1702):
      if (open < 40 && is_number(trim(rest.substr(open + 1, rest.find("):") - open - 1))))
        ++bracketed;
      padded += rest.substr(end).starts_with("  ") ? 1 : 0;
      ends.push_back(rest.substr(end));
    }
    is_padded_ = 10 * padded >= 7 * cursors_.size();
    return trial({.after = 10 * bracketed >= 9 * cursors_.size() ? "" : usual_marks(ends)});
  }

  bool take_word(bool is_late) {
    Part part = next_word();
    const std::string marks = part.step.after;
    const bool is_marked = marks != " ";
    const bool is_firm = is_marked && marks != ", " && marks != "; " && marks != "/";
    const bool is_dotted = part.mostly(is_dotted_name, 0.6) && part.mostly(is_name) &&
                           (is_marked || !part.mostly(is_data_file, 0.6));
    if (!is_usual(part) || (is_marked && !is_firm)) return false;
    const std::string key = common_key(part);
    if (!key.empty() || part.mostly(is_trace_id, 0.9)) {
      const auto spelling =
          key.empty() ? std::nullopt : log_column_for(key.substr(0, key.size() - 1));
      const bool is_trace = key.empty() || (spelling && spelling->column == kLogColumns[kLogTrace]);
      // Pairs to the end of the line are logfmt, and a trace id among words is found there.
      if (is_late || (key.empty() && !is_marked &&
                      !part.mostly([](auto value) { return value.size() >= 16; })))
        return false;
      if (key.empty()) part.step.value = LogStep::Value::kId;
      accept(std::move(part));
      return !(is_firm || (is_trace && key.empty())) || confirm();
    }
    if (part.mostly(is_caller) && !is_late) {
      accept(std::move(part));
      return confirm();
    }
    if (part.mostly(is_number, 0.95) && !is_late) {
      part.step.value = LogStep::Value::kDigits;
      const bool is_spaced = is_padded_ || (marks.size() > 1 && !marks.starts_with(':')) ||
                             (is_firm && last_marks() == "#");
      accept(std::move(part));
      return !is_spaced || confirm();
    }
    if (has_logger_ || !part.mostly(is_name) ||
        (is_late && !(is_firm && (is_dotted || marks == last_marks()))))
      return false;
    if (part.mostly(is_exception_name, 0.5)) return false;
    // Only many lines, which all have it, can tell `root: started` from `failed: no space`.
    const bool is_prose = marks == ": " && part.mostly(is_plain_word) &&
                          !part.mostly(has_inner_capital, 0.5) &&
                          (cursors_.size() < 3 || !is_usual(part, 0.9));
    const bool is_column = is_padded_ && !is_marked && cursors_.size() > 1;
    if ((is_firm && !is_prose) || is_dotted || is_column) {
      has_logger_ = true;
      is_done_ = marks.ends_with("- ") || marks.ends_with(": ");
      accept(std::move(part), "logger");
      return confirm();
    }
    // It may be a thread, if more of the header follows.
    const auto is_thread = [](std::string_view word) {
      return word == "main" || !is_plain_word(word) || has_inner_capital(word);
    };
    const auto meets_pair = [](const StepCursor& cursor) {
      return starts_with_pair(cursor.rest());
    };
    const bool may_be_field = part.mostly(is_thread) || std::ranges::all_of(ahead_, meets_pair);
    if (is_marked || !may_be_field || draft_.parts.size() > confirmed_ + 1) return false;
    accept(std::move(part));
    return true;
  }

  Draft& draft_;
  std::vector<StepCursor> cursors_;
  std::vector<StepCursor> ahead_;
  std::size_t confirmed_ = 0;
  bool has_logger_ = false;
  bool is_padded_ = false;
  bool is_done_ = false;
};

}  // namespace

void extend(Draft& draft) {
  Extender extender(draft);
  extender.take_anchor_marks();
  extender.run();
}

bool extend_as_syslog(Draft& draft, bool has_syslog_stamp) {
  Draft trial = draft;
  Extender extender(trial);
  extender.take_anchor_marks();
  if (!extender.take_syslog(has_syslog_stamp)) return false;
  draft = std::move(trial);
  return true;
}

}  // namespace cleave::log_draft
