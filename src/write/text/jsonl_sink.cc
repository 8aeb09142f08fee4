#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <utility>

#include "core/strings.h"
#include "write/sinks.h"
#include "write/text/text_sink.h"
#include "write/text/value_text.h"

namespace cleave::spelling {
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

  void append_rows(const arrow::RecordBatch& batch, std::int64_t first, Strip& strip,
                   Bytes& out) const override {
    for (std::size_t at = 0; at < keys_.size(); ++at) {
      strip.glue.push_back(strip.arena.add(keys_[at]));
      spell({*batch.column_data()[at], first, strip.column(at)}, kJsonStyle, strip.arena);
    }
    strip.glue.push_back(strip.arena.add("}\n"));
    join_rows(strip.arena, strip.cells, strip.rows, strip.glue, out);
  }

 private:
  std::vector<std::string> keys_;
};

}  // namespace
}  // namespace cleave::spelling

std::unique_ptr<cleave::Sink> cleave::jsonl_sink(std::unique_ptr<Output> output,
                                                 const Options& options) {
  return spelling::text_sink(std::move(output), options, [](const arrow::Schema& schema) {
    return std::make_unique<spelling::JsonLinesFormat>(schema);
  });
}
