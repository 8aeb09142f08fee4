#include "sql/scan.h"

#include <arrow/array/array_base.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/c/helpers.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <deque>

#include "core/arrow_check.h"
#include "sql/quote.h"

namespace cleave::sql {

struct Scans::Source {
  std::shared_ptr<Relation> relation;
  std::deque<duck::OwnedType> types;
  duck::Connection connection = nullptr;
};

namespace {

using duck::api;

// Wraps the Arrow arrays of one column as DuckDB vectors, without copying them.
class ColumnImport {
 public:
  ColumnImport(duck::Connection connection, const std::shared_ptr<arrow::DataType>& type)
      : connection_(connection), schema_(arrow::schema({arrow::field("value", type)})) {
    ArrowSchema exported{};
    check(arrow::ExportSchema(*schema_, &exported));
    const duck::ErrorData fault = api().schema_from_arrow(connection_, &exported, types_.address());
    ArrowSchemaRelease(&exported);
    duck::check(fault);
  }

  // A chunk of one vector, which keeps `array` alive.
  [[nodiscard]] duck::Chunk chunk_of(const std::shared_ptr<arrow::Array>& array) const {
    ArrowArray exported{};
    check(arrow::ExportRecordBatch(*arrow::RecordBatch::Make(schema_, array->length(), {array}),
                                   &exported));
    duck::Chunk chunk = nullptr;
    const duck::ErrorData fault =
        api().data_chunk_from_arrow(connection_, &exported, types_.get(), &chunk);
    ArrowArrayRelease(&exported);
    duck::check(fault);
    return chunk;
  }

  [[nodiscard]] duck::Type sql_type() const {
    const duck::OwnedChunk chunk(
        chunk_of(unwrap(arrow::RecordBatch::MakeEmpty(schema_))->column(0)));
    return api().vector_get_column_type(api().data_chunk_get_vector(chunk.get(), 0));
  }

 private:
  duck::Connection connection_;
  std::shared_ptr<arrow::Schema> schema_;
  duck::Owned<duck::ArrowTypes, &duck::Api::destroy_arrow_converted_schema> types_;
};

// One scan of a relation, which its threads share.
struct ScanProgress {
  const Scans::Source* source = nullptr;
  std::vector<int> columns;
  std::atomic<std::size_t> next_piece = 0;
};

// One thread's place in a scan. It has imports of its own, since they cache dictionaries.
struct ScanCursor {
  std::deque<ColumnImport> imports;
  std::shared_ptr<arrow::RecordBatch> piece;
  std::int64_t row = 0;
  std::deque<duck::OwnedChunk> chunks;  // The output refers to them until the next call.
};

void start_scan(duck::InitInfo info) {
  auto progress = std::make_unique<ScanProgress>();
  progress->source = static_cast<const Scans::Source*>(api().init_get_bind_data(info));
  for (duck::Index at = 0; at < api().init_get_column_count(info); ++at) {
    const duck::Index column = api().init_get_column_index(info, at);
    // A query that only counts rows asks for a column that does not exist; any will do.
    progress->columns.push_back(column < progress->source->types.size() ? static_cast<int>(column)
                                                                        : 0);
  }
  api().init_set_max_threads(info,
                             std::max<std::size_t>(progress->source->relation->piece_count, 1));
  api().init_set_init_data(info, progress.release(), duck::delete_as<ScanProgress>);
}

void start_cursor(duck::InitInfo info) {
  api().init_set_init_data(info, std::make_unique<ScanCursor>().release(),
                           duck::delete_as<ScanCursor>);
}

void emit_next_rows(ScanProgress& progress, ScanCursor& cursor, duck::Chunk out) {
  Relation& relation = *progress.source->relation;
  while (cursor.piece == nullptr || cursor.row == cursor.piece->num_rows()) {
    const std::size_t piece = progress.next_piece++;
    if (piece >= relation.piece_count) return;
    cursor.piece = relation.read(piece, progress.columns);
    cursor.row = 0;
  }
  const std::int64_t count = std::min(duck::kChunkRows, cursor.piece->num_rows() - cursor.row);
  cursor.chunks.clear();
  for (int at = 0; at < cursor.piece->num_columns(); ++at) {
    const auto rows = cursor.piece->column(at)->Slice(cursor.row, count);
    if (std::ssize(cursor.imports) == at) {
      cursor.imports.emplace_back(progress.source->connection, rows->type());
    }
    const duck::Chunk chunk = cursor.chunks.emplace_back(cursor.imports[at].chunk_of(rows)).get();
    api().vector_reference_vector(api().data_chunk_get_vector(out, at),
                                  api().data_chunk_get_vector(chunk, 0));
  }
  cursor.row += count;
  api().data_chunk_set_size(out, count);
}

void continue_scan(duck::CallInfo info, duck::Chunk out) {
  try {
    emit_next_rows(*static_cast<ScanProgress*>(api().function_get_init_data(info)),
                   *static_cast<ScanCursor*>(api().function_get_local_init_data(info)), out);
  } catch (const std::exception& fault) {
    api().function_set_error(info, fault.what());
  }
}

}  // namespace

Scans::Scans(Database& database) : connection_(database) {
  const duck::Owned<duck::TableFunction, &duck::Api::destroy_table_function> function(
      api().create_table_function());
  const duck::OwnedType number(api().create_logical_type(duck::kBigintType));
  api().table_function_set_name(function.get(), "cleave_scan");
  api().table_function_add_parameter(function.get(), number.get());
  api().table_function_set_extra_info(function.get(), this, nullptr);
  api().table_function_set_bind(function.get(), bind);
  api().table_function_set_init(function.get(), start_scan);
  api().table_function_set_local_init(function.get(), start_cursor);
  api().table_function_set_function(function.get(), continue_scan);
  api().table_function_supports_projection_pushdown(function.get(), true);
  if (api().register_table_function(connection_.handle(), function.get()) != 0) {
    throw Error(ErrorKind::kIo, "cannot give DuckDB a scan function");
  }
}

Scans::~Scans() = default;

void Scans::bind(duck::BindInfo info) {
  auto& self = *static_cast<Scans*>(api().bind_get_extra_info(info));
  const duck::Owned<duck::Value, &duck::Api::destroy_value> argument(
      api().bind_get_parameter(info, 0));
  const auto number = static_cast<std::size_t>(api().get_int64(argument.get()));
  const std::scoped_lock lock(self.mutex_);
  if (number >= self.sources_.size()) {
    api().bind_set_error(info, "there is no such relation");
    return;
  }
  Source& source = *self.sources_[number];
  for (std::size_t column = 0; column < source.types.size(); ++column) {
    api().bind_add_result_column(info, fmt::format("c{}", column).c_str(),
                                 source.types[column].get());
  }
  api().bind_set_cardinality(info, source.relation->row_estimate, false);
  api().bind_set_bind_data(info, &source, nullptr);
}

std::string Scans::add(std::shared_ptr<Relation> relation) {
  auto source = std::make_unique<Source>();
  source->connection = connection_.handle();
  std::vector<std::string> names;
  for (const auto& field : relation->schema->fields()) {
    names.push_back(fmt::format("c{} AS {}", names.size(), identifier(field->name())));
    source->types.emplace_back(ColumnImport(source->connection, field->type()).sql_type());
  }
  source->relation = std::move(relation);
  const std::scoped_lock lock(mutex_);
  sources_.push_back(std::move(source));
  return fmt::format("(SELECT {} FROM cleave_scan({}))", fmt::join(names, ", "),
                     sources_.size() - 1);
}

}  // namespace cleave::sql
