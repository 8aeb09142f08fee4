#include "contract/cluster/task.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/strings.h"
#include "io/url.h"
#include "table/delta/statistics.h"
#include "table/model/task_folder.h"

namespace cleave {
namespace {

void forget_credentials(Setting& lookup) {
  Setting& from = *std::ranges::find(lookup.children, "from", &Setting::key);
  from.text = from.written = shown_location(from.text);
}

}  // namespace

TaskSetup setup_for(const Contract& contract) {
  Setting settings = contract.settings;
  std::erase_if(settings.children, [](const Setting& entry) { return entry.key == "monitoring"; });
  for (Setting& entry : settings.children) {
    if (entry.key == "lookup") std::ranges::for_each(entry.children, forget_credentials);
  }
  const std::string& table = contract.table_path;
  return {.settings = settings,
          .secrets = contract.secrets.only_in(pack(settings)),
          .threads = contract.reading.threads,
          .memory = contract.reading.memory,
          .max_record_size = contract.reading.max_record_size,
          .provenance = contract.plan.options.provenance,
          .old_readers = contract.plan.options.old_readers,
          .format = contract.plan.options.to,
          .table_columns = contract.table_columns,
          .table_spellings = contract.table_spellings,
          .fixed_columns = contract.fixed_columns,
          .table = is_remote(table) ? table : std::filesystem::absolute(table).string(),
          .locations = locations_for_tasks(contract.sources)};
}

TaskAttempt::TaskAttempt(const TaskSetup& given, unsigned threads, Shuffle& blocks,
                         Control& its_control)
    : setup(given),
      shuffle(blocks),
      control(its_control),
      contract{.settings = given.settings, .source_id = "task"} {
  interpret_settings(contract);
  contract.reading.threads = std::min<std::uint64_t>(threads, setup.threads.value_or(threads));
  contract.reading.memory = setup.memory;
  contract.reading.max_record_size = setup.max_record_size;
  contract.plan.options.provenance = setup.provenance;
  contract.plan.options.old_readers = setup.old_readers;
  contract.plan.options.to = setup.format;
  contract.table_columns = setup.table_columns;
  contract.table_spellings = setup.table_spellings;
  contract.fixed_columns = setup.fixed_columns;
  contract.table_path = setup.table;
  if (is_remote(setup.table) && !setup.shared_folder.empty())
    remote_ = remote_storage(setup.table, &control);
}

void TaskAttempt::require_open() const {
  if (is_open_to_tasks(shared(), setup.shared_folder)) return;
  throw Error(ErrorKind::kUsage, cannot_see_message(shared().at(setup.shared_folder)));
}

const std::string& TaskAttempt::folder() {
  if (!folder_.empty()) return folder_;
  require_open();
  shared_as_ = fmt::format("{}/{}", setup.shared_folder, random_uuid());
  if (!remote_ && mkdir(shared_as_.c_str(), 0777) != 0) throw_errno("make", shared_as_);
  return folder_ = remote_ ? scratch_.emplace().path() : shared_as_;
}

std::string TaskAttempt::share(const std::string& path) {
  return uploads_.emplace_back(path, shared_as_ + path.substr(folder_.size())).path;
}

WrittenFiles TaskAttempt::share(std::vector<StagedFile> files, bool is_spool) {
  std::erase_if(files, [](const StagedFile& file) { return file.rows == 0; });
  if (!is_spool) describe_for_driver(files, folder_, setup.format);
  for (StagedFile& file : files) {
    delta::drop_statistics(file.statistics, contract.plan.is_sensitive);
    file.is_uploaded = remote_ != nullptr;
    share(folder_ + '/' + file.written_as);
  }
  return {shared_as_, std::move(files)};
}

std::string TaskAttempt::share_bytes(std::string_view name, std::string_view bytes) {
  const std::string path = fmt::format("{}/{}", folder(), name);
  write_file(path, O_TRUNC, bytes);
  return share(path);
}

std::unique_ptr<StagedSink> TaskAttempt::open_sink(LoadPlan plan) {
  return staged_sink({.folder = folder(),
                      .plan = std::move(plan),
                      .state = &no_table_,
                      .stem = [](std::size_t group) { return fmt::format("{:010}", group); },
                      .control = &control});
}

const Table& TaskAttempt::table() {
  if (!table_) table_ = open_table_as(setup.format, setup.table, &control);
  return *table_;
}

KeyLimits TaskAttempt::key_limits() const {
  const Options limits = contract.with_limits({});
  return {.memory = limits.memory.value_or(KeyLimits::kDefaultMemory),
          .spill_beside = temporary_pattern(),
          .threads = limits.thread_count(),
          .control = &control};
}

void TaskAttempt::finish() {
  if (!remote_ || uploads_.empty()) return;
  require_open();
  remote_->put_files(uploads_);
}

void read_shared_file(const Storage& shared, const std::string& path,
                      const std::function<void(std::string_view)>& take) {
  if (shared.read(path, take)) return;
  throw Error(ErrorKind::kIo,
              fmt::format("'{}' was lost between tasks; run again", visible(shared.at(path))));
}

std::string read_shared_file(const Storage& shared, const std::string& path) {
  std::string bytes;
  read_shared_file(shared, path, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::string cannot_see_message(const std::string& path) {
  std::array<char, 256> host = {};
  gethostname(host.data(), host.size() - 1);
  if (is_remote(path)) {
    return fmt::format(
        "an executor on {} cannot see '{}'; give the executors the driver's AWS_ variables or "
        "Hadoop settings",
        visible(host.data()), visible(path));
  }
  return fmt::format(
      "an executor on {} cannot see '{}'; the inputs and the table need the same paths on the "
      "driver and on all executors, as on a shared mount",
      visible(host.data()), visible(path));
}

}  // namespace cleave
