#include "contract/cluster/messages.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

#include <set>

#include "core/arrow_check.h"

namespace cleave {

StoredFiles::StoredFiles(TableShape of_table, std::span<const DataFile* const> all,
                         const IsWithdrawn& is_withdrawn)
    : shape(std::move(of_table)) {
  for (const DataFile* file : all) {
    files.push_back({*file});
    if (is_withdrawn)
      std::ranges::copy_if(file->origins(), std::back_inserter(withdrawn), is_withdrawn);
  }
}

std::vector<const DataFile*> StoredFiles::pointers() const {
  std::vector<const DataFile*> all;
  for (const File& own : files) all.push_back(&own.file);
  return all;
}

IsWithdrawn StoredFiles::is_withdrawn() const {
  if (withdrawn.empty()) return {};
  std::set<std::pair<std::uint64_t, std::string>> origins;
  for (const RowSpan& span : withdrawn) origins.emplace(span.run, span.input);
  return [origins = std::move(origins)](const RowSpan& span) {
    return origins.contains({span.run, span.input});
  };
}

std::string pack_schema(const arrow::Schema& schema) {
  return unwrap(arrow::ipc::SerializeSchema(schema))->ToString();
}

std::shared_ptr<arrow::Schema> unpack_schema(std::string_view bytes) {
  arrow::io::BufferReader reader(arrow::Buffer::FromString(std::string(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  return unwrap(arrow::ipc::ReadSchema(&reader, &dictionaries));
}

}  // namespace cleave
