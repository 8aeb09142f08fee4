// The executor's side of splits.h: `run_survey` and `run_read`.
#include <algorithm>

#include "core/simd.h"
#include "read/listing.h"
#include "read/planner.h"
#include "read/split_restore.h"
#include "read/split_writer.h"
#include "read/splits.h"
#include "read/survey_format.h"
#include "read/tails.h"
#include "read/template_column.h"

namespace cleave {
namespace {

std::vector<Tail> found_tail(const Source& source) {
  return source.tail ? as_vector(source.tail->found) : std::vector<Tail>();
}

SniffedSource sniffed_source(const Plan& plan, const Source& source) {
  SniffedSource found{.begin = source.begin,
                      .end = source.end,
                      .first_line = source.first_line,
                      .is_seekable = source.is_seekable,
                      .skipped = source.skipped,
                      .may_have_tail = source.tail != nullptr,
                      .tail = found_tail(source)};
  if (source.footer) found.footer = {*source.footer};
  if (plan.number_of(source) > 0 && source.shape == plan.sources[0].shape) return found;
  const Layout& layout = source.shape->layout;
  found.shape = {packed_shape(*source.shape)};
  found.assumptions = layout.assumptions;
  found.notes = layout.notes;
  found.date_order = as_vector(layout.date_order);
  return found;
}

class SurveyRun {
 public:
  SurveyRun(const ReadJob& given, const SurveyTask& task, SurveyResult& result)
      : given_(given),
        task_(task),
        result_(result),
        files_(given),
        job_(task.is_for_templates ? job_for_learning(given) : without_templates(given)) {
    job_.inputs = files_.find_all(task.content);
    job_.options.limit.reset();
    job_.extents = nullptr;
    job_.spellings.reset();
    if (!task.spellings.empty()) job_.spellings = task.spellings[0];
    if (task.chunk_bytes > 0) job_.chunk_bytes = task.chunk_bytes;
  }

  void survey() {
    job_.rejects = task_.takes_bad_records ? &unused_ : nullptr;
    job_.repairs = nullptr;
    switch (task_.kind) {
      case SurveyTask::Kind::kList:
        result_.files = list_share(task_.share, job_.control);
        return;
      case SurveyTask::Kind::kSniff:
        return sniff();
      case SurveyTask::Kind::kLookAhead:
        return look_ahead();
      case SurveyTask::Kind::kCheck:
        return pass(nullptr);
      case SurveyTask::Kind::kRead:
        return learn();
    }
  }

  void read(Sink& sink) {
    if (given_.options.templates.empty()) return pass(&sink);
    pass(add_templates(sink, given_.options, task_.content.templates).get());
  }

 private:
  [[nodiscard]] Plan with_spellings(Plan plan) const {
    plan.spellings = job_.spellings.value_or(Spellings());
    return plan;
  }

  void sniff() {
    for (const auto& [begin, whole_records_only, may_grow] : task_.extents) {
      extents_.push_back(
          {.begin = begin, .whole_records_only = whole_records_only, .may_grow = may_grow});
    }
    if (!extents_.empty()) job_.extents = &extents_;
    Plan plan = with_spellings(start_plan(job_));
    plan.has_many_files = task_.has_many_files;
    plan.answers = task_.answers;
    for (const auto& input : job_.inputs) plan.sources.push_back({.input = input.get()});
    for (const Source& source : plan.sources) {
      find_source(plan, plan.number_of(source));
      if (source.shape->layout.typed) refuse_typed_inputs();
      result_.sources.push_back(sniffed_source(plan, source));
    }
  }

  void look_ahead() {
    const Plan plan = with_spellings(restore_sources(job_, task_.content));
    std::vector<std::size_t> sources;
    for (const Segment& segment : task_.content.segments) sources.push_back(segment.source);
    result_.findings = plan.look_ahead(sources);
  }

  void learn() {
    std::optional<TemplateLearner> learner;
    pass(learning_sink(learner).get());
    if (learner) result_.template_shapes = learner->pack_shapes();
  }

  /// Moves the nominal offsets of a range to seams. The task on the other side of a seam makes the
  /// same guess. Returns false if it cannot guess where the range starts.
  bool find_seams(Plan& plan, const Typing& typing) const {
    if (!task_.is_begin_nominal && !task_.is_end_nominal) return true;
    const std::size_t number = task_.content.segments.at(0).source;
    Source& source = plan.sources[number];
    const GuessedStarts none;
    const PassSetup setup{.plan = plan, .typing = typing, .guessed_starts = none};
    ChunkReader reader(setup);
    const std::unique_ptr<Text> text = plan.open(source);
    if (task_.is_begin_nominal) {
      const std::optional<std::uint64_t> begin = reader.guess_start(number, *text, source.begin);
      if (!begin) return false;
      source.begin = *begin;
    }
    if (task_.is_end_nominal) {
      source.stop = reader.guess_start(number, *text, source.stop).value_or(source.stop);
    }
    source.stop = std::max(source.stop, source.begin);
    return true;
  }

  void pass(Sink* sink) {
    const SplitContent& content = task_.content;
    Plan plan = with_spellings(restore_plan(job_, content));
    plan.is_of_survey = true;
    const Typing typing(plan, content.evidence);
    if (!find_seams(plan, typing)) return;
    result_.begin = plan.sources.at(content.segments.at(0).source).begin;
    const GuessedStarts starts(task_.guessed_starts.begin(), task_.guessed_starts.end());
    PassResult read = run_pass(plan, typing, starts, sink);

    report_segments(plan, read);
    result_.evidence = std::move(read.evidence);
    result_.types_held = read.types_held;
    result_.missed_guessed_start = read.missed_guessed_start;
    result_.has_open_question = read.has_open_question;
    result_.stopped_early = read.stopped_early;
    result_.grown_outline = as_vector(read.grown_outline);
    // Only whoever reads a sheet to its end learns what is remarkable about it.
    Summary summary;
    for (const auto& format : plan.formats) {
      if (format->is_sheet) format->summarise(plan, read.is_confirmed, summary);
    }
    result_.notes = std::move(summary.notes);
  }

  void report_segments(const Plan& plan, const PassResult& read) {
    auto piece = read.segments.begin();
    for (const Segment& given : task_.content.segments) {
      const std::size_t at = given.source;
      const Source& source = plan.sources[at];
      std::vector<Segment> parts;
      for (; piece != read.segments.end() && piece->source == at; ++piece) {
        if (parts.empty() || parts.back().end - parts.back().begin >= task_.segment_bytes) {
          parts.push_back(*piece);
          continue;
        }
        parts.back().end = piece->end;
        parts.back().counts += piece->counts;
      }
      result_.segments.push_back({std::move(parts), read.extents[at].end, read.end_lines[at],
                                  read.is_confirmed[at], found_tail(source)});
    }
  }

  const ReadJob& given_;
  const SurveyTask& task_;
  SurveyResult& result_;
  SplitFiles files_;
  UnusedLog unused_;
  std::vector<Extent> extents_;
  ReadJob job_;
};

// An error may come from a wrong guess, so only the planner can tell whether it counts.
std::string answer(const ReadJob& job, std::string_view bytes,
                   const std::function<void(SurveyRun&)>& work) {
  simd_target();
  const SurveyTask task = unpack_survey_task(bytes);
  SurveyResult result;
  try {
    SurveyRun run(job, task, result);
    work(run);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kIo || error.kind() == ErrorKind::kCancelled) throw;
    const auto& [file, line, column] = error.place();
    result.failure = {{error.kind(), error.what(), file, line, column,
                       dynamic_cast<const FoundArchive*>(&error) != nullptr}};
  }
  return pack_survey_result(std::move(result));
}

}  // namespace

std::string run_survey(const ReadJob& job, std::string_view task) {
  return answer(job, task, &SurveyRun::survey);
}

std::string run_read(const ReadJob& job, std::string_view task, Sink& sink) {
  return answer(job, task, [&](SurveyRun& run) { run.read(sink); });
}

}  // namespace cleave
