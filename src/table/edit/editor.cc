#include "table/edit/editor.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/pipeline.h"
#include "core/strings.h"
#include "table/edit/copy_rows.h"
#include "table/model/verify.h"
#include "write/partitioned.h"

namespace cleave {
namespace {

std::shared_ptr<arrow::Schema> columns_in_files(const TableShape& shape) {
  arrow::FieldVector fields;
  for (const auto& [name, type] : shape.columns) {
    if (holds_kind(*type, ColumnKind::kOther)) {
      throw Error(ErrorKind::kRefused,
                  fmt::format("this must copy stored rows, and cleave cannot copy column '{}' of "
                              "type {}. Load a new table that has it in another type",
                              visible(name), type_name(*type, TypeSystem::kStored)));
    }
    if (std::ranges::count(shape.partition_by, name) == 0)
      fields.push_back(arrow::field(name, type));
  }
  return arrow::schema(std::move(fields));
}

void add_kept_spans(const DataFile& file, const RowSource& source, std::vector<RowSpan>& kept) {
  std::uint64_t end = 0;
  for (RowSpan span : spans_of(file, source.file->row_count())) {
    const std::uint64_t first = std::max(std::exchange(end, end + span.rows), source.range.first);
    const std::uint64_t count = std::max(std::min(end, source.range.end), first) - first;
    span.rows = count - source.left_out->count(first, count);
    if (span.rows == 0) continue;
    if (kept.empty() || kept.back().run != span.run || kept.back().input != span.input) {
      kept.push_back(std::move(span));
    } else {
      kept.back().rows += span.rows;
    }
  }
}

// A copy gets a checksum of its own, which would hide damage to the original.
void require_intact(const Table& table, const DataFile& file) {
  if (!table.storage().is_local()) return;
  if (const auto damage = damage_of(local_disk(), table.readable_path(file), file)) {
    throw Error(ErrorKind::kIo, fmt::format("nothing was changed, since '{}' {}",
                                            visible(table.storage().at(file.path)), *damage));
  }
}

StagedFile write_copy(const CopyJob& job, const FileCopy& copy, const std::string& stem,
                      unsigned threads) {
  Options options = job.options;
  if (options.to != "orc") options.to = "parquet";
  options.partition_by.clear();
  if (options.memory) *options.memory = *options.memory / options.thread_count() * threads;
  options.threads = threads;
  const auto columns = columns_in_files(job.shape);
  const auto sink = partitioned_sink({.folder = job.folder,
                                      .stem = stem,
                                      .options = options,
                                      .control = job.files.table().storage().control()});
  sink->start(columns);

  std::vector<RowSpan> spans;
  auto next = copy.originals.begin();
  const auto open_next = [&]() -> std::optional<RowSource> {
    if (next == copy.originals.end()) return std::nullopt;
    const auto& [original, dropped, list, keeps_none] = **next++;
    if (copy.piece == 0) require_intact(job.files.table(), original);
    const auto file = job.files.open(original, columns);
    const std::uint64_t rows = file->row_count();
    const auto left_out = std::make_shared<RowSet>(rows_from(original, rows, job.is_withdrawn));
    if (dropped.size() > 0) *left_out |= dropped;
    const auto start_of = [&](std::uint64_t piece) {
      return file->good_start(rows * piece / copy.pieces);
    };
    RowSource source{file, {start_of(copy.piece), start_of(copy.piece + 1)}, left_out};
    add_kept_spans(original, source, spans);
    return source;
  };
  copy_rows(open_next, *sink, options);
  sink->finish();

  const WrittenFile& written = sink->files().front();
  const DataFile& first = copy.originals.front()->file;
  return {.path = path_in(parent_of(first.path), written.path),
          .written_as = written.written_as,
          .rows = written.rows,
          .bytes = written.bytes,
          .spans = std::move(spans),
          .partition = first.partition};
}

}  // namespace

std::uint64_t FileCopy::bytes() const {
  std::uint64_t size = 0;
  for (const Original* original : originals) size += original->file.size / pieces;
  return size;
}

std::vector<StagedFile> write_copies(const CopyJob& job, std::span<const FileCopy> copies) {
  std::vector<std::uint64_t> sizes;
  for (const FileCopy& copy : copies) sizes.push_back(copy.bytes());
  std::vector<StagedFile> written(copies.size());
  try {
    parallel_by_size(job.options.thread_count(), sizes, [&](std::size_t at, unsigned threads) {
      written[at] = write_copy(job, copies[at], fmt::format("copy-{}", at), threads);
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData || error.place().column.empty()) throw;
    throw Error(ErrorKind::kRefused,
                fmt::format("the table cannot change, since '{}' has values of column '{}' that "
                            "would not stay as they are in the type that the run gives it",
                            visible(error.place().file), visible(error.place().column)));
  }
  return written;
}

Editor::Editor(Load& load) : load_(load), files_(load.table(), load.state().shape) {}

Original& Editor::take_out(const DataFile& file) {
  const auto [found, is_new] = originals_.try_emplace(file.path, file);
  if (is_new) edits.removed.push_back(file.path);
  return found->second;
}

void Editor::drop_rows(const DataFile& file, RowSet rows) {
  if (rows.count() == 0) return;
  std::ranges::move(spans_with(file, rows), std::back_inserter(touched_));
  Original& original = take_out(file);
  original.keeps_none = rows.count() == rows.size();
  original.dropped = std::move(rows);
}

void Editor::drop_listed_rows(const DataFile& file, std::string list, bool keeps_none,
                              std::span<const RowSpan> touched) {
  touched_.insert(touched_.end(), touched.begin(), touched.end());
  Original& original = take_out(file);
  original.keeps_none = keeps_none;
  original.dropped_list = std::move(list);
}

void Editor::join(std::span<const DataFile* const> files) {
  FileCopy& copy = joined_.emplace_back();
  for (const DataFile* file : files) copy.originals.push_back(&take_out(*file));
}

void Editor::restore_rows(DataFile file, const RowSet& rows) {
  const std::string path = file.path;
  if (rows.count() > 0) originals_[path] = {std::move(file), rows.complement()};
}

void Editor::take_out_withdrawn() {
  if (!is_withdrawn) return;
  for (const DataFile* file : files_with_rows(load_.state())) {
    if (std::ranges::any_of(file->origins(), is_withdrawn)) take_out(*file);
  }
}

void Editor::take_out_for_new_columns() {
  const TableState& state = load_.state();
  const LoadMode mode = load_.plan().mode;
  const TableShape& shape = load_.sink().shape();
  if (mode == LoadMode::kOverwrite || !state.has_rows()) return;
  state.require_fit(shape, mode);
  if (load_.table().keeps_files(state.shape, shape)) return;
  edits.has_read_rows = true;
  std::set<PartitionValues> overwritten;
  for (const StagedFile& file : load_.sink().files()) {
    if (mode == LoadMode::kOverwritePartitions && file.rows > 0)
      overwritten.insert(load_.partition_of(file));
  }
  for (const DataFile* file : files_with_rows(state)) {
    if (!overwritten.contains(file->partition_key())) take_out(*file);
  }
}

// If a partition both gains and loses files, readers must see that in one step. So it gets a new
// folder, and the files that would have stayed must go there too.
void Editor::take_out_for_new_folders() {
  if (edits.removed.empty() || !load_.table().switches_folders()) return;
  std::set<std::string_view> gaining;
  for (const StagedFile& file : load_.sink().files()) {
    if (file.rows > 0) gaining.insert(partition_folder_of(file.path));
  }
  for (const FileCopy& copy : plan_copies())
    gaining.insert(partition_folder_of(copy.originals.front()->file.path));
  std::set<std::string, std::less<>> switched;
  for (const std::string& path : edits.removed) {
    if (gaining.contains(partition_folder_of(path))) switched.emplace(partition_folder_of(path));
  }
  for (const DataFile* file : files_with_rows(load_.state())) {
    if (switched.contains(partition_folder_of(file->path))) take_out(*file);
  }
}

std::vector<FileCopy> Editor::plan_copies() const {
  std::vector<FileCopy> copies = joined_;
  std::set<const Original*> planned;
  for (const FileCopy& copy : copies) planned.insert(copy.originals.begin(), copy.originals.end());
  for (const auto& [path, original] : originals_) {
    const DataFile& file = original.file;
    const bool keeps_none =
        original.keeps_none || (is_withdrawn && std::ranges::all_of(file.origins(), is_withdrawn));
    if (keeps_none || planned.contains(&original)) continue;
    const std::uint64_t pieces = std::max<std::uint64_t>(file.size / kFileBytes, 1);
    for (std::uint64_t piece = 0; piece < pieces; ++piece)
      copies.push_back({{&original}, piece, pieces});
  }
  return copies;
}

void Editor::copy_stored_rows(const RunRecord& record) {
  load_.sink().finish();
  if (!is_withdrawn) is_withdrawn = replaced_rows(load_.state(), record);
  take_out_withdrawn();
  take_out_for_new_columns();
  take_out_for_new_folders();
  if (const std::vector<FileCopy> copies = plan_copies(); !copies.empty()) {
    StagedSink& sink = load_.sink();
    const CopyJob job{files_, sink.shape(), load_.plan().options, is_withdrawn, sink.folder()};
    copy_elsewhere ? copy_elsewhere(copies, is_withdrawn)
                   : sink.adopt(job.folder, write_copies(job, copies));
  }
  std::ranges::sort(edits.removed);
  if (touched_.empty()) return;
  for (const std::size_t place : inputs_in(load_.state(), touched_)) {
    if (!load_.state().inputs[place].overwritten) edits.overwritten.push_back(place);
  }
}

void Editor::commit(RunRecord& record, const RenderReport& render) {
  load_.commit(record, render, edits);
}

}  // namespace cleave
