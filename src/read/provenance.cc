#include "read/provenance.h"

#include <arrow/array/builder_binary.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "core/arrow_check.h"
#include "core/strings.h"

namespace cleave {

std::shared_ptr<arrow::Schema> schema_for_sink(const Plan& plan, const Typing& typing) {
  auto schema = typing.schema(plan);
  if (!plan.job.options.provenance) return schema;
  arrow::FieldVector fields = schema->fields();
  for (const auto& [name, type] :
       {std::pair{std::string(kSourceFileColumn), arrow::dictionary(arrow::int32(), arrow::utf8())},
        std::pair{std::string(kSourceLineColumn), arrow::int64()}}) {
    if (!schema->GetAllFieldIndices(name).empty()) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("--provenance adds a column '{}', which the input has already; "
                              "leave that one out with --columns",
                              name));
    }
    fields.push_back(arrow::field(name, type));
  }
  return arrow::schema(std::move(fields), schema->metadata());
}

void release_held_batches(const Plan& plan, const std::shared_ptr<arrow::Schema>& schema,
                          Chunk& chunk) {
  arrow::StringBuilder names;
  std::vector<std::int32_t> files;
  files.reserve(chunk.row_lines.size());
  std::uint64_t loaded = 0;
  for (const Piece& piece : chunk.pieces) {
    loaded += piece.counts.loaded;
    if (loaded < chunk.released_rows) continue;
    const std::size_t past = loaded - chunk.released_rows;
    for (std::size_t row = files.size(); row < past; ++row) {
      chunk.row_lines[row] += static_cast<std::int64_t>(piece.first_line);
    }
    files.resize(past, static_cast<std::int32_t>(names.length()));
    const std::string& name = plan.sources[piece.source].input->name();
    check(names.Append(is_utf8(name) ? name : visible(name)));
  }
  const auto rows = static_cast<std::int64_t>(files.size());
  const auto column = [&](int from_end, auto& values) {
    return arrow::ArrayData::Make(schema->field(schema->num_fields() - from_end)->type(), rows,
                                  {nullptr, arrow::Buffer::FromVector(std::move(values))}, 0);
  };
  const auto file_column = column(2, files);
  const auto line_column = column(1, chunk.row_lines);
  check(names.FinishInternal(&file_column->dictionary));

  std::int64_t done = 0;
  for (auto& batch : chunk.held_batches) {
    arrow::ArrayDataVector columns = batch->column_data();
    columns.push_back(file_column->Slice(done, batch->num_rows()));
    columns.push_back(line_column->Slice(done, batch->num_rows()));
    chunk.part->append(arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns)));
    done += std::exchange(batch, nullptr)->num_rows();
  }
  chunk.released_rows = loaded;
  chunk.held_batches.clear();
  chunk.row_lines.clear();
}

}  // namespace cleave
