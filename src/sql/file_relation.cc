#include "sql/file_relation.h"

#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/arrow_check.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "io/remote/sparse_input.h"
#include "types/types.h"

namespace cleave::sql {
namespace {

constexpr unsigned kFootersAtOnce = 16;

// As DuckDB does, this cuts times to microseconds. Those with nanoseconds arrive as text.
std::shared_ptr<arrow::Array> cast_for_sql(std::shared_ptr<arrow::Array> values,
                                           const arrow::Field& field, const std::string& file) {
  if (values->type()->Equals(*field.type())) return values;
  arrow::compute::CastOptions options;
  options.allow_time_truncate = true;
  if (values->type_id() == arrow::Type::STRING && field.type()->id() == arrow::Type::TIMESTAMP) {
    const auto exact =
        arrow::timestamp(arrow::TimeUnit::NANO, is_instant(*field.type()) ? "UTC" : "");
    values = arrow::compute::Cast(*values, exact).ValueOr(values);
  }
  const auto cast = arrow::compute::Cast(*values, field.type(), options);
  if (cast.ok()) return *cast;
  throw Error(ErrorKind::kData,
              fmt::format("{}: column '{}' has values that do not fit the type {}", visible(file),
                          visible(field.name()), type_name(*field.type())),
              {.file = file, .column = field.name()});
}

}  // namespace

FileRelation::FileRelation(std::string_view format, std::size_t file_count, Find find,
                           const std::shared_ptr<arrow::Schema>& declared, const Control* control)
    : kind_(format == "orc" ? typed_input::kOrc : typed_input::kParquet),
      find_(std::move(find)),
      is_declared_(declared != nullptr),
      control_(control),
      files_(file_count) {
  schema = unwrap((declared ? declared : arrow::schema(arrow::FieldVector()))
                      ->AddField(0, arrow::field(kFileIndex, arrow::int64())));
  if (is_declared_) return;
  open(file_count - 1);  // Partitions sort by date, so the last is the likeliest to have them all.
  add_columns_of(files_.back());
}

void FileRelation::open(std::size_t number) {
  File& file = files_[number];
  if (file.whole) return;
  file.whole = find_(number);
  file.sparse = remote::sparse_input(file.whole);
  const auto seekable = std::make_shared<typed_input::SeekableInput>(*file.sparse, true, control_);
  file.state = open_footer(kind_, file.whole->name(), *seekable->open());
  file.state.input = seekable;
  if (!is_declared_) return;
  std::vector<std::string> assumptions;  // They would be about partitions, which are not read here.
  file.state.columns = columns_of(*file.whole, std::move(file.state.columns), {}, assumptions);
  for (typed_input::FileColumn& column : file.state.columns) column.is_cast = false;
}

void FileRelation::add_columns_of(File& file) {
  arrow::FieldVector fields;
  for (typed_input::FileColumn& column : file.state.columns) {
    // SQL ignores case, so `ID` in one file is the `id` of another.
    if (const int known = find_field(schema->fields(), column.field->name()); known >= 0)
      column.field = column.field->WithName(schema->field(known)->name());
    TypePointer type = column.field->type();
    if (type->id() == arrow::Type::DICTIONARY) {
      type = static_cast<const arrow::DictionaryType&>(*type).value_type();
    }
    fields.push_back(arrow::field(column.field->name(), type));
  }
  const auto all = arrow::UnifySchemas({schema, arrow::schema(fields)},
                                       arrow::Field::MergeOptions::Permissive());
  if (!all.ok()) {
    throw Error(ErrorKind::kData,
                fmt::format("{} has a column of another type than other files; query it on its "
                            "own. {}",
                            visible(file.whole->name()), visible(all.status().message())),
                {.file = file.whole->name()});
  }
  schema = *all;
}

bool FileRelation::keep(const std::vector<std::size_t>& files) {
  parallel_for(kFootersAtOnce, files.size(), [&](std::size_t at) { open(files[at]); });
  const std::shared_ptr<arrow::Schema> before = schema;
  groups_.clear();
  row_estimate = 0;
  for (const std::size_t number : files) {
    if (!is_declared_) add_columns_of(files_[number]);
    const std::vector<std::uint64_t>& starts = files_[number].state.file->group_starts;
    row_estimate += starts.back();
    for (std::size_t group = 0; group + 1 < starts.size(); ++group) {
      if (starts[group + 1] > starts[group]) groups_.emplace_back(number, group);
    }
  }
  piece_count = groups_.size();
  return !schema->Equals(*before);
}

std::shared_ptr<arrow::RecordBatch> FileRelation::read(std::size_t piece,
                                                       const std::vector<int>& columns) {
  const auto [number, group] = groups_[piece];
  const File& file = files_[number];
  typed_input::FileState state = file.state;
  const typed_input::ColumnarFile& footer = *file.state.file;
  const std::size_t stored_count = state.columns.size();
  arrow::FieldVector fields;
  std::vector<std::size_t> wanted;
  for (const int column : columns) {
    const auto& field = fields.emplace_back(schema->field(column));
    auto found = std::ranges::find(state.columns, field->name(),
                                   [](const auto& one) { return one.field->name(); });
    if (column == 0 || found == state.columns.end()) {
      const auto constant = column == 0 ? arrow::MakeScalar(static_cast<std::int64_t>(number))
                                        : arrow::MakeNullScalar(field->type());
      found = state.columns.insert(state.columns.end(), {.field = field, .constant = constant});
    }
    wanted.push_back(found - state.columns.begin());
  }
  // A file that is read whole comes faster in large blocks, which are fetched side by side.
  if (file.sparse != file.whole &&
      std::cmp_equal(
          std::ranges::count_if(wanted, [&](std::size_t at) { return at < stored_count; }),
          stored_count)) {
    state.input = std::make_shared<typed_input::SeekableInput>(*file.whole, true, control_);
  }

  arrow::ArrayVector values(state.columns.size());
  const std::uint64_t row_bytes = footer.bytes / footer.group_starts.back() + 1;
  const typed_input::FileRows rows(kind_, file.whole->name(), std::move(state), wanted, row_bytes);
  typed_input::FileRows::Cursor cursor(rows);
  std::vector<arrow::ArrayVector> parts(columns.size());
  const std::uint64_t end = footer.group_starts[group + 1];
  for (std::uint64_t row = footer.group_starts[group]; row < end;) {
    if (control_ != nullptr) control_->throw_if_cancelled();
    row += cursor.read(row, end - row, values);
    for (std::size_t at = 0; at < parts.size(); ++at) {
      parts[at].push_back(cast_for_sql(values[wanted[at]], *fields[at], file.whole->name()));
    }
  }
  arrow::ArrayVector arrays;
  for (arrow::ArrayVector& column : parts) {
    arrays.push_back(unwrap(arrow::Concatenate(std::exchange(column, {}))));
  }
  return arrow::RecordBatch::Make(
      arrow::schema(fields), static_cast<std::int64_t>(end - footer.group_starts[group]), arrays);
}

}  // namespace cleave::sql
