#include "contract/publisher.h"

#include <fmt/format.h>

#include "contract/hive/catalog.h"
#include "core/strings.h"
#include "report/html.h"
#include "write/table_folder.h"

namespace cleave {
namespace {

// Samples and profiles never get a private value, so they can hold only secrets.
void redact(const Redactor& redactor, const Secrets& secrets, RunRecord& record) {
  const auto hide_samples = [&](std::vector<SampleRow>& samples) {
    for (SampleRow& sample : samples) {
      sample.reason = secrets.hide(sample.reason);
      sample.text = secrets.hide(sample.text);
    }
  };
  record.reason = secrets.hide(record.reason);
  for (std::string& note : record.notes) note = redactor.message(note);
  for (BadFile& file : record.held) file.reason = redactor.message(file.reason);
  for (ColumnProfile& column : record.columns) column.longest = secrets.hide(column.longest);
  for (CheckResult& result : record.checks) {
    result.observed = secrets.hide(result.observed);
    hide_samples(result.samples);
  }
  hide_samples(record.rejects);
}

}  // namespace

Publisher::Publisher(const Contract& contract, const RunJob& job)
    : contract_(contract),
      job_(job),
      redactor_(contract),
      table_(open_table_as(contract.plan.options.to, contract.table_path, job.control)) {
  record_.source_id = contract.source_id;
  record_.table = table_->path();
  redactor_.allow(record_.table);
  record_.mode = contract.plan.mode;
  record_.contract_hash = contract.hash;
}

void Publisher::begin() {
  for (const std::string& output : outputs_beside_table(contract_, job_)) {
    refuse_to_write_in_table(output, job_.control);
  }
  if (contract_.fixed_columns.empty() && table_->is_adopted()) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' belongs to a Hive table that cleave did not create; name that "
                            "with target.database, target.table and target.metastore",
                            visible(table_->path())));
  }
  check_catalog_name(contract_, *table_, job_.cluster);
  if (job_.dry_run) {
    dry_state_ = table_->state();
  } else {
    load_ = table_->begin();
  }
  has_begun_ = true;
}

std::span<const RunRecord> Publisher::recent_runs() {
  if (!recent_runs_) {
    recent_runs_ = table_->last_runs(kTrendRuns, Detail::kWithoutInputs);
    std::erase_if(*recent_runs_, [&](const RunRecord& run) { return run.id == record_.id; });
  }
  return *recent_runs_;
}

std::optional<RunRecord> Publisher::previous_load() {
  for (const RunRecord& run : recent_runs()) {
    if (run.status == RunStatus::kPublished && run.version == state().last_load) return run;
  }
  return state().last_load == 0 ? std::nullopt : table_->record_of(state().last_load);
}

RenderReport Publisher::renderer() {
  return [earlier = recent_runs()](const RunRecord& run) { return html_report(run, earlier); };
}

void Publisher::commit(TableShape shape, Editor& editor) {
  shape_ = std::move(shape);
  redact(redactor_, contract_.secrets, record_);
  editor.commit(record_, renderer());
}

RunRecord Publisher::conclude(std::optional<Error> error, const RunWatchers& watchers) {
  if (error) {
    error = has_begun_ ? redactor_.error(*error) : contract_.secrets.hide(*error);
    if (error->kind() == ErrorKind::kUsage || error->kind() == ErrorKind::kCancelled)
      throw Error(*error);
    record_.reason = error->what();
    record_.status =
        error->kind() == ErrorKind::kRefused ? RunStatus::kRefused : RunStatus::kFailed;
  }
  const bool is_published = record_.status == RunStatus::kPublished;
  if (!is_published) keep_unpublished();
  // The catalog is updated even with nothing new, so that running again repairs it.
  std::string catalog_error;
  if (load_ && (is_published || record_.succeeded())) {
    catalog_error = show_version(is_published ? shape_ : state().shape);
  }
  release();
  const bool is_idle = job_.follow && record_.status == RunStatus::kNothingNew;
  if (!job_.report.empty() && !is_idle) write_report();
  if (!job_.dry_run && !is_idle) {
    for (const std::string& warning : announce(record_, contract_.monitoring)) {
      record_.notes.push_back(contract_.secrets.hide(warning));
    }
  }
  if (watchers.end) watchers.end(record_);
  if (error && record_.status == RunStatus::kFailed) throw Error(*error);
  if (!catalog_error.empty()) throw Error(ErrorKind::kIo, catalog_error);
  return std::move(record_);
}

// Returns why other programs cannot see the table's version, or nothing.
std::string Publisher::show_version(const TableShape& shape) {
  try {
    table_->place_files();
  } catch (const Error& error) {
    return record_.notes.emplace_back(contract_.secrets.hide(error.what()));
  }
  return update_catalog(contract_, *table_, shape, job_.cluster, record_);
}

void Publisher::keep_unpublished() {
  redact(redactor_, contract_.secrets, record_);
  record_.version = state().version;
  record_.stop_clock();
  if (!load_ || record_.status == RunStatus::kNothingNew) return;
  try {
    load_->refuse(record_, renderer());
  } catch (const Error& error) {
    record_.notes.push_back(fmt::format("the run's record could not be kept: {}", error.what()));
  }
}

// The outcome stands even if this copy of the report cannot be written.
void Publisher::write_report() {
  try {
    const auto output = open_output(job_.report);
    output->append(html_report(record_, recent_runs()));
    output->finish();
    record_.report = job_.report;
  } catch (const Error& error) {
    record_.notes.emplace_back(error.what());
  }
}

}  // namespace cleave
