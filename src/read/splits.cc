// The driver's side of splits.h: `plan_splits` and `read_in_ranges`.
#include "read/splits.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/simd.h"
#include "core/strings.h"
#include "read/members.h"
#include "read/planner.h"
#include "read/provenance.h"
#include "read/range_pass.h"
#include "read/tails.h"
#include "read/template_column.h"

namespace cleave {
namespace {

constexpr std::uint64_t kSeamsPerSplit = 8;
constexpr std::uint64_t kWidestSeamGap = 4 << 20;
// The driver holds the results of all tasks of a round, so huge inputs get larger ranges. There
// may still be more tasks than slots, since a cluster may grow.
constexpr std::uint64_t kSurveysPerSlot = 4;
constexpr std::uint64_t kSurveysOfSmallCluster = 128;

std::vector<Segment> whole_segments(const Plan& plan) {
  std::vector<Segment> segments;
  segments.reserve(plan.sources.size());
  for (std::size_t at = 0; at < plan.sources.size(); ++at) {
    segments.push_back(whole_segment(plan, at));
  }
  return segments;
}

std::uint64_t total_weight(const Plan& plan, const std::vector<Segment>& segments) {
  std::uint64_t total = (plan.sources.size() - 1) * kOpeningCost;
  for (const Segment& segment : segments) total += text_bytes(plan, segment);
  return total;
}

/// The size that makes the splits even, and their number a multiple of the parallelism.
std::uint64_t even_size(const Plan& plan, const std::vector<Segment>& segments,
                        const SplitGoal& goal) {
  const std::uint64_t total = total_weight(plan, segments);
  const std::uint64_t most = std::max<std::uint64_t>(goal.most_bytes, 1);
  const std::uint64_t width = std::max(goal.parallelism, 1U);
  const std::uint64_t count = (total / most / width + 1) * width;
  return std::clamp(total / count + 1, std::min(goal.least_bytes, most), most);
}

/// Whether no value can change a parser, and no file has to be cut.
bool needs_no_pass(const Plan& plan, const std::vector<Segment>& files, std::uint64_t split_bytes) {
  const auto is_fixed = [](const ColumnSpec& spec) {
    return spec.declared && std::popcount(Evidence::start(spec).candidates) <= 1;
  };
  const auto stays_whole = [&](const Segment& file) {
    const Source& source = plan.sources[file.source];
    // A tail is checked against all of the file's records.
    if (source.tail && source.tail->found) return false;
    return !source.is_seekable || text_bytes(plan, file) <= split_bytes;
  };
  return !plan.outline && !plan.job.options.limit && plan.job.extents == nullptr &&
         !plan.job.spellings && !expects_question(plan) &&
         std::ranges::all_of(plan.specs, is_fixed) && std::ranges::all_of(files, stays_whole);
}

/// The ranges of a pass with those of each stream joined, and an empty one for an empty file.
std::vector<Segment> cuttable_segments(const Plan& plan, const std::vector<Segment>& read) {
  std::vector<Segment> segments;
  auto next = read.begin();
  for (std::size_t number = 0; number < plan.sources.size(); ++number) {
    segments.push_back(whole_segment(plan, number));
    segments.back().end = segments.back().begin;
    for (; next != read.end() && next->source == number; ++next) {
      Segment& last = segments.back();
      if (plan.sources[number].is_seekable && last.end > last.begin) {
        segments.push_back(*next);
        continue;
      }
      last.end = next->end;
      last.counts += next->counts;
    }
  }
  return segments;
}

void refuse_pipes(const Inputs& inputs) {
  for (const auto& input : inputs) {
    if (outermost(*input).stored_size()) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("{} can be read only once, so it cannot be shared among tasks; save it "
                            "to a file first",
                            visible(input->name())),
                {input->name()});
  }
}

/// Whether the inputs are so small that starting a task would take longer than reading them.
bool fits_smallest_split(const Inputs& inputs, const SplitGoal& goal) {
  std::uint64_t total = 0;
  for (const auto& input : inputs) total += input->stored_size().value_or(0) + kOpeningCost;
  return total <= std::min(goal.least_bytes, goal.most_bytes) + kOpeningCost;
}

class SplitPlanner {
 public:
  /// `named` are the inputs before any archive among them was expanded.
  SplitPlanner(const ReadJob& given, const Inputs& named, const SplitGoal& goal,
               const RunSurveys& run)
      : given_(given),
        goal_(goal),
        run_(run),
        names_(named, given.extents != nullptr),
        surveyor_(run, names_, goal.parallelism, /*is_for_templates=*/false),
        is_large_(run && !fits_smallest_split(given.inputs, goal)),
        job_(without_templates(given)),
        learned_(given.options.templates.empty()
                     ? LearnedTemplates()
                     : learn_templates(given, std::bind_front(&SplitPlanner::read_messages, this))),
        plan_(plan_for(job_, surveyor_)) {}

  SplitPlan survey() {
    std::vector<Segment> segments = whole_segments(plan_);
    const std::uint64_t split_bytes = even_size(plan_, segments, goal_);
    if (!goal_.always_checks && needs_no_pass(plan_, segments, split_bytes)) {
      return finish({Typing(plan_), {}, summary_without_pass()}, /*is_checked=*/false,
                    group_segments(plan_, segments, split_bytes));
    }
    if (job_.chunk_bytes == 0 && split_bytes < kSeamsPerSplit * kWidestSeamGap) {
      job_.chunk_bytes = split_bytes / kSeamsPerSplit + 1;
    }
    const auto check = [&](const Typing& typing, const GuessedStarts& starts, bool /*rows*/) {
      return run_range_pass(survey_setup(plan_, surveyor_), typing, starts).pass;
    };
    Settled settled =
        has_tasks_check() ? run_passes(plan_, {.run = check}) : run_passes(plan_, nullptr);
    settle_tails(plan_, settled.result.extents);
    segments = cuttable_segments(plan_, settled.result.segments);
    return finish(std::move(settled), /*is_checked=*/true,
                  group_segments(plan_, segments, even_size(plan_, segments, goal_)));
  }

  SplitPlan read(const RunReads& run_reads) {
    std::vector<RangePassResult::Read> reads;
    const auto pass = [&](const Typing& typing, const GuessedStarts& starts, bool writes_rows) {
      RangePassSetup setup = survey_setup(plan_, surveyor_);
      if (writes_rows) {
        setup.range_bytes = even_size(plan_, whole_segments(plan_), goal_);
        setup.templates = learned_.patterns;
        setup.run_reads = [&](const std::vector<std::string>& tasks) {
          reads_run_ += tasks.size();
          return run_reads(schema_of(typing), tasks);
        };
      }
      const std::size_t earlier = reads_run_;
      RangePassResult result = run_range_pass(setup, typing, starts);
      reads = std::move(result.reads);
      for (RangePassResult::Read& one : reads) one.accepted.task += earlier;
      return std::move(result.pass);
    };
    Settled settled = run_passes(plan_, {.wants_rows = true, .run = pass});
    settle_tails(plan_, settled.result.extents);
    std::vector<std::span<const Segment>> splits;
    splits.reserve(reads.size());
    for (const RangePassResult::Read& one : reads) splits.emplace_back(one.segments);
    SplitPlan result = finish(std::move(settled), /*is_checked=*/true, splits);
    for (const RangePassResult::Read& one : reads) result.reads.push_back(one.accepted);
    return result;
  }

 private:
  // The first rows of a limit are sooner read than asked for.
  [[nodiscard]] bool has_tasks_check() const { return is_large_ && !given_.options.limit; }

  [[nodiscard]] Plan plan_for(const ReadJob& job, const TaskSurveyor& surveyor) const {
    const bool has_tasks_sniff =
        has_tasks_check() || (is_large_ && job.inputs.size() >= kManyFiles);
    Plan plan = make_plan(job, has_tasks_sniff ? &surveyor : nullptr);
    if (plan.is_typed()) refuse_typed_inputs();
    return plan;
  }

  [[nodiscard]] RangePassSetup survey_setup(const Plan& plan, const TaskSurveyor& surveyor) const {
    const std::vector<Segment> files = whole_segments(plan);
    const std::uint64_t split_bytes = even_size(plan, files, goal_);
    const std::uint64_t most_tasks =
        std::max(goal_.parallelism * kSurveysPerSlot, kSurveysOfSmallCluster);
    return {plan, surveyor, std::max(split_bytes, total_weight(plan, files) / most_tasks + 1),
            split_bytes / kSeamsPerSplit};
  }

  Summary read_messages(const ReadJob& job, std::optional<TemplateLearner>& learner) const {
    const TaskSurveyor surveyor(run_, names_, goal_.parallelism, /*is_for_templates=*/true);
    Plan plan = plan_for(job, surveyor);
    if (!has_tasks_check()) return run_passes(plan, learning_sink(learner).get()).summary;
    const auto pass = [&](const Typing& typing, const GuessedStarts& starts, bool writes_rows) {
      RangePassSetup setup = survey_setup(plan, surveyor);
      if (writes_rows) setup.run_reads = run_;
      learner.emplace();
      setup.on_accept = [&](const SurveyResult& result) {
        if (!result.template_shapes.empty()) learner->merge_packed(result.template_shapes);
      };
      return run_range_pass(setup, typing, starts).pass;
    };
    return run_passes(plan, {.wants_rows = true, .run = pass}).summary;
  }

  [[nodiscard]] Summary summary_without_pass() const {
    Summary summary{.files = plan_.sources.size(),
                    .columns = plan_.columns.size(),
                    .assumptions = plan_.assumptions,
                    .notes = plan_.notes};
    for (const auto& input : job_.inputs) summary.input_bytes += input->stored_size().value_or(0);
    return summary;
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema_of(const Typing& typing) const {
    std::shared_ptr<arrow::Schema> schema = schema_for_sink(plan_, typing);
    return given_.options.templates.empty() ? schema
                                            : with_template_column(*schema, given_.options);
  }

  [[nodiscard]] SplitPlan finish(Settled settled, bool is_checked,
                                 const std::vector<std::span<const Segment>>& splits) const {
    SplitPlan result{schema_of(settled.typing), is_checked, std::move(settled.summary)};
    if (!given_.options.templates.empty()) learned_.add_to(result.summary);
    const SplitWriter writer(plan_, names_,
                             {.is_checked = is_checked,
                              .evidence = std::move(settled.typing.evidence),
                              .templates = learned_.patterns});
    for (const auto split : splits) result.splits.push_back(pack_split(writer.content(split)));
    return result;
  }

  const ReadJob& given_;
  const SplitGoal& goal_;
  const RunSurveys& run_;
  const InputLocator names_;
  const TaskSurveyor surveyor_;
  const bool is_large_;
  ReadJob job_;
  const LearnedTemplates learned_;
  Plan plan_;
  std::size_t reads_run_ = 0;
};

}  // namespace

SplitPlan plan_splits(const ReadJob& job, const SplitGoal& goal, const RunSurveys& run) {
  simd_target();
  refuse_pipes(job.inputs);
  return with_members(
      job, [&](const ReadJob& flat) { return SplitPlanner(flat, job.inputs, goal, run).survey(); });
}

SplitPlan read_in_ranges(const ReadJob& job, const SplitGoal& goal, const RunSurveys& run_surveys,
                         const RunReads& run_reads) {
  simd_target();
  refuse_pipes(job.inputs);
  return with_members(job, [&](const ReadJob& flat) {
    return SplitPlanner(flat, job.inputs, goal, run_surveys).read(run_reads);
  });
}

}  // namespace cleave
