#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <utility>

#include "core/strings.h"
#include "write/sinks.h"
#include "write/text/text_sink.h"
#include "write/text/value_text.h"

namespace cleave::text_format {
namespace {

class JsonLinesFormat final : public RowFormat {
 public:
  explicit JsonLinesFormat(const arrow::Schema& schema) {
    for (const auto& field : schema.fields()) {
      std::string key = keys_.empty() ? "{" : ",";
      append_json_string(key, field->name());
      keys_.push_back(key + ":");
    }
  }

  void append_rows(const arrow::RecordBatch& batch, std::int64_t first, RowBlock& block,
                   Bytes& out) const override {
    for (std::size_t at = 0; at < keys_.size(); ++at) {
      block.separators.push_back(block.arena.add(keys_[at]));
      format_values({*batch.column_data()[at], first, block.column(at)}, kJsonStyle, block.arena);
    }
    block.separators.push_back(block.arena.add("}\n"));
    join_rows(block.arena, block.cells, block.rows, block.separators, out);
  }

 private:
  std::vector<std::string> keys_;
};

}  // namespace
}  // namespace cleave::text_format

std::unique_ptr<cleave::Sink> cleave::jsonl_sink(std::unique_ptr<Output> output,
                                                 const Options& options) {
  return text_format::text_sink(std::move(output), options, [](const arrow::Schema& schema) {
    return std::make_unique<text_format::JsonLinesFormat>(schema);
  });
}
