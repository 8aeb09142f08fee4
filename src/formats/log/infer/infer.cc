// `infer_grammar` of grammar.h: tells what kind of log a sample is, and drafts its headers.
#include <algorithm>

#include "formats/log/infer/draft.h"
#include "formats/log/words.h"

namespace cleave::log_draft {
namespace {

using PartKind = LogStep::Kind;

constexpr std::size_t kMostDraftedLines = 400;
constexpr std::size_t kHeaderReach = 200;
constexpr std::size_t kMostHeaders = 4;
constexpr std::size_t kMostPartsToLevel = 12;

std::size_t count_lines_of(std::span<const Draft> drafts) {
  std::size_t lines = 0;
  for (const Draft& draft : drafts) lines += draft.cursors.size();
  return lines;
}

/// Words with only spaces around them and only letters in them, as a sentence has.
std::size_t count_prose(const Draft& draft) {
  return std::ranges::count_if(draft.parts, [](const Part& part) {
    return part.step.kind == PartKind::kWord && part.step.after == " " &&
           part.mostly([](std::string_view word) {
             return word != "main" && std::ranges::all_of(word, is_letter) &&
                    !std::ranges::all_of(word, is_upper);
           });
  });
}

/// The start of a stack trace, whose message may hold anything.
bool is_exception(const Part& first) {
  return first.step.kind == PartKind::kWord &&
         (first.values[0] == "Caused" ||
          (first.step.after.starts_with(':') && first.mostly(is_exception_name, 0.3)));
}

/// What follows the last anchor in each line, if that is mostly logfmt with the message in it.
std::vector<std::string_view> keyed_messages(const Draft& draft) {
  std::vector<std::string_view> bodies;
  for (const StepCursor& cursor : draft.cursors) {
    const std::string_view body = trim(cursor.rest());
    if (log_words::starts_with_pair(body) && body.find("msg=") != std::string_view::npos)
      bodies.push_back(body);
  }
  if (!is_share(bodies.size(), 0.8, draft.cursors.size())) bodies.clear();
  return bodies;
}

class Inferrer {
 public:
  Inferrer(std::span<const std::string_view> lines, const ClockRules& rules) : clock_(rules) {
    grammar_.clock = rules;
    for (const std::string_view line : lines) {
      if (!trim(line).empty() && line[0] != '\t' && !line.starts_with("    ")) all_.push_back(line);
    }
    // Spread over the sample, but with its very start.
    const std::size_t step = 1 + all_.size() / kMostDraftedLines;
    for (std::size_t at = 0; at < all_.size(); at += at < 20 ? 1 : step) lines_.push_back(all_[at]);
  }

  LogGrammar infer() && {
    if (lines_.empty() || as_pairs() || as_structured_syslog()) return std::move(grammar_);
    find_stamps();
    grammar_.needs_time = !stamped_.empty();
    if (grammar_.needs_time) {
      note_usual_start();
      if (as_stamped_pairs() || as_syslog() || with_level(stamped_, false) || as_container_log() ||
          as_access_log() || as_two_lines() || with_level(stamped_, true)) {
        return std::move(grammar_);
      }
      add_headers(outline(stamped_), stamped_.size());
    } else {
      std::vector<MarkedLine> unmarked;
      for (const std::string_view line : lines_) unmarked.push_back({line});
      if (!with_level(unmarked, false)) with_level(unmarked, true);
    }
    return std::move(grammar_);
  }

 private:
  [[nodiscard]] std::optional<Anchor> find_stamp(std::string_view line) const {
    for (std::size_t at = 0; at < std::min(line.size(), kHeaderReach); ++at) {
      // glog writes the level's letter right before the date.
      const bool is_start =
          at == 0 || log_words::is_among(line[at - 1], " \t[(<>|{\"',;") ||
          (at >= log_words::kWideMarkBytes &&
           log_words::starts_with_wide_mark(line.substr(at - log_words::kWideMarkBytes))) ||
          (at == 1 && log_words::is_among(line[0], "IWEF") && is_digit(line[1]));
      if (const auto stamp = is_start ? clock_.parse(line.substr(at)) : std::nullopt) {
        return Anchor{PartKind::kStamp, at, stamp->size};
      }
    }
    return std::nullopt;
  }

  /// Keeps the lines whose timestamp stands where the log has it, and not within a message.
  void find_stamps() {
    std::vector<MarkedLine> found;
    for (const std::string_view line : lines_) {
      if (const auto stamp = find_stamp(line)) found.push_back({line, {*stamp}});
    }
    // Among full timestamps, a time of day or a long number is part of some message.
    const auto is_weak = [&](const MarkedLine& line) {
      const Stamp::Date date =
          clock_.parse(line.text.substr(line.anchors[0].at)).value_or(Stamp()).date;
      return date == Stamp::Date::kNone || date == Stamp::Date::kEpoch;
    };
    if (2 * std::ranges::count_if(found, is_weak) <= std::ssize(found))
      std::erase_if(found, is_weak);
    std::vector<Draft> drafts = outline(found);
    std::erase_if(drafts, [](const Draft& draft) {
      return count_prose(draft) > 2 || draft.parts.size() > 8 || is_exception(draft.parts[0]);
    });
    if (drafts.empty()) return;
    const bool starts_log = drafts[0].cursors[0].line.data() == lines_[0].data();
    const bool is_first = drafts[0].parts.size() == 1;
    if (!is_share(count_lines_of(drafts),
                  is_first ? (starts_log ? 0 : 0.02) : (starts_log ? 0.2 : 0.4), lines_.size()))
      return;
    for (const Draft& draft : drafts) {
      const bool is_aside = draft.parts.size() > 1 && &draft != drafts.data();
      if (is_aside && (count_prose(draft) > 0 ||
                       !is_share(draft.cursors.size(), 0.1, drafts[0].cursors.size())))
        continue;
      for (const StepCursor& cursor : draft.cursors)
        stamped_.push_back({cursor.line, {*find_stamp(cursor.line)}});
    }
    // In a log that starts each line with a level, a time after some words is in the message.
    const auto level = log_words::find_level(stamped_[0].text.substr(0, stamped_[0].anchors[0].at));
    if (level && count_prose(drafts[0]) > 0) stamped_.clear();
  }

  void note_usual_start() {
    constexpr std::size_t kTellingBytes = 13;
    std::string start(stamped_[0].text.substr(0, kTellingBytes));
    std::ranges::replace_if(start, is_digit, '0');
    if (stamped_[0].anchors[0].at <= 1 && std::ranges::count(start, '0') >= 6)
      grammar_.usual_start = start;
  }

  void add_header(Draft draft) {
    grammar_.headers.push_back(name_parts(std::move(draft), grammar_));
  }

  void add_headers(std::vector<Draft> drafts, std::size_t lines) {
    drafts.resize(std::min(drafts.size(), kMostHeaders));
    for (Draft& draft : drafts) {
      if (!grammar_.headers.empty() && !is_share(draft.cursors.size(), 0.02, lines)) break;
      const std::vector<std::string_view> bodies =
          grammar_.headers.empty() ? keyed_messages(draft) : std::vector<std::string_view>();
      extend(draft);
      if (!bodies.empty())
        std::erase_if(draft.parts, [](const Part& part) { return part.step.is_optional; });
      add_header(std::move(draft));
      if (!bodies.empty()) add_keys(bodies, clock_, grammar_);
    }
  }

  bool with_level(std::span<const MarkedLine> lines, bool is_eager) {
    std::vector<MarkedLine> marked;
    for (MarkedLine line : lines) {
      const Anchor stamp = line.anchors.empty() ? Anchor{} : line.anchors[0];
      const std::size_t after = stamp.at + stamp.size;
      if (const auto first = log_words::find_level(line.text.substr(0, stamp.at), is_eager)) {
        line.anchors.insert(line.anchors.begin(), {PartKind::kLevel, first->at, first->size});
      } else if (const auto level =
                     log_words::find_level(line.text.substr(after, kHeaderReach), is_eager)) {
        line.anchors.push_back({PartKind::kLevel, after + level->at, level->size});
      } else {
        continue;
      }
      marked.push_back(std::move(line));
    }
    std::vector<Draft> drafts = outline(marked);
    std::erase_if(drafts, [&](const Draft& draft) { return !is_level_field(draft); });
    // A record that lacks its level may have such a word further on.
    const std::size_t usual_parts = drafts.empty() ? 0 : drafts[0].parts.size();
    std::erase_if(drafts, [&](const Draft& draft) {
      return draft.parts.size() > usual_parts && draft.parts.back().step.kind == PartKind::kLevel &&
             !is_upper(draft.parts.back().values[0].back()) &&
             !draft.parts.end()[-2].step.after.ends_with('[');
    });
    drafts.resize(std::min(drafts.size(), kMostHeaders));
    const bool starts_log = !drafts.empty() && drafts[0].cursors[0].line.data() == lines_[0].data();
    // Without timestamps, lines of stack traces cannot be told from the others yet.
    if (!is_share(count_lines_of(drafts),
                  grammar_.needs_time ? 0.55
                  : starts_log        ? 0.15
                                      : 0.4,
                  lines.size()))
      return false;
    grammar_.needs_level = true;
    add_headers(std::move(drafts), lines.size());
    for (LogHeader& header : grammar_.headers)
      header.takes_any_level = is_eager && grammar_.needs_time && !header.takes_letters;
    return true;
  }

  /// Whether the levels of `draft` are a field, and not a word of the message.
  [[nodiscard]] bool is_level_field(const Draft& draft) const {
    const auto level = std::ranges::find(draft.parts, PartKind::kLevel,
                                         [](const Part& part) { return part.step.kind; });
    const auto is_capitals = [](std::string_view word) {
      return std::ranges::all_of(word, is_upper);
    };
    const auto is_known = [](std::string_view word) {
      return !known_level(word).empty() || !log_words::rare_level(word).empty();
    };
    const auto is_calm = [](std::string_view word) {
      return known_level(word) == "INFO" || known_level(word) == "DEBUG";
    };
    if (draft.parts.size() > kMostPartsToLevel || !level->mostly(is_known, 0.5)) return false;
    if (level->values[0].size() == 1 && level->is_constant() && !is_calm(level->values[0]) &&
        level != draft.parts.begin())
      return false;
    if (!grammar_.needs_time) return count_prose(draft) == 0 && draft.parts.size() <= 3;
    const std::size_t prose = count_prose(draft);
    return prose == 0 ||
           (prose <= 2 && (level->mostly(is_capitals) || level->mostly(is_calm, 0.2)) &&
            is_share(draft.cursors.size(), 0.3, stamped_.size()));
  }

  bool as_syslog() {
    std::vector<Draft> drafts = outline(stamped_);
    drafts.resize(std::min(drafts.size(), kMostHeaders));
    for (Draft& draft : drafts) {
      const std::string_view stamp = draft.parts.back().values[0];
      if (extend_as_syslog(draft, is_letter(stamp[0]) && stamp.size() <= 15)) {
        add_header(std::move(draft));
      } else if (grammar_.headers.empty()) {
        return false;
      }
    }
    return true;
  }

  /// What a container runtime puts before each line. Its `F` says "full", and is no level.
  bool as_container_log() {
    const auto is_wrapped = [](const MarkedLine& line) {
      const std::string_view start = line.text.substr(line.anchors[0].size, 9);
      return (start.starts_with(" stdout ") || start.starts_with(" stderr ")) &&
             log_words::is_among(start.back(), "FP");
    };
    if (!is_share(std::ranges::count_if(stamped_, is_wrapped), 0.9, stamped_.size())) return false;
    grammar_.headers = {{{{.kind = PartKind::kStamp, .after = " "},
                          {.after = " ", .column = grammar_.column("stream")},
                          {.after = " ", .column = grammar_.column(kPartColumn)}}}};
    grammar_.needs_message = false;
    return true;
  }

  /// RFC 5424.
  bool as_structured_syslog() {
    const auto has_version = [](std::string_view line) {
      const std::size_t end = line.find(">1 ");
      return line.starts_with('<') && end <= 4 && log_words::is_number(line.substr(1, end - 1));
    };
    if (!is_share(std::ranges::count_if(lines_, has_version), has_version(lines_[0]) ? 0.1 : 0.5,
                  lines_.size()))
      return false;
    const auto word = [&](std::string_view name) {
      return LogStep{.after = " ", .column = grammar_.column(name)};
    };
    LogHeader header{{{.kind = PartKind::kPriority,
                       .before = "<",
                       .after = ">1 ",
                       .column = grammar_.column("facility")},
                      {.kind = PartKind::kStamp, .after = " "},
                      word("host"),
                      word("logger"),
                      word("pid"),
                      word("message_id"),
                      {.kind = PartKind::kElements,
                       .value = LogStep::Value::kContext,
                       .after = " ",
                       .column = grammar_.column("context")}}};
    // The format lets a sender leave out the time, and the message.
    grammar_.headers = {header, header};
    grammar_.headers[1].steps[0].after += "- ";
    grammar_.headers[1].steps.erase(grammar_.headers[1].steps.begin() + 1);
    grammar_.needs_time = true;
    grammar_.needs_message = false;
    return true;
  }

  bool as_access_log() {
    std::vector<MarkedLine> requests;
    for (const MarkedLine& line : stamped_) {
      const std::size_t quote = line.text.find('"', line.anchors[0].at);
      if (quote != std::string_view::npos && is_request(line.text.substr(quote + 1)))
        requests.push_back(line);
    }
    if (!is_share(requests.size(), 0.6, stamped_.size())) return false;
    std::vector<Draft> drafts = outline(requests, true);
    drafts.resize(std::min(drafts.size(), kMostHeaders));
    // A shorter header fits the start of a longer one's lines.
    std::ranges::stable_sort(drafts, std::greater(),
                             [](const Draft& draft) { return draft.parts.size(); });
    grammar_.body = LogGrammar::Body::kNothing;
    grammar_.needs_message = false;
    for (Draft& draft : drafts) add_header(std::move(draft));
    // A line may stop after its size, as in the common format.
    for (std::size_t at = 0, count = grammar_.headers.size(); at < count; ++at) {
      LogHeader header = grammar_.headers[at];
      const auto bytes = std::ranges::find_if(header.steps, [&](const LogStep& step) {
        return grammar_.names[step.column] == "bytes";
      });
      if (bytes == header.steps.end()) continue;
      bytes->after = " ";
      header.steps.erase(bytes + 1, header.steps.end());
      grammar_.headers.push_back(std::move(header));
    }
    for (LogHeader& header : grammar_.headers) {
      if (!header.steps.back().after.ends_with(' ')) header.steps.back().after += ' ';
    }
    grammar_.column(kExtraColumn);
    return true;
  }

  bool as_two_lines() {
    std::size_t pairs = 0;
    std::size_t stamps = 0;
    for (std::size_t at = 1; at < std::min(all_.size(), kMostDraftedLines); ++at) {
      if (!clock_.parse(all_[at - 1])) continue;
      ++stamps;
      const std::size_t colon = all_[at].find(": ");
      pairs += colon > 2 && colon < 10 && !known_level(all_[at].substr(0, colon)).empty() ? 1 : 0;
    }
    if (!is_share(pairs, 0.7, stamps)) return false;
    grammar_.headers = {{{{.kind = PartKind::kStamp, .after = " "},
                          {.after = " ", .column = kLogLogger},
                          {.kind = PartKind::kFree, .column = grammar_.column("method")}}}};
    grammar_.body = LogGrammar::Body::kLevelOnNext;
    return true;
  }

  bool as_pairs() {
    const auto is_pairs = [](std::string_view line) { return log_words::starts_with_pair(line); };
    if (!is_share(std::ranges::count_if(lines_, is_pairs), is_pairs(lines_[0]) ? 0.2 : 0.6,
                  lines_.size()))
      return false;
    std::vector<std::string_view> bodies;
    std::ranges::copy_if(all_, std::back_inserter(bodies), is_pairs);
    return add_keys(bodies, clock_, grammar_);
  }

  /// logfmt behind a timestamp.
  bool as_stamped_pairs() {
    std::vector<std::string_view> bodies;
    for (const MarkedLine& line : stamped_) {
      bodies.push_back(line.anchors[0].at > 0 ? "" : trim(line.text.substr(line.anchors[0].size)));
    }
    grammar_.headers = {{{{.kind = PartKind::kStamp, .after = " "}}}};
    if (add_keys(bodies, clock_, grammar_)) return true;
    grammar_.headers.clear();
    return false;
  }

  LogGrammar grammar_;
  LogClock clock_;
  std::vector<std::string_view> all_;    // That could start a record.
  std::vector<std::string_view> lines_;  // Some of those.
  std::vector<MarkedLine> stamped_;
};

}  // namespace
}  // namespace cleave::log_draft

namespace cleave {

LogGrammar infer_grammar(std::span<const std::string_view> lines, const ClockRules& clock) {
  return log_draft::Inferrer(lines, clock).infer();
}

}  // namespace cleave
