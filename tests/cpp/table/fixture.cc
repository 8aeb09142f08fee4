#include "table/fixture.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <cstdlib>

#include "core/arrow_check.h"
#include "table/model/json.h"
#include "table/model/staged_sink.h"

namespace cleave::testing {
namespace {

std::shared_ptr<arrow::RecordBatch> rows_of(const Loading& loading) {
  arrow::Int64Builder ids;
  arrow::Int64Builder tens;
  arrow::Int32Builder sources;
  arrow::StringBuilder names;
  for (const Feed& feed : loading.feeds) {
    for (const std::int64_t id : feed.ids) {
      check(ids.Append(id));
      check(tens.Append(id / 10));
      check(sources.Append(static_cast<int>(names.length())));
    }
    check(names.Append("inbox/" + feed.name));
  }
  const auto source_type = arrow::dictionary(arrow::int32(), arrow::utf8());
  const auto schema = arrow::schema({{loading.id_column, arrow::int64()},
                                     {"ten", arrow::int64()},
                                     {std::string(kSourceFileColumn), source_type},
                                     {std::string(kSourceLineColumn), arrow::int64()}});
  const auto id_array = unwrap(ids.Finish());
  const auto source_array = std::make_shared<arrow::DictionaryArray>(
      source_type, unwrap(sources.Finish()), unwrap(names.Finish()));
  return arrow::RecordBatch::Make(schema, id_array->length(),
                                  {id_array, unwrap(tens.Finish()), source_array, id_array});
}

void pour(const std::shared_ptr<arrow::RecordBatch>& rows, Sink& sink) {
  constexpr std::int64_t kPartRows = 3;
  sink.start(rows->schema());
  sink.new_part()->append(rows);  // A wrong guess, which must leave no trace.
  for (std::int64_t at = 0; at < rows->num_rows(); at += kPartRows) {
    const auto part = sink.new_part();
    part->append(rows->Slice(at, kPartRows));
    part->seal();
    part->commit();
    part->store();
  }
}

std::vector<std::string> data_files_in(const std::string& folder) {
  std::vector<std::string> paths;
  if (path_exists(folder + "/_delta_log")) {
    const TableState state = open_table(folder)->state();
    for (const auto& [path, file] : state.files) paths.push_back(folder + '/' + file.path);
    return paths;
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_directory() && entry.path().filename() != "_SUCCESS")
      paths.push_back(entry.path());
  }
  return paths;
}

}  // namespace

RunRecord load(Table& table, Loading loading) {
  RunRecord record = RunRecord::start();
  const auto held = table.begin();
  if (loading.mode == LoadMode::kAppend && loading.replaced.empty()) {
    std::erase_if(loading.feeds, [&](const Feed& feed) {
      const LoadedInput* loaded = held->state().last_input(feed.name);
      return loaded != nullptr && loaded->last.hash == ::testing::PrintToString(feed.ids);
    });
    record.status = RunStatus::kNothingNew;
    if (loading.feeds.empty()) return record;
  }
  LoadPlan plan{.mode = loading.mode, .separate_inputs = loading.separate};
  plan.options.partition_by = loading.partition_by;
  plan.options.threads = 1;
  if (path_exists(table.path() + "/_delta_log")) plan.options.to = kDeltaFormat;
  pour(rows_of(loading), held->open_sink(plan));
  for (const Feed& feed : loading.feeds) {
    record.inputs.push_back({.name = feed.name,
                             .location = "inbox/" + feed.name,
                             .hash = ::testing::PrintToString(feed.ids),
                             .begin = feed.begin,
                             .records = {.loaded = feed.ids.size()}});
    if (feed.ids.empty()) continue;
    held->rejects().add(std::array{
        LoggedRecord{.file = record.inputs.back().location, .bytes = std::to_string(feed.ids[0])}});
  }
  record.replaced = loading.replaced;
  record.status = RunStatus::kRefused;
  const RenderReport render = [](const RunRecord& done) { return done.verdict(); };
  try {
    loading.refused ? held->refuse(record, render) : held->commit(record, render);
  } catch (const Error&) {
    if (loading.records_failure) held->refuse(record, render);
    throw;
  }
  return record;
}

Ids ids_in(const std::string& folder) {
  Ids ids;
  if (!std::filesystem::exists(folder)) return ids;
  for (const std::string& path : data_files_in(folder)) {
    const auto file = parquet::ParquetFileReader::OpenFile(path);
    for (int group = 0; group < file->metadata()->num_row_groups(); ++group) {
      const auto column = file->RowGroup(group)->Column(0);
      auto& values = static_cast<parquet::Int64Reader&>(*column);
      std::int16_t level = 0;
      for (std::int64_t id = 0, read = 0; values.HasNext(); ids.insert(id)) {
        values.ReadBatch(1, &level, nullptr, &id, &read);
      }
    }
  }
  return ids;
}

std::multiset<std::string> rejects_of(const Table& table, std::optional<std::uint64_t> run) {
  std::multiset<std::string> texts;
  table.read_log(LogKind::kRejects, run, [&](std::uint64_t /*run*/, std::string_view line) {
    texts.insert(Json::parse(line).at("text").get<std::string>());
  });
  return texts;
}

TableTest::TableTest(const std::string& parent) {
  std::string pattern = std::filesystem::canonical(parent) / "cleave-table-XXXXXX";
  root_ = mkdtemp(pattern.data());
  path_ = root_ / "warehouse/events";
  history_ = root_ / "warehouse/_events.cleave";
  table_ = open_table(path_, nullptr, &files_);
}

TableTest::~TableTest() { std::filesystem::remove_all(root_); }

void TableTest::reset() { std::filesystem::remove_all(root_ / "warehouse"); }

}  // namespace cleave::testing
