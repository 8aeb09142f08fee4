#include "table/edit/data_files.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/arrow_check.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "formats/layout.h"
#include "io/local/local_input.h"
#include "io/origin.h"
#include "io/remote/remote_input.h"
#include "io/url.h"

namespace cleave {
namespace {

constexpr std::uint64_t kRowsPerScanPiece = 1 << 18;
constexpr std::size_t kFilesOpenAtOnce = 256;

typed_input::FileRows open_rows(Input& input, std::string_view format, const Control* control) {
  using namespace typed_input;
  const FileKind& kind = format == "orc" ? kOrc : kParquet;
  const auto seekable = std::make_shared<SeekableInput>(input, true, control);
  FileState state = open_footer(kind, input.name(), *seekable->open());
  state.input = seekable;
  std::vector<std::string> assumptions;
  state.columns = columns_of(input, std::move(state.columns), {}, assumptions);
  if (!assumptions.empty()) {
    throw Error(ErrorKind::kRefused,
                fmt::format("another writer stored the partition of '{}' without a time zone. Set "
                            "the table's property cleave.partitionTimeZone to that writer's zone",
                            visible(input.name())));
  }
  const ColumnarFile& file = *state.file;
  std::vector<std::size_t> all(state.columns.size());
  std::iota(all.begin(), all.end(), 0);
  const std::uint64_t share =
      file.bytes / std::max(file.fields.size(), all.size() + 1) * all.size();
  const TypedRows counts(input.origin()->table->fields(), file.group_starts.back(), share);
  return {kind, input.name(), std::move(state), std::move(all), counts.row_bytes};
}

}  // namespace

OpenDataFile::OpenDataFile(std::shared_ptr<Input> input, std::string_view format,
                           const Control* control)
    : input_(std::move(input)), control_(control), rows_(open_rows(*input_, format, control)) {}

void OpenDataFile::read(RowRange range, const Visit& visit) const {
  const std::shared_ptr<arrow::Schema>& schema = input_->origin()->table;
  typed_input::FileRows::Cursor cursor(rows_);
  while (range.first < range.end) {
    if (control_ != nullptr) control_->throw_if_cancelled();
    arrow::ArrayVector values(schema->num_fields());
    const std::size_t count = cursor.read(range.first, range.size(), values);
    visit(arrow::RecordBatch::Make(schema, static_cast<std::int64_t>(count), std::move(values)),
          range.first);
    range.first += count;
  }
}

bool OpenDataFile::lies_outside(const KeyRanges& keys, std::size_t group) const {
  const typed_input::FileState& state = rows_.state();
  for (std::size_t at = 0; at < state.columns.size(); ++at) {
    const typed_input::FileColumn& column = state.columns[at];
    std::optional<KeyRanges::Range> range;
    if (column.constant) {
      if (column.constant->is_valid)
        range = KeyRanges::range_of(*unwrap(arrow::MakeArrayFromScalar(*column.constant, 1)));
    } else if (key_type_name(*state.file->fields[column.stored]->type()) ==
               key_type_name(*column.field->type())) {
      range = state.file->range_of(group, column.stored);
    }
    if (range && keys.exclude(at, *range)) return true;
  }
  return false;
}

std::vector<RowRange> OpenDataFile::pieces_with(const KeyRanges& keys) const {
  std::vector<RowRange> pieces;
  for (std::size_t group = 0; group + 1 < starts().size(); ++group) {
    if (lies_outside(keys, group)) continue;
    const std::uint64_t end = starts()[group + 1];
    for (std::uint64_t row = starts()[group]; row < end; row = pieces.back().end) {
      pieces.push_back({row, std::min(end, good_start(row + kRowsPerScanPiece))});
    }
  }
  return pieces;
}

DataFiles::DataFiles(const Table& table, TableShape shape)
    : table_(table),
      shape_(std::move(shape)),
      store_(is_remote(table.location) ? remote::open_store(table.location) : nullptr) {
  if (!table.is_adopted()) return;
  for (const TableColumn& column : shape_.columns_in_files()) file_columns_.push_back(column.name);
}

std::shared_ptr<Input> DataFiles::find_remote(const std::string& path) const {
  const std::string start = store_->start();
  const std::string folder = start.substr(0, start.find_last_not_of('/') + 1) + '/';
  auto object = store_->find(folder + path, table_.storage().control());
  return object ? remote::remote_input(store_, std::move(*object)) : nullptr;
}

void DataFiles::require_whole(const Input* input, const std::string& name,
                              std::uint64_t size) const {
  if (input == nullptr) table_.run_files().fail_as_damaged(name, "the file is missing");
  // A file that has lost all its bytes would otherwise be read as one without rows.
  if (input->stored_size() != size)
    table_.run_files().fail_as_damaged(name, "the file has changed its size");
}

std::shared_ptr<Input> DataFiles::input_of(const DataFile& file,
                                           std::shared_ptr<arrow::Schema> columns) const {
  auto input = store_ ? find_remote(file.path) : find_local_file(table_.readable_path(file));
  if (store_ && !input) input = find_remote(table_.stored_path(file));
  require_whole(input.get(), file.path, file.size);
  // A plain table's files are read from its history, where an overwrite leaves them in place.
  input->rename(table_.storage().at(file.path));
  // Delta's log gives a file's partition. In a plain table, its folders do.
  Partition partition = partition_below("/", '/' + file.path);
  if (shape_.format == kDeltaFormat && file.partition.size() == shape_.partition_by.size()) {
    partition.clear();
    for (const auto& value : file.partition) partition.emplace_back("", value);
  }
  partition.resize(std::min(partition.size(), shape_.partition_by.size()));
  for (std::size_t at = 0; at < partition.size(); ++at)
    partition[at].first = shape_.partition_by[at];
  input->set_origin(std::make_shared<Origin>(table_.path(), std::move(columns),
                                             std::move(partition), file_columns_));
  return input;
}

std::shared_ptr<const OpenDataFile> DataFiles::open(const DataFile& file,
                                                    std::shared_ptr<arrow::Schema> columns) const {
  return std::make_shared<OpenDataFile>(input_of(file, std::move(columns)), shape_.format,
                                        table_.storage().control());
}

std::shared_ptr<const OpenDataFile> DataFiles::open_staged(
    const std::string& folder, const StagedFile& file,
    std::shared_ptr<arrow::Schema> columns) const {
  auto input = file.is_uploaded ? find_remote(file.written_as)
                                : find_local_file(folder + '/' + file.written_as);
  require_whole(input.get(), file.written_as, file.bytes);
  input->set_origin(std::make_shared<Origin>(table_.path(), std::move(columns)));
  return std::make_shared<OpenDataFile>(std::move(input), "parquet", table_.storage().control());
}

void DataFiles::scan(std::span<const DataFile* const> files, const FileScan& scan) const {
  for (std::size_t start = 0; start < files.size(); start += kFilesOpenAtOnce) {
    std::vector<std::shared_ptr<const OpenDataFile>> opened(
        std::min(files.size() - start, kFilesOpenAtOnce));
    parallel_for(scan.threads, opened.size(), [&](std::size_t at) {
      opened[at] = open(*files[start + at], scan.columns);
      if (scan.open && !scan.open(start + at, *opened[at])) opened[at] = nullptr;
    });
    std::vector<std::pair<std::size_t, RowRange>> pieces;
    for (std::size_t at = 0; at < opened.size(); ++at) {
      if (!opened[at]) continue;
      for (const RowRange& range : opened[at]->pieces_with(scan.keys))
        pieces.emplace_back(at, range);
    }
    parallel_for(scan.threads, pieces.size(), [&](std::size_t piece) {
      const auto& [at, range] = pieces[piece];
      opened[at]->read(range, [&](const auto& batch, std::uint64_t first) {
        scan.visit(start + at, *batch, first);
      });
    });
  }
}

std::vector<const DataFile*> files_with_rows(const TableState& state) {
  std::vector<const DataFile*> files;
  for (const auto& [path, file] : state.files) {
    if (!file.is_empty && !file.was_rewritten) files.push_back(&file);
  }
  return files;
}

std::shared_ptr<arrow::Schema> select_columns(const arrow::Schema& schema,
                                              std::span<const std::string> names) {
  arrow::FieldVector fields;
  for (const std::string& name : names) {
    if (std::ranges::count(fields, name, &arrow::Field::name) > 0) continue;
    TypePointer type = schema.GetFieldByName(name)->type();
    if (type->id() == arrow::Type::DICTIONARY)
      type = static_cast<const arrow::DictionaryType&>(*type).value_type();
    fields.push_back(arrow::field(name, type));
  }
  return arrow::schema(std::move(fields));
}

std::vector<RowSpan> spans_of(const DataFile& file, std::uint64_t row_count) {
  std::vector<RowSpan> spans = file.origins();
  if (!file.is_copy()) spans[0].rows = row_count;
  std::uint64_t listed = 0;
  for (const RowSpan& span : spans) listed += span.rows;
  if (listed == row_count) return spans;
  throw Error(ErrorKind::kIo, fmt::format("'{}' has {}, not {}; see `cleave verify`",
                                          visible(file.path), counted(row_count, "row"), listed));
}

std::vector<RowSpan> spans_with(const DataFile& file, const RowSet& rows) {
  std::vector<RowSpan> spans;
  for (std::uint64_t first = 0; const RowSpan& span : spans_of(file, rows.size())) {
    if (rows.count(first, span.rows) > 0) spans.push_back(span);
    first += span.rows;
  }
  return spans;
}

RowSet rows_from(const DataFile& file, std::uint64_t row_count, const IsWithdrawn& picks) {
  RowSet rows(row_count);
  for (std::uint64_t first = 0; const RowSpan& span : spans_of(file, row_count)) {
    if (picks && picks(span)) rows.add_range(first, span.rows);
    first += span.rows;
  }
  return rows;
}

}  // namespace cleave
