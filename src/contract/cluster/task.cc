#include "contract/cluster/task.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "contract/cluster/cluster.h"
#include "contract/lookup/lookup_table.h"
#include "contract/privacy/redactor.h"
#include "contract/rows/checking_sink.h"
#include "contract/rows/read_job.h"
#include "core/limit_watch.h"
#include "core/serialization.h"
#include "core/strings.h"
#include "io/local/scratch_folder.h"
#include "io/locations.h"
#include "io/remote/task_packing.h"
#include "io/url.h"
#include "table/delta/statistics.h"
#include "table/edit/merge.h"
#include "table/model/state_cache.h"
#include "table/model/task_folder.h"

namespace cleave {

void each_member(auto& visit, Setting& setting) {
  visit(setting.kind, setting.key, setting.text, setting.written, setting.children, setting.source,
        setting.line, setting.path);
}

void each_member(auto& visit, SettledKeys& keys) {
  visit(keys.is_settled, keys.repeats, keys.digest);
}
void each_member(auto& visit, TaskKeys& keys) {
  visit(keys.path, keys.rows, keys.repeats, keys.digest);
}

void each_member(auto& visit, TaskRequest& request) {
  visit(request.settings, request.secrets, request.threads, request.memory, request.max_record_size,
        request.provenance, request.old_readers, request.apart, request.format,
        request.table_columns, request.purged_inputs, request.erased_rows, request.locations,
        request.shared_folder, request.lookups, request.split, request.settled_keys);
}

void each_member(auto& visit, SampleRow& row) {
  visit(row.file, row.line, row.column, row.reason, row.text);
}

void each_member(auto& visit, Failures& failures) { visit(failures.count, failures.samples); }

void each_member(auto& visit, ColumnStats& column) {
  visit(column.nulls, column.max_length, column.longest);
}

void each_member(auto& visit, InputStats& input) {
  visit(input.loaded, input.duplicates, input.nulls);
}

void each_member(auto& visit, StagedFile& file) {
  visit(file.path, file.written_as, file.rows, file.bytes, file.location, file.is_uploaded,
        file.checksum, file.statistics);
}

void each_member(auto& visit, TaskResult& result) {
  auto& [kind, message, place] = result.error;
  auto& [loaded, erased, columns, rules, inputs, sums, misses] = result.stats;
  visit(kind, message, place.file, place.line, place.column, loaded, erased, columns, rules, inputs,
        sums.files, misses, result.folder, result.files, result.rejects, result.repairs,
        result.keys, result.partitions);
}

namespace {

constexpr std::size_t kTaskLogBytes = 1 << 20;

void transfer_logged(auto& archive, std::string& file, LoggedRecord& record) {
  archive(file, record.line, record.offset, record.column, record.reason, record.bytes,
          record.more_columns, record.is_redacted);
}

class TaskLog final : public RecordLog {
 public:
  TaskLog(std::string path, LogKind kind, const Redactor& redactor)
      : path_(std::move(path)), kind_(kind), redactor_(redactor) {}

  [[nodiscard]] bool can_restart() const override { return false; }
  void restart() override {}

  void add(std::span<const LoggedRecord> records) override {
    for (const LoggedRecord& bad : records) {
      LoggedRecord record = redactor_.logged(bad, kind_);
      std::string file(record.file);
      transfer_logged(archive_, file, record);
    }
    if (archive_.packed.size() >= kTaskLogBytes) flush();
  }

  /// Returns the path, or nothing if there were no records.
  std::string finish() {
    flush();
    return has_file_ ? path_ : "";
  }

 private:
  void flush() {
    if (archive_.packed.empty()) return;
    write_file(path_, O_APPEND, std::exchange(archive_.packed, {}));
    has_file_ = true;
  }

  std::string path_;
  LogKind kind_;
  const Redactor& redactor_;
  Archive<true> archive_;
  bool has_file_ = false;
};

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

void forget_credentials(Setting& lookup) {
  Setting& from = *std::ranges::find(lookup.children, "from", &Setting::key);
  from.text = from.written = shown_location(from.text);
}

class TaskAttempt {
 public:
  TaskAttempt(const TaskRequest& request, unsigned threads, Control& control)
      : request_(request),
        control_(control),
        contract_{.settings = request.settings, .source_id = "task"} {
    interpret_settings(contract_);
    contract_.reading.threads = std::min<std::uint64_t>(threads, request.threads.value_or(threads));
    contract_.reading.memory = request.memory;
    contract_.reading.max_record_size = request.max_record_size;
    contract_.plan.options.provenance = request.provenance;
    contract_.plan.options.old_readers = request.old_readers;
    contract_.plan.apart = {request.apart.begin(), request.apart.end()};
    if (!request.format.empty()) contract_.plan.options.to = request.format;
    contract_.table_columns = request.table_columns;
    contract_.purged_inputs = request.purged_inputs;
    contract_.erased_rows = request.erased_rows;
  }

  TaskResult run() {
    const Redactor redactor(contract_);
    try {
      return attempt(redactor);
    } catch (const Error& error) {
      throw redactor.error(error);
    }
  }

 private:
  TaskResult attempt(const Redactor& redactor) {
    if (is_remote(contract_.table_path)) remote_ = remote_storage(contract_.table_path, &control_);
    require_open();
    const std::string own_folder =
        fmt::format("{}/{}", request_.shared_folder, RunRecord::start().id);
    std::optional<ScratchFolder> scratch;
    result_.folder = remote_ ? scratch.emplace().path() : own_folder;
    if (!remote_ && mkdir(own_folder.c_str(), 0777) != 0) throw_errno("make", own_folder);

    const TableState no_table;
    std::unique_ptr<StagedSink> files;
    if (!request_.format.empty()) {
      const LoadPlan plan = storing_plan(contract_);
      files = staged_sink({.folder = result_.folder,
                           .plan = plan.mode == LoadMode::kMerge ? spooling_plan(plan) : plan,
                           .state = &no_table,
                           .stem = [](std::size_t group) { return fmt::format("{:010}", group); },
                           .control = &control_});
    }
    read_and_check(files.get(), redactor);
    if (files) {
      files->finish();
      result_.files = files->files();
    }
    if (remote_) upload_to(own_folder);
    return std::move(result_);
  }

  [[nodiscard]] Storage& shared() const { return remote_ ? *remote_ : local_disk(); }

  void require_open() const {
    if (is_open_to_tasks(shared(), request_.shared_folder)) return;
    throw Error(ErrorKind::kUsage, cannot_see_message(shared().at(request_.shared_folder)));
  }

  void upload_to(const std::string& folder) {
    describe_for_driver(result_.files, result_.folder, request_.format);
    for (StagedFile& file : result_.files) {
      delta::drop_statistics(file.statistics, contract_.plan.is_sensitive);
    }
    std::vector<Upload> uploads;
    const auto add = [&](const std::string& path) {
      return uploads.emplace_back(path, folder + path.substr(result_.folder.size())).path;
    };
    for (const StagedFile& file : result_.files) {
      if (file.rows > 0) add(result_.folder + '/' + file.written_as);
    }
    for (std::string* log : {&result_.rejects, &result_.repairs}) {
      if (!log->empty()) *log = add(*log);
    }
    for (TaskKeys& keys : result_.keys) {
      if (!keys.path.empty()) keys.path = add(keys.path);
    }
    require_open();
    remote_->put_files(uploads);
    result_.folder = folder;
  }

  void read_and_check(Sink* files, const Redactor& redactor) {
    for (std::size_t at = 0; at < request_.lookups.size(); ++at) {
      contract_.lookups[at].table = unpack_lookup(read_shared_file(shared(), request_.lookups[at]));
    }
    CheckingSink sink(contract_, nullptr, files, &control_, {});
    sink.spill_beside = result_.folder + "/keys";
    result_.keys.resize(request_.settled_keys.size());
    for (std::size_t set = 0; set < result_.keys.size(); ++set) {
      const auto& [is_settled, repeats, digest] = request_.settled_keys[set];
      if (is_settled) sink.repeats(set).settle_as(repeats, digest);
      sink.repeats(set).watcher = [this, set](std::span<const KeyHash> keys) {
        std::string& path = result_.keys[set].path = fmt::format("{}/keys-{}", result_.folder, set);
        write_file(path, O_APPEND, {reinterpret_cast<const char*>(keys.data()), keys.size_bytes()});
      };
    }
    TaskLog rejects(result_.folder + "/rejects", LogKind::kRejects, redactor);
    TaskLog repairs(result_.folder + "/repairs", LogKind::kRepairs, redactor);
    ReadJob job = read_job(contract_, rejects, repairs, control_);
    job.inputs = whole_files(locate_files(request_.locations, &control_));
    read_split(job, request_.split, sink);
    result_.stats = sink.stats();
    result_.rejects = rejects.finish();
    result_.repairs = repairs.finish();
    result_.partitions = {sink.partitions.begin(), sink.partitions.end()};
    for (std::size_t set = 0; set < result_.keys.size(); ++set) {
      const Repeats& repeats = sink.repeats(set);
      repeats.require_same_keys();
      result_.keys[set].rows = repeats.seen();
      result_.keys[set].repeats = repeats.reported();
      result_.keys[set].digest = repeats.digest();
    }
  }

  const TaskRequest& request_;
  Control& control_;
  Contract contract_;
  std::unique_ptr<Storage> remote_;
  TaskResult result_;
};

}  // namespace

TaskRequest request_for(const Contract& contract) {
  Setting settings = contract.settings;
  std::erase_if(settings.children, [](const Setting& entry) { return entry.key == "monitoring"; });
  for (Setting& entry : settings.children) {
    if (entry.key == "lookup") std::ranges::for_each(entry.children, forget_credentials);
  }
  return {.settings = settings,
          .secrets = contract.secrets.only_in(pack(settings)),
          .threads = contract.reading.threads,
          .memory = contract.reading.memory,
          .max_record_size = contract.reading.max_record_size,
          .provenance = contract.plan.options.provenance,
          .old_readers = contract.plan.options.old_readers,
          .apart = {contract.plan.apart.begin(), contract.plan.apart.end()},
          .table_columns = contract.table_columns,
          .purged_inputs = contract.purged_inputs,
          .erased_rows = contract.erased_rows};
}

std::string pack_request(TaskRequest request) { return pack_with_tokens(std::move(request)); }
TaskResult unpack_result(std::string_view bytes) { return unpack<TaskResult>(bytes); }

std::string read_shared_file(const Storage& shared, const std::string& path) {
  if (auto bytes = shared.get(path)) return *std::move(bytes);
  throw Error(ErrorKind::kIo,
              fmt::format("'{}' was lost between tasks; run again", visible(shared.at(path))));
}

void replay_log(const Storage& shared, const std::string& path, RecordLog& log) {
  if (path.empty()) return;
  const std::string bytes = read_shared_file(shared, path);
  std::string file;
  LoggedRecord record;
  for (Archive<false> archive{.rest = bytes}; !archive.rest.empty();) {
    transfer_logged(archive, file, record);
    record.file = file;
    log.add({&record, 1});
  }
}

std::string run_task(std::string_view task, unsigned threads, Control& control) {
  const auto request = unpack_with_tokens<TaskRequest>(task);
  LimitWatch limits(std::nullopt, request.memory, control);
  try {
    return pack(TaskAttempt(request, threads, control).run());
  } catch (const Error& error) {
    TaskError failure{error.kind(), request.secrets.hide(error.what()), error.place()};
    if (const std::string limit = limits.end(); !limit.empty()) {
      failure = {ErrorKind::kIo, limit};
    } else if (failure.kind == ErrorKind::kIo || failure.kind == ErrorKind::kCancelled) {
      const std::string& file = failure.place.file;
      const bool is_unseen =
          file.starts_with('/') && !file.starts_with(request.shared_folder) && !path_exists(file);
      throw Error(failure.kind, is_unseen ? cannot_see_message(file) : failure.message,
                  failure.place);
    }
    return pack(TaskResult{.error = std::move(failure)});
  }
}

}  // namespace cleave
