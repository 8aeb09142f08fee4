#include "read/reader.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <chrono>

#include "core/clock.h"
#include "core/error.h"
#include "core/simd.h"
#include "read/members.h"
#include "read/pass.h"
#include "read/planner.h"
#include "read/sample.h"
#include "read/spellings.h"
#include "read/stored_layout.h"
#include "read/tails.h"
#include "read/template_column.h"

namespace cleave {
namespace {

constexpr std::size_t kMostDoubts = 8;

/// Whether a column's type is declared, and its spelling was seen.
bool is_settled(const ColumnSpec& spec, const Evidence& evidence, const ColumnDecision& decision) {
  if (!spec.declared || decision.is_open || decision.parser.is_grouping_guessed) return false;
  if (decision.parser.mark == 0 && !arrow::is_integer(spec.declared->id())) return false;
  if (decision.parser.is_time() && (evidence.signs & Evidence::kShowsType) == 0) return false;
  // A log's timestamps may gain or lose their zone anywhere.
  return spec.settings->offsets != Offsets::kMixed || spec.settings->zone;
}

/// Whether the sample leaves nothing to learn.
bool needs_no_inference(const Plan& plan, const Typing& typing,
                        const GuessedStarts& guessed_starts) {
  if (plan.outline) return false;
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    for (std::size_t at = 0; at < plan.specs.size(); ++at) {
      if (!is_settled(plan.specs[at], typing.evidence[group][at], typing.decisions[group][at])) {
        return false;
      }
    }
  }
  return guessed_starts.empty();
}

bool can_restart(const ReadJob& job, const Sink& sink) {
  return sink.needs().can_restart && (job.rejects == nullptr || job.rejects->can_restart()) &&
         (job.repairs == nullptr || job.repairs->can_restart());
}

void prepare_pass(const ReadJob& job, std::uint64_t input_bytes, bool sink_has_rows) {
  if (job.control != nullptr) {
    job.control->bytes_done = 0;
    job.control->bytes_total = has_pipe(job) ? 0 : input_bytes;
  }
  for (RecordLog* log : {job.rejects, job.repairs}) {
    if (log != nullptr && sink_has_rows) log->restart();
  }
}

/// The typing for the pass after one whose types did not hold.
Typing next_typing(const Plan& plan, const Typing& assumed, PassResult& result, Sample& sample) {
  if (result.missed_guessed_start) {
    sample.guessed_starts.clear();
    return {plan, sample.certain};
  }
  if (result.evidence == assumed.evidence) {
    throw Error(ErrorKind::kData, "the column types did not settle; declare them with --schema");
  }
  return {plan, std::move(result.evidence)};
}

/// What the summary says of a mark or an order that no option gave, if anything.
std::string_view assumed_spelling(const ValueParser& parser, const Options& options) {
  if (parser.mark == ',' && !options.decimal) return "decimal commas";
  if (parser.is_grouping_guessed) return "commas between thousands";
  if (!options.date_order.empty() || parser.spelling == DateSpelling::kPlain ||
      parser.spelling == DateSpelling::kFormatted) {
    return "";
  }
  return parser.spelling == DateSpelling::kDayFirst ? "dates with the day first"
                                                    : "dates with the month first";
}

void add_assumed_spellings(const Plan& plan, const Typing& typing,
                           std::vector<std::string>& assumptions) {
  const auto assumed = [&](const ColumnDecision& decision) {
    return assumed_spelling(decision.parser, plan.job.options);
  };
  for (const std::vector<ColumnDecision>& decisions : typing.decisions) {
    for (const ColumnDecision& decision : decisions) {
      std::string what(assumed(decision));
      if (what.empty()) continue;
      const bool is_everywhere = std::ranges::all_of(typing.decisions, [&](const auto& others) {
        return std::ranges::find(others, what, assumed) != others.end();
      });
      if (!is_everywhere) what += " in some files";
      if (std::ranges::count(assumptions, what) == 0) assumptions.push_back(what);
    }
  }
}

void summarise(const Plan& plan, const Typing& typing, const PassResult& result, Summary& summary) {
  for (std::size_t at = 0; at < result.extents.size(); ++at) {
    summary.counts += result.extents[at].counts;
    if (plan.job.extents == nullptr) continue;
    const Source& source = plan.sources[at];
    (*plan.job.extents)[at].end = source.shape->layout.typed
                                      ? source.input->stored_size().value_or(0)
                                      : result.extents[at].end;
    (*plan.job.extents)[at].counts = result.extents[at].counts;
    (*plan.job.extents)[at].tail_bytes = result.extents[at].tail_bytes;
    (*plan.job.extents)[at].rejected_messages = result.extents[at].rejected_messages;
    if (result.extents[at].counts.rejected > 0) {
      (*plan.job.extents)[at].layout = store_layout(source.shape->layout, plan.job.options);
    }
    if (const auto& footer = source.footer) {
      footer->layout = source.shape->layout;
      (*plan.job.extents)[at].footer = footer;
    }
  }
  summary.files = plan.sources.size();
  summary.columns = plan.columns.size();
  summary.assumptions = plan.assumptions;
  summary.notes = plan.notes;
  describe_tails(plan, result.extents, summary);
  summary.spellings = plan.spellings;
  if (plan.job.spellings) add_used_spellings(plan, typing, summary.spellings);
  for (const auto& format : plan.formats) format->summarise(plan, result.is_confirmed, summary);
  for (const std::string& note : result.notes) {
    if (std::ranges::count(summary.notes, note) == 0) summary.notes.push_back(note);
  }
  add_assumed_spellings(plan, typing, summary.assumptions);
  add_currencies(plan, typing, summary.assumptions);
  const std::size_t most_notes = summary.notes.size() + kMostDoubts;
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    for (std::size_t at = 0; at < plan.specs.size(); ++at) {
      const std::string doubt = typing.doubt(plan, group, at);
      if (!doubt.empty() && summary.notes.size() < most_notes &&
          std::ranges::count(summary.notes, doubt) == 0) {
        summary.notes.push_back(doubt);
      }
    }
  }
}

/// `read_into` without the column of `--templates`.
Summary read_columns_into(const ReadJob& job, Sink& sink) {
  simd_target();
  const auto start = std::chrono::steady_clock::now();
  Plan plan = make_plan(job);
  const double seconds = seconds_since(start);
  Summary summary = run_passes(plan, &sink).summary;
  summary.serial_seconds += seconds - plan.parallel_seconds;
  summary.busy_seconds += seconds;
  return summary;
}

}  // namespace

Settled run_passes(Plan& plan, const PassRunner& runner) {
  const ReadJob& job = plan.job;
  const auto start = std::chrono::steady_clock::now();
  Sample sample = take_sample(plan);
  Summary summary;
  summary.busy_seconds = summary.serial_seconds = seconds_since(start);
  for (const auto& input : job.inputs) summary.input_bytes += input->stored_size().value_or(0);

  Typing typing(plan, sample.evidence);
  const bool restarts = runner.can_restart;
  // A pipe that templates are learned from will be read again, whatever its types.
  typing.is_final = job.options.templates.empty() && (!restarts || has_pipe(job)) &&
                    needs_no_inference(plan, typing, sample.guessed_starts) &&
                    !expects_question(plan);
  bool is_proven = typing.is_final;
  bool sink_has_rows = false;
  while (true) {
    const bool writes_rows =
        runner.wants_rows && (restarts || is_proven) && !typing.first_unsettled(plan);
    prepare_pass(job, summary.input_bytes, sink_has_rows);
    PassResult result = runner.run(typing, sample.guessed_starts, writes_rows);
    ++summary.passes;
    summary.serial_seconds += result.times.serial_seconds;
    summary.busy_seconds += result.times.busy_seconds;
    sink_has_rows = sink_has_rows || writes_rows;

    if (is_proven && (result.grown_outline || result.has_open_question || !result.types_held)) {
      throw Error(ErrorKind::kIo, "the input changed while it was being read");
    }
    if (result.grown_outline || result.has_open_question) {
      result.has_open_question ? plan_with_answers(plan)
                               : plan_with_outline(plan, std::move(*result.grown_outline));
      sample = take_sample(plan);
      typing = Typing(plan, sample.evidence);
      continue;
    }
    if (!result.types_held) {
      typing = next_typing(plan, typing, result, sample);
      continue;
    }
    typing = Typing(plan, result.evidence);
    if (const auto unsettled = typing.first_unsettled(plan)) throw Error(*unsettled);
    if (writes_rows || !runner.wants_rows) {
      summarise(plan, typing, result, summary);
      return {std::move(typing), std::move(result), std::move(summary)};
    }
    is_proven = true;
  }
}

Settled run_passes(Plan& plan, Sink* sink) {
  const auto run = [&](const Typing& typing, const GuessedStarts& starts, bool writes_rows) {
    return run_pass(plan, typing, starts, writes_rows ? sink : nullptr);
  };
  return run_passes(plan, {sink != nullptr, sink == nullptr || can_restart(plan.job, *sink), run});
}

Summary read_into(const ReadJob& job, Sink& sink) {
  return with_members(job, [&](const ReadJob& flat) {
    if (job.options.templates.empty()) return read_columns_into(flat, sink);
    const LearnedTemplates learned = learn_templates(flat, [](const ReadJob& first, auto& learner) {
      return read_columns_into(first, *learning_sink(learner));
    });
    Summary summary = read_columns_into(without_templates(flat),
                                        *add_templates(sink, job.options, learned.patterns));
    learned.add_to(summary);
    return summary;
  });
}

}  // namespace cleave
