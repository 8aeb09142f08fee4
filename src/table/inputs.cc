#include "table/inputs.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "io/local/local_input.h"
#include "io/locations.h"
#include "io/origin.h"
#include "io/url.h"
#include "table/edit/data_files.h"
#include "table/table.h"

namespace cleave {
namespace {

/// A table without data files still has columns. This Arrow stream stands for it.
class NoRows final : public Input {
 public:
  NoRows(std::string name, const std::shared_ptr<arrow::Schema>& schema) : Input(std::move(name)) {
    const auto out = unwrap(arrow::io::BufferOutputStream::Create());
    check(unwrap(arrow::ipc::MakeStreamWriter(out, schema))->Close());
    bytes_ = unwrap(out->Finish())->ToString();
  }

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return bytes_.size(); }
  // Without a status it would count as a pipe, which is a new delivery in every run.
  [[nodiscard]] std::optional<FileStatus> file_status() const override {
    return FileStatus{1, std::chrono::system_clock::time_point()};
  }
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override {
    return memory_input(name(), bytes_)->open_stored(options);
  }

 private:
  std::string bytes_;
};

Inputs data_files_of(const Table& table) {
  const ReadableVersion version = table.readable_version();
  if (version.state.shape.columns.empty()) {
    throw Error(ErrorKind::kData, fmt::format("nothing is published in {}", visible(table.path())),
                {.file = table.path()});
  }
  const auto schema =
      version.declared_schema ? version.declared_schema : version.state.shape.schema();
  if (version.paths.empty()) {
    const Inputs none{std::make_shared<NoRows>(table.path(), schema)};
    none[0]->set_origin(std::make_shared<Origin>(table.path(), schema));
    return none;
  }
  const DataFiles stored(table, version.state.shape);
  std::vector<const DataFile*> files;
  for (const auto& [path, file] : version.state.files) files.push_back(&file);
  Inputs inputs(files.size());
  table.storage().for_each(
      files.size(), [&](std::size_t at) { inputs[at] = stored.input_of(*files[at], schema); });
  return inputs;
}

std::unique_ptr<Table> table_at(const std::string& location, const Control* control) {
  if (location == kStandardInput || !may_be_table(location, control)) return nullptr;
  auto table = open_table(location, control);
  return table->exists() ? std::move(table) : nullptr;
}

}  // namespace

std::vector<LocatedFile> locate_files_and_tables(std::span<const std::string> locations,
                                                 const Control* control,
                                                 const SearchLocation& search) {
  std::set<std::string> tables;
  std::vector<std::string> others(locations.begin(), locations.end());
  const auto open = [&](const std::string& location) -> std::optional<Inputs> {
    const auto table = table_at(location, control);
    if (!table) return std::nullopt;
    std::erase_if(others,
                  [&](const auto& other) { return without_file_scheme(other) == location; });
    return tables.insert(table->path()).second ? data_files_of(*table) : Inputs();
  };
  std::vector<LocatedFile> files =
      search && locations.size() == 1 && !table_at(without_file_scheme(locations[0]), control)
          ? search(locations[0])
          : locate_files(locations, control, /*may_be_empty=*/false, open);
  const auto origin = std::make_shared<Origin>(shared_root(others));
  for (const LocatedFile& file : files) {
    if (!file.input->origin()) file.input->set_origin(origin);
  }
  return files;
}

Inputs find_inputs_and_tables(std::span<const std::string> locations, const Control* control) {
  return with_archives_opened(locate_files_and_tables(locations, control), control);
}

}  // namespace cleave
