#include "write/parquet/footer.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <parquet/arrow/schema.h>

#include <limits>

#include "core/arrow_check.h"
#include "core/sink.h"
#include "core/strings.h"

namespace cleave::columnar::parquet_format {
namespace {

std::shared_ptr<parquet::WriterProperties> properties_for(arrow::Compression::type codec,
                                                          bool has_int96) {
  // Without "(build ...)", old Java readers assume a buggy early version of their own writer.
  // Hive 4 shows INT96 times in UTC, and not in its own zone, unless the name starts as theirs
  // does.
  const std::string name = has_int96 ? "parquet-mr-cleave" : "cleave";
  return parquet::WriterProperties::Builder()
      .compression(codec)
      ->created_by(name + " version " CLEAVE_VERSION " (build release)")
      ->max_row_group_length(std::numeric_limits<std::int64_t>::max())
      ->disable_write_page_index()
      ->build();
}

std::shared_ptr<parquet::ArrowWriterProperties> arrow_properties_for(bool has_int96) {
  parquet::ArrowWriterProperties::Builder builder;
  if (has_int96) builder.enable_deprecated_int96_timestamps();
  return builder.build();
}

parquet::schema::NodePtr node_for(const std::shared_ptr<arrow::Field>& field,
                                  const parquet::WriterProperties& properties,
                                  const parquet::ArrowWriterProperties& arrow_properties) {
  parquet::schema::NodePtr node;
  const arrow::Status status =
      parquet::arrow::FieldToNode(field, properties, arrow_properties, &node);
  if (status.ok()) return node;
  throw Error(ErrorKind::kUsage,
              fmt::format("Parquet cannot hold column '{}' of type {}; cast it or leave it out",
                          visible(field->name()), visible(field->type()->ToString())),
              {.column = field->name()});
}

int count_leaves(const parquet::schema::Node& node) {
  if (node.is_primitive()) return 1;
  const auto& group = static_cast<const parquet::schema::GroupNode&>(node);
  int leaves = 0;
  for (int at = 0; at < group.field_count(); ++at) leaves += count_leaves(*group.field(at));
  return leaves;
}

// Arrow's readers restore time zones, dictionaries and the like from a copy of the schema.
std::shared_ptr<arrow::KeyValueMetadata> metadata_for(const arrow::Schema& schema) {
  const auto metadata = std::make_shared<arrow::KeyValueMetadata>();
  constexpr std::string_view kSchemaKey = "ARROW:schema";
  if (schema.HasMetadata()) {
    for (const auto& [key, value] : schema.metadata()->sorted_pairs()) {
      if (key != kMadeUpNamesKey && key != kSchemaKey) metadata->Append(key, value);
    }
  }
  const auto copy = unwrap(arrow::ipc::SerializeSchema(*schema.WithMetadata(metadata)));
  metadata->Append(std::string(kSchemaKey), arrow::util::base64_encode(std::string_view(*copy)));
  return metadata;
}

}  // namespace

Footer::Footer(std::shared_ptr<arrow::Schema> schema, arrow::Compression::type codec,
               bool has_int96)
    : properties(properties_for(codec, has_int96)),
      arrow_properties(arrow_properties_for(has_int96)),
      schema_(std::move(schema)),
      descriptor_(std::make_shared<parquet::SchemaDescriptor>()) {
  parquet::schema::NodeVector nodes;
  for (int field = 0; field < schema_->num_fields(); ++field) {
    nodes.push_back(node_for(schema_->field(field), *properties, *arrow_properties));
    fields_of_chunks_.insert(fields_of_chunks_.end(), count_leaves(*nodes.back()), field);
  }
  descriptor_->Init(
      parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, nodes));
  builder_ = parquet::FileMetaDataBuilder::Make(descriptor_.get(), properties);
}

void Footer::add_row_group(std::span<const Chunk> chunks, std::int64_t rows, std::int64_t offset) {
  parquet::RowGroupMetaDataBuilder* const group = builder_->AppendRowGroup();
  group->set_num_rows(rows);
  std::int64_t uncompressed_bytes = 0;
  for (const Chunk& chunk : chunks) {
    const bool has_dictionary = !chunk.dictionary_page.empty();
    const std::int64_t start = offset;
    offset += static_cast<std::int64_t>(chunk.dictionary_page.size());
    const std::int64_t data = offset;
    for (const Bytes& page : chunk.data_pages) offset += static_cast<std::int64_t>(page.size());

    parquet::ColumnChunkMetaDataBuilder* const column = group->NextColumnChunk();
    if (chunk.statistics.is_set()) column->SetStatistics(chunk.statistics);
    column->Finish(chunk.values, has_dictionary ? start : 0, -1, data, offset - start,
                   chunk.uncompressed_bytes, has_dictionary,
                   has_dictionary && chunk.data_encodings.size() > 1, chunk.dictionary_encodings,
                   chunk.data_encodings);
    uncompressed_bytes += chunk.uncompressed_bytes;
  }
  group->Finish(uncompressed_bytes, row_groups_++);  // Only encryption reads this, so it may wrap.
}

void Footer::write_to(Output& output) {
  const auto stream = unwrap(arrow::io::BufferOutputStream::Create());
  builder_->Finish(metadata_for(*schema_))->WriteTo(stream.get());
  const auto size = static_cast<std::uint32_t>(unwrap(stream->Tell()));
  check(stream->Write(&size, sizeof size));
  check(stream->Write(kMagic));
  output.append(std::string_view(*unwrap(stream->Finish())));
}

}  // namespace cleave::columnar::parquet_format
