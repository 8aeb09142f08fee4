// Finds the fields between a header's last anchor and the message. `Extender::run` has the steps.
#include <re2/re2.h>

#include <map>

#include "formats/log/infer/draft.h"

namespace cleave::log_draft {
namespace {

constexpr int kMostAddedParts = 10;
constexpr double kUsualShare = 0.7;       // Of lines, for a field or its marks to be in the header.
constexpr double kDelimitedShare = 0.85;  // More, since messages have bars and colons too.
constexpr double kNearlyAll = 0.9;        // For a host or an id, which a word may resemble.
constexpr double kNumberShare = 0.95;     // Many messages start with a count.
constexpr double kTracedShare = 0.3;      // Background work has no trace id.
constexpr double kFileNameShare = 0.6;    // `config.yaml loaded` has no logger.
constexpr double kSyslogPidShare = 0.1;   // Of tags after a host. The kernel's have no pid.
constexpr double kTagPidShare = 0.3;      // Of tags with no host, unlike `failed: no space`.
constexpr std::size_t kLongestLogcatTag = 40;
constexpr std::size_t kLeastBareIdBytes = 16;  // A shorter id with no marks may start a message.
constexpr std::size_t kLeastLinesForWord = 3;  // To tell `root: started` from `failed: no space`.

// The marks that `text` starts with, in the form that `StepCursor::take_marks` takes.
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
    // Ruby's logger writes `INFO -- : text` if the program has no name.
    if (!is_among(run.back(), "])}>") && !(run == "--" && text.starts_with(" : ")))
      return marks + ' ';
  }
}

// The marks that most of `texts` start with. If they differ, only the start of the commonest.
std::string usual_marks(std::span<const std::string_view> texts) {
  std::map<std::string, std::size_t> counts;
  for (const std::string_view text : texts) ++counts[marks_of(text)];
  const auto best =
      std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
  if (is_share(best->second, kUsualShare, texts.size())) return best->first;
  if (starts_with_wide_mark(best->first)) return best->first.substr(0, kWideMarkBytes);
  const std::string closers = best->first.substr(0, best->first.find_first_not_of("])}>"));
  return best->first.ends_with(' ')
             ? closers + ' '
             : best->first.substr(0, std::max<std::size_t>(closers.size(), 1));
}

bool is_name(std::string_view word) {
  const auto is_part = [](char c) { return is_key_byte(c) || is_among(c, "$:/@#<>[]()+\\"); };
  return !word.empty() && std::ranges::all_of(word, is_part) &&
         std::ranges::any_of(word, is_letter);
}

bool is_data_file(std::string_view word) {
  static const RE2 ending(R"(\.(csv|txt|json|ya?ml|xml|pdf|log|gz|zip|xlsx|parquet|png|jpg)$)");
  return RE2::PartialMatch(word, ending);
}

bool has_inner_capital(std::string_view word) {
  return word.size() > 1 && std::ranges::any_of(word.substr(1), is_upper) && !is_capitals(word);
}

bool ends_header(std::string_view marks) { return marks.ends_with("- ") || marks.ends_with(": "); }

class Extender {
 public:
  // Starts by taking the marks after the last anchor.
  explicit Extender(Draft& draft) : draft_(draft), cursors_(draft.cursors) {
    std::vector<std::string_view> rests;
    for (const StepCursor& cursor : cursors_) rests.push_back(cursor.rest());
    std::string& after = draft_.parts.back().step.after;
    after = usual_marks(rests);
    for (StepCursor& cursor : cursors_) cursor.take_marks(after);
  }

  void run() {
    has_logger_ = std::ranges::any_of(draft_.parts, [](const Part& part) {
      return part.is(Kind::kWord) && part.mostly(is_dotted_name);
    });
    for (int added = 0; added < kMostAddedParts && !is_done_; ++added) {
      // The message most often starts after ` - ` or `: `, but not after Spring Boot's `--- `.
      const bool follows_separator =
          added > 0 && ends_header(last_marks()) && !last_marks().ends_with("--- ");
      const bool found = take_bracket(follows_separator) || take_delimited() ||
                         take_tag(kTagPidShare) || take_word(follows_separator);
      if (!found) break;
    }
    draft_.parts.resize(confirmed_);
  }

  bool take_syslog(bool has_syslog_stamp) {
    Part host = try_step({.after = " "});
    const auto is_host = [](std::string_view word) {
      return !word.empty() && is_alnum(word[0]) && !is_number(word) && !word.ends_with(':') &&
             !is_among('[', word) && find_level(word, LevelSearch::kLoose).empty();
    };
    if (!host.mostly(is_host, kNearlyAll) || !is_usual(host)) return false;
    host.name = "host";
    accept(host, false);
    return take_tag(has_syslog_stamp || host.is_constant() ? 0 : kSyslogPidShare, has_syslog_stamp);
  }

 private:
  [[nodiscard]] const std::string& last_marks() const { return draft_.parts.back().step.after; }

  [[nodiscard]] bool is_usual(const Part& part, double share = kUsualShare) const {
    return is_share(part.values.size(), share, cursors_.size());
  }

  // What `step` would take from each line. `ahead_` is where that would leave the cursors.
  Part try_step(LogStep step) {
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

  // A part that is not sure stays only if a sure one follows it.
  bool accept(Part part, bool is_sure = true) {
    draft_.parts.push_back(std::move(part));
    cursors_ = ahead_;
    if (is_sure) confirmed_ = draft_.parts.size();
    return true;
  }

  bool take_bracket(bool follows_separator) {
    for (const char opener : {'[', '(', '{', '<'}) {
      std::vector<std::string_view> ends;
      for (const StepCursor& cursor : cursors_) {
        const std::string_view rest = cursor.rest();
        const std::size_t end =
            rest.starts_with(opener) ? find_closer(rest, 1, closer_of(opener)) : rest.size();
        if (end < rest.size()) ends.push_back(rest.substr(end));
      }
      if (ends.empty()) continue;
      LogStep step{.kind = Kind::kEnclosed, .before = {opener}, .after = usual_marks(ends)};
      if (!step.after.starts_with(closer_of(opener))) continue;
      Part part = try_step(step);
      const bool is_known = part.mostly(is_number) || part.mostly(is_caller);
      const bool is_context = part.mostly(
          [](std::string_view value) { return !find_trace_id(value).empty(); }, kTracedShare);
      const bool is_field =
          (opener == '[' || opener == '(' || is_known) && (!follows_separator || is_context);
      if (!is_field || (!is_usual(part) && common_key(part).empty())) {
        // Some records have a trace id, and others none.
        step.value = LogStep::Value::kId;
        part = try_step(step);
        if (part.values.empty() || opener != '[') continue;
      }
      part.opener = opener;
      const bool follows_guess =
          confirmed_ < draft_.parts.size() && !draft_.parts.back().mostly(is_number);
      return accept(std::move(part), !follows_guess || is_known || is_context);
    }
    return false;
  }

  // NLog's `|Shop.Users|`, or the `:root:` of Python's default layout.
  bool take_delimited() {
    const char mark = last_marks().empty() ? ' ' : last_marks().back();
    if (!is_among(mark, "|\t:;,") || (mark == ':' && has_logger_)) return false;
    const Part part = try_step({.kind = Kind::kFree, .after = {mark}});
    const auto is_one_word = [](std::string_view value) { return !is_among(' ', value); };
    if (!is_usual(part, kDelimitedShare) || !part.mostly(is_one_word)) return false;
    is_done_ = mark == ':';
    return accept(part);
  }

  // Syslog's `cron[7]: `. At least `pid_share` of the tags must have the number.
  bool take_tag(double pid_share, bool is_expected = false) {
    Part part{{.kind = Kind::kTag, .is_optional = true}};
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
    if (has_logger_ || !is_usual(part, is_expected ? kHalf : kUsualShare) ||
        (pid_share > 0 && !is_share(numbered, pid_share, part.values.size())) ||
        (numbered == 0 && !is_expected && !part.mostly(is_program, kHalf))) {
      return false;
    }
    is_done_ = true;
    return accept(std::move(part));
  }

  // The word that most lines go on with, and the marks after it.
  Part next_word() {
    std::vector<std::string_view> ends;
    std::size_t padded = 0;
    std::size_t bracketed = 0;
    for (const StepCursor& cursor : cursors_) {
      const std::string_view rest = cursor.rest();
      std::size_t end = std::min(rest.find_first_of(" |\t"), rest.size());
      const std::size_t digits = rest.find_first_not_of("0123456789");
      const std::size_t open = rest.find('(');
      if (digits > 0 && digits < end && rest[digits] == '#') end = digits;  // nginx's `29#30:`
      while (end > 0 && is_among(rest[end - 1], ":];") &&
             !(rest[end - 1] == ']' && is_among('[', rest.substr(0, end))))
        --end;
      // Android's `logcat -v time` writes `Tag( 42):`.
      if (open < kLongestLogcatTag &&
          is_number(trim(rest.substr(open + 1, rest.find("):") - open - 1))))
        ++bracketed;
      padded += rest.substr(end).starts_with("  ") ? 1 : 0;
      ends.push_back(rest.substr(end));
    }
    is_padded_ = is_share(padded, kUsualShare, cursors_.size());
    return try_step(
        {.after = is_share(bracketed, kNearlyAll, cursors_.size()) ? "" : usual_marks(ends)});
  }

  bool take_word(bool follows_separator) {
    Part part = next_word();
    const std::string& marks = part.step.after;
    if (!is_usual(part) || marks == ", " || marks == "; " || marks == "/") return false;
    // Pairs that run on to the end of the line belong to the message, so a pair is sure only if
    // marks follow it.
    if (!common_key(part).empty()) return !follows_separator && accept(part, marks != " ");
    if (part.mostly(is_trace_id, kNearlyAll)) {
      const auto is_long = [](std::string_view id) { return id.size() >= kLeastBareIdBytes; };
      part.step.value = LogStep::Value::kId;
      return !follows_separator && (marks != " " || part.mostly(is_long)) && accept(part);
    }
    if (!follows_separator && part.mostly(is_caller)) return accept(part);
    if (!follows_separator && part.mostly(is_number, kNumberShare)) {
      part.step.value = LogStep::Value::kDigits;
      return accept(part, is_padded_ || (marks.size() > 1 && !marks.starts_with(':')) ||
                              (marks != " " && last_marks() == "#"));
    }
    if (has_logger_ || !part.mostly(is_name) || part.mostly(is_exception_name, kHalf)) return false;
    // After a separator, a name needs one of its own, as in Python's ` - shop - `.
    const bool is_separated = marks != " " && (is_logger_name(part) || marks == last_marks());
    return (!follows_separator || is_separated) && (take_logger(part) || take_thread(part));
  }

  bool take_logger(Part part) {
    const std::string& marks = part.step.after;
    const bool is_prose = marks == ": " && part.mostly(is_letters) &&
                          !part.mostly(has_inner_capital, kHalf) &&
                          (cursors_.size() < kLeastLinesForWord || !is_usual(part, kNearlyAll));
    const bool is_dotted =
        is_logger_name(part) && (marks != " " || !part.mostly(is_data_file, kFileNameShare));
    // With no marks after it, padding sets a logger apart, as log4j's `%-20c %m` does.
    const bool is_set_apart = marks == " " ? is_padded_ && cursors_.size() > 1 : !is_prose;
    if (!is_dotted && !is_set_apart) return false;
    has_logger_ = true;
    is_done_ = ends_header(marks);
    part.name = "logger";
    return accept(part);
  }

  // A bare word may be the thread, if more of the header follows it.
  bool take_thread(const Part& part) {
    const auto is_thread = [](std::string_view word) {
      return word == "main" || !is_letters(word) || has_inner_capital(word);
    };
    const auto meets_pair = [](const StepCursor& next) { return starts_with_pair(next.rest()); };
    return part.step.after == " " && draft_.parts.size() <= confirmed_ + 1 &&
           (part.mostly(is_thread) || std::ranges::all_of(ahead_, meets_pair)) &&
           accept(part, false);
  }

  Draft& draft_;
  std::vector<StepCursor> cursors_;
  std::vector<StepCursor> ahead_;
  std::size_t confirmed_ = draft_.parts.size();  // How many parts are sure.
  bool has_logger_ = false;
  bool is_padded_ = false;  // Several spaces follow the word that `next_word` found.
  bool is_done_ = false;
};

}  // namespace

void extend(Draft& draft) { Extender(draft).run(); }

bool extend_as_syslog(Draft& draft, bool has_syslog_stamp) {
  return Extender(draft).take_syslog(has_syslog_stamp);
}

}  // namespace cleave::log_draft
