#include "read/task_surveyor.h"

#include <algorithm>
#include <numeric>

#include "read/split_restore.h"
#include "read/tails.h"

namespace cleave {
namespace {

// More tasks than slots even out slow files and slow hosts.
constexpr std::size_t kTasksPerSlot = 2;
// A cluster may grow once it has tasks, so many files get more than it has slots.
constexpr std::size_t kMostFilesPerTask = 2000;

void adopt_source(Plan& plan, Source& source, SniffedSource found) {
  if (found.shape.empty()) {
    source.shape = plan.sources[0].shape;
  } else {
    source.shape = restore_shape(plan, found.shape[0]);
    Layout& layout = source.shape->layout;
    layout.assumptions = std::move(found.assumptions);
    layout.notes = std::move(found.notes);
    if (!found.date_order.empty()) layout.date_order = std::move(found.date_order[0]);
  }
  source.begin = found.begin;
  source.end = found.end;
  source.first_line = found.first_line;
  source.is_seekable = found.is_seekable;
  source.skipped = found.skipped;
  if (!found.footer.empty()) {
    source.footer = std::make_shared<SkippedFooter>(std::move(found.footer[0]));
  }
  if (found.may_have_tail) source.tail = std::make_shared<SourceTail>();
  if (!found.tail.empty()) source.tail->found = std::move(found.tail[0]);
}

}  // namespace

void run_all(const RunSurveys& run, const std::vector<std::string>& tasks,
             const std::function<void(std::size_t, SurveyResult&)>& take) {
  if (tasks.empty()) return;
  std::vector<std::string> answers = run(tasks);
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    SurveyResult result = unpack_survey_result(std::exchange(answers.at(at), {}));
    if (!result.failure.empty()) result.failure[0].raise();
    take(at, result);
  }
}

SurveyTask TaskSurveyor::new_task(const Plan& plan, SurveyTask::Kind kind) const {
  SurveyTask task{.kind = kind,
                  .is_for_templates = is_for_templates_,
                  .takes_bad_records = plan.job.rejects != nullptr};
  if (plan.job.spellings) task.spellings = {plan.spellings};
  return task;
}

std::vector<std::span<const std::size_t>> TaskSurveyor::share_out(
    const Plan& plan, std::span<const std::size_t> sources) const {
  const std::size_t tasks = std::max(parallelism_, 1U) * kTasksPerSlot;
  const std::size_t each = std::min((sources.size() + tasks - 1) / tasks, kMostFilesPerTask);
  const auto input = [&](std::size_t at) -> const Input& {
    return *plan.sources[sources[at]].input;
  };
  std::vector<std::span<const std::size_t>> shares;
  while (!sources.empty()) {
    std::size_t count = std::min(each, sources.size());
    while (count < sources.size() && !may_part(input(count - 1), input(count))) ++count;
    shares.push_back(sources.first(count));
    sources = sources.subspan(count);
  }
  return shares;
}

void TaskSurveyor::find_sources(Plan& plan) const {
  std::vector<std::size_t> all(plan.sources.size());
  std::iota(all.begin(), all.end(), 0);
  const auto shares = share_out(plan, all);
  std::vector<std::string> tasks;
  for (const std::span<const std::size_t> share : shares) {
    SurveyTask task = new_task(plan, SurveyTask::Kind::kSniff);
    task.has_many_files = plan.has_many_files;
    const auto add = [&](std::size_t number) {
      task.content.files.push_back(names_.of(*plan.sources[number].input));
      if (!plan.answers.empty()) task.answers.push_back(plan.answers[number]);
      if (plan.job.extents == nullptr) return;
      const Extent& extent = (*plan.job.extents)[number];
      task.extents.push_back({extent.begin, extent.whole_records_only, extent.may_grow});
    };
    // Its files may share the layout of the very first.
    if (plan.has_many_files && share[0] > 0) add(0);
    std::ranges::for_each(share, add);
    tasks.push_back(pack_survey_task(std::move(task)));
  }
  run_all(run_, tasks, [&](std::size_t task, SurveyResult& result) {
    const auto own = std::span(result.sources).last(shares[task].size());
    for (std::size_t at = 0; at < own.size(); ++at) {
      adopt_source(plan, plan.sources[shares[task][at]], std::move(own[at]));
    }
  });
}

std::vector<std::string> TaskSurveyor::look_ahead(const Plan& plan,
                                                  std::span<const std::size_t> sources) const {
  const SplitWriter writer(plan, names_, {});
  std::vector<std::string> tasks;
  for (const std::span<const std::size_t> share : share_out(plan, sources)) {
    std::vector<Segment> files;
    for (const std::size_t number : share) files.push_back(whole_segment(plan, number));
    SurveyTask task = new_task(plan, SurveyTask::Kind::kLookAhead);
    task.content = writer.content(files);
    tasks.push_back(pack_survey_task(std::move(task)));
  }
  std::vector<std::string> findings;
  run_all(run_, tasks, [&](std::size_t /*task*/, SurveyResult& result) {
    std::ranges::move(result.findings, std::back_inserter(findings));
  });
  return findings;
}

}  // namespace cleave
