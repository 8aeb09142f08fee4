#include "read/range_pass.h"

#include <algorithm>
#include <list>
#include <map>

#include "read/tails.h"

namespace cleave {
namespace {

constexpr unsigned kMostRetries = 2;

/// One run of a range's task.
struct RangeAttempt {
  std::size_t task = 0;
  std::uint64_t first_line = 0;  ///< The number that it gave its first line.
  SurveyResult result;

  /// Where the next range starts, if this one started rightly. None if it did not get there.
  [[nodiscard]] std::optional<std::uint64_t> end() const {
    if (!result.failure.empty() || result.stopped_early) return std::nullopt;
    return result.segments.back().end;
  }
};

/// What one task reads: a part of one file, or whole files.
struct Range {
  std::vector<Segment> segments;
  bool is_begin_nominal = false;
  bool is_end_nominal = false;
  bool is_walk = false;  ///< It is the rest of a file in which guessing has failed.
  std::map<std::uint64_t, RangeAttempt> attempts;  ///< By where they started.
  std::optional<std::uint64_t> latest_end;

  /// Whether the record before it reaches beyond it, if that record ends at `at`.
  [[nodiscard]] bool is_passed(std::uint64_t at) const {
    return is_begin_nominal && at >= segments[0].end;
  }
};

/// A task numbers the inputs from 0, and says by those numbers which had a key first.
void renumber_sources(Outline& outline, const std::vector<std::size_t>& sources) {
  // Numbers beyond those are of keys that the plan knows, which keep theirs in a merge.
  if (outline.first_source < sources.size()) outline.first_source = sources[outline.first_source];
  for (Outline& member : outline.members) renumber_sources(member, sources);
  for (Outline& item : outline.items) renumber_sources(item, sources);
}

class RangePass {
 public:
  RangePass(const RangePassSetup& setup, const Typing& typing, const GuessedStarts& guessed_starts)
      : setup_(setup),
        plan_(setup.plan),
        typing_(typing),
        guessed_starts_(guessed_starts),
        writer_(plan_, setup.surveyor.names(),
                {.evidence = typing.evidence, .templates = setup.templates}) {
    pass_.evidence = typing.evidence;
    pass_.is_confirmed.resize(plan_.sources.size());
    for (const Source& source : plan_.sources) {
      pass_.extents.push_back(
          {.begin = source.begin, .end = source.begin, .counts = source.skipped});
      pass_.end_lines.push_back(source.first_line);
    }
    cut_ranges();
  }

  RangePassResult run() && {
    for (Range& range : ranges_) due_.push_back({&range, std::nullopt});
    for (unsigned retries = 0;; ++retries) {
      run_due();
      accept_ready();
      if (is_over_ || ranges_.empty()) break;
      if (due_.empty()) find_due(/*may_retry=*/retries < kMostRetries);
    }
    for (std::size_t at = 0; !is_over_ && !pass_.grown_outline && at < plan_.sources.size(); ++at) {
      account_for_tail(plan_, plan_.sources[at], pass_.extents[at], pass_.end_lines[at]);
    }
    return {std::move(pass_), std::move(reads_)};
  }

 private:
  using Ranges = std::list<Range>;

  struct Due {
    Range* range;
    std::optional<std::uint64_t> begin;  ///< In place of the range's own.
    std::optional<std::uint64_t> first_line;
  };

  void cut_ranges() {
    std::vector<Segment> files;
    const auto add_files = [&] {
      if (files.empty()) return;
      for (const auto group : group_segments(plan_, files, setup_.range_bytes)) {
        ranges_.push_back({{group.begin(), group.end()}});
      }
      files.clear();
    };
    for (std::size_t number = 0; number < plan_.sources.size(); ++number) {
      const Segment file = whole_segment(plan_, number);
      const std::uint64_t size = text_bytes(plan_, file);
      if (!plan_.sources[number].is_seekable || size <= setup_.range_bytes) {
        files.push_back(file);
        continue;
      }
      add_files();
      const std::uint64_t count = (size - 1) / setup_.range_bytes + 1;
      const std::uint64_t step = (size - 1) / count + 1;
      for (std::uint64_t begin = file.begin; begin < file.end; begin += step) {
        const std::uint64_t end = std::min(begin + step, file.end);
        const bool is_first = begin == file.begin;
        ranges_.push_back(
            {{{number, begin, end, is_first ? file.first_line : 1}}, !is_first, end < file.end});
      }
    }
    add_files();
  }

  [[nodiscard]] bool writes_rows(const Range& range) const {
    return setup_.run_reads && !range.is_walk;
  }

  [[nodiscard]] std::string task_for(const Due& due) const {
    const Range& range = *due.range;
    SurveyTask task = setup_.surveyor.new_task(
        plan_, writes_rows(range) ? SurveyTask::Kind::kRead : SurveyTask::Kind::kCheck);
    task.content = writer_.content(range.segments);
    Segment& first = task.content.segments[0];
    first.begin = due.begin.value_or(first.begin);
    first.first_line = due.first_line.value_or(first.first_line);
    task.is_begin_nominal = range.is_begin_nominal && !due.begin;
    task.is_end_nominal = range.is_end_nominal;
    for (const auto& [source, offset] : guessed_starts_) {
      const auto own = std::ranges::find(range.segments, source, &Segment::source);
      if (own == range.segments.end()) continue;
      task.guessed_starts.emplace_back(task.content.segments[own - range.segments.begin()].source,
                                       offset);
    }
    task.chunk_bytes = plan_.job.chunk_bytes;
    task.segment_bytes = setup_.segment_bytes;
    return pack_survey_task(std::move(task));
  }

  void run_due() {
    const std::vector<Due> all = std::exchange(due_, {});
    for (const bool with_rows : {false, true}) {
      std::vector<Due> due;
      std::ranges::copy_if(all, std::back_inserter(due),
                           [&](const Due& one) { return writes_rows(*one.range) == with_rows; });
      if (due.empty()) continue;
      std::vector<std::string> tasks;
      tasks.reserve(due.size());
      for (const Due& one : due) tasks.push_back(task_for(one));
      std::vector<std::string> answers =
          with_rows ? setup_.run_reads(tasks) : setup_.surveyor.run()(tasks);
      for (std::size_t at = 0; at < due.size(); ++at) {
        keep(due[at], with_rows ? reads_run_++ : 0,
             unpack_survey_result(std::exchange(answers.at(at), {})));
      }
    }
    if (setup_.run_reads) cut_walks();
  }

  static void keep(const Due& due, std::size_t task, SurveyResult result) {
    // Without a start, the task failed before it read a record, and no guess is to blame.
    if (!result.begin && !result.failure.empty()) result.failure[0].raise();
    if (!result.begin) return;
    Range& range = *due.range;
    RangeAttempt& attempt = range.attempts[*result.begin];
    attempt = {task, due.first_line.value_or(range.segments[0].first_line), std::move(result)};
    range.latest_end = attempt.end();
  }

  /// A walk writes no rows. It has found where records start, so tasks can now share its work.
  void cut_walks() {
    for (auto walk = ranges_.begin(); walk != ranges_.end(); ++walk) {
      if (!walk->is_walk) continue;
      const RangeAttempt& attempt = walk->attempts.begin()->second;
      // The pass ends here, or will be repeated.
      if (!attempt.end() || !attempt.result.types_held || !attempt.result.grown_outline.empty()) {
        continue;
      }
      Segment rest = walk->segments[0];
      for (const Segment& part : attempt.result.segments[0].parts) {
        if (part.begin - rest.begin < setup_.range_bytes) continue;
        ranges_.insert(walk, {{{rest.source, rest.begin, part.begin, rest.first_line}}});
        rest.begin = part.begin;
      }
      *walk = {{rest}};
    }
  }

  /// Takes the ranges from the front that have an attempt which started in the right place.
  void accept_ready() {
    for (; !is_over_ && !ranges_.empty(); ranges_.pop_front()) {
      Range& range = ranges_.front();
      const std::size_t source = range.segments[0].source;
      const std::uint64_t at = pass_.extents[source].end;
      if (range.is_passed(at)) continue;
      const auto found = range.attempts.find(at);
      if (found == range.attempts.end()) return;
      RangeAttempt& attempt = found->second;
      const std::uint64_t line = pass_.end_lines[source];
      if (attempt.result.failure.empty()) {
        accept(range, attempt, line - attempt.first_line);
      } else if (pass_.grown_outline) {
        is_over_ = true;  // The next pass will meet the error, if the new keys do not explain it.
      } else if (attempt.first_line == line) {
        attempt.result.failure[0].raise();
      } else {
        due_.push_back({&range, at, line});  // For a message with the right line.
        return;
      }
    }
  }

  void accept(const Range& range, RangeAttempt& attempt, std::uint64_t line_shift) {
    SurveyResult& result = attempt.result;
    pass_.has_open_question = result.has_open_question;
    is_over_ = result.stopped_early;
    if (result.has_open_question) return;
    RangePassResult::Read read{{attempt.task, line_shift}};
    for (std::size_t at = 0; at < range.segments.size(); ++at) {
      read.segments.push_back(advance(range.segments[at].source, result.segments[at], line_shift));
    }
    // No record started in it, so it would only make an empty split.
    const Segment& first = read.segments[0];
    const bool is_idle =
        first.begin == first.end && range.segments[0].begin > plan_.sources[first.source].begin;
    if (writes_rows(range) && !is_idle) reads_.push_back(std::move(read));
    if (pass_.notes.empty()) pass_.notes = result.notes;
    if (setup_.on_accept) setup_.on_accept(result);
    if (!result.grown_outline.empty()) add_keys(range, result.grown_outline[0]);
    if (!pass_.grown_outline) weigh(result);
  }

  /// Moves a source on past what a task has read of it, and returns that as one segment.
  Segment advance(std::size_t number, SurveyedSegment& read, std::uint64_t line_shift) {
    Extent& extent = pass_.extents[number];
    Segment whole{number, extent.end, read.end, pass_.end_lines[number]};
    for (Segment part : read.parts) {
      part.source = number;
      part.first_line += line_shift;
      whole.counts += part.counts;
      pass_.segments.push_back(part);
    }
    extent.end = read.end;
    extent.counts += whole.counts;
    pass_.end_lines[number] = read.end_line + line_shift;
    if (read.is_confirmed) pass_.is_confirmed[number] = true;
    const std::shared_ptr<SourceTail>& tail = plan_.sources[number].tail;
    if (tail && !read.tail.empty()) tail->found = std::move(read.tail[0]);
    return whole;
  }

  void add_keys(const Range& range, Outline& outline) {
    const SplitContent content = writer_.content(range.segments);
    std::vector<std::size_t> sources(content.files.size());
    for (std::size_t at = 0; at < range.segments.size(); ++at) {
      sources[content.segments[at].source] = range.segments[at].source;
    }
    renumber_sources(outline, sources);
    if (!pass_.grown_outline) pass_.grown_outline = *plan_.outline;
    if (pass_.grown_outline->merge(outline)) refuse_too_many_keys(*pass_.grown_outline);
  }

  void weigh(const SurveyResult& result) {
    const bool held = add_evidence(plan_, typing_, pass_.evidence, result.evidence);
    if (!held || !result.types_held) pass_.types_held = false;
    // The sample's evidence is then worthless, and so is all that rests on it.
    if (result.missed_guessed_start) pass_.missed_guessed_start = is_over_ = true;
  }

  /// Asks again for each range that did not start where the one before it ended. That end is sure
  /// only for the first such range of a file, but a read that starts wrongly mostly recovers.
  void find_due(bool may_retry) {
    std::optional<std::uint64_t> at = pass_.extents[ranges_.front().segments[0].source].end;
    bool is_sure = true;
    for (auto range = ranges_.begin(); range != ranges_.end(); ++range) {
      if (!range->is_begin_nominal) {
        at = range->segments[0].begin;
        is_sure = true;
      }
      if (!at) {
        is_sure = false;
        at = range->latest_end;
        continue;
      }
      if (range->is_passed(*at)) continue;
      if (const auto found = range->attempts.find(*at); found != range->attempts.end()) {
        at = found->second.end();
        continue;
      }
      const auto next = std::next(range);
      const bool has_no_guesses =
          range->is_end_nominal && range->attempts.empty() && next->attempts.empty();
      if (is_sure && range->is_end_nominal && (!may_retry || has_no_guesses)) {
        make_walk(range, *at);
      }
      if (is_sure || may_retry) due_.push_back({&*range, at});
      is_sure = false;
      at = range->latest_end;
    }
  }

  void make_walk(Ranges::iterator first, std::uint64_t begin) {
    const auto last = std::ranges::find(first, ranges_.end(), false, &Range::is_end_nominal);
    Segment rest = last->segments[0];
    rest.begin = begin;
    ranges_.erase(std::next(first), std::next(last));
    *first = {.segments = {rest}, .is_walk = true};
  }

  const RangePassSetup& setup_;
  const Plan& plan_;
  const Typing& typing_;
  const GuessedStarts& guessed_starts_;
  const SplitWriter writer_;
  Ranges ranges_;  // Those that are yet to be accepted.
  std::vector<Due> due_;
  std::size_t reads_run_ = 0;
  bool is_over_ = false;  // The pass will be repeated, so the rest of it is of no use.
  PassResult pass_;
  std::vector<RangePassResult::Read> reads_;
};

}  // namespace

RangePassResult run_range_pass(const RangePassSetup& setup, const Typing& typing,
                               const GuessedStarts& guessed_starts) {
  return RangePass(setup, typing, guessed_starts).run();
}

}  // namespace cleave
