// Chooses the sink for a path.
#include "write/sinks.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/strings.h"
#include "io/remote/store.h"
#include "io/url.h"
#include "write/old_readers.h"
#include "write/partitioned.h"
#include "write/table_folder.h"

namespace cleave {
namespace {

struct Extension {
  std::string_view spelling;
  std::string_view meaning;
};

// The usual spelling of each comes first.
constexpr Extension kFormatExtensions[] = {
    {".parquet", "parquet"}, {".pq", "parquet"},  {".orc", "orc"},     {".arrow", "arrow"},
    {".feather", "arrow"},   {".ipc", "arrow"},   {".csv", "csv"},     {".tsv", "csv"},
    {".txt", "csv"},         {".jsonl", "jsonl"}, {".ndjson", "jsonl"}};
constexpr Extension kCodecExtensions[] = {{".gz", "gzip"}, {".zst", "zstd"}, {".lz4", "lz4"}};

Extension take_extension(std::string_view& name, std::span<const Extension> known) {
  for (const Extension& extension : known) {
    if (!name.ends_with(extension.spelling)) continue;
    name.remove_suffix(extension.spelling.size());
    return extension;
  }
  return {};
}

std::string spelling_of(std::string_view meaning, std::span<const Extension> known) {
  const auto found = std::ranges::find(known, meaning, &Extension::meaning);
  return found == known.end() ? "" : std::string(found->spelling);
}

bool is_text_format(std::string_view format) { return format == "csv" || format == "jsonl"; }

std::string default_format(std::string_view path, const Options& options) {
  if (!options.out.preset.empty() || options.out.delimiter) return "csv";
  if (!options.partition_by.empty() || options.max_file_size) return "parquet";
  if (path == "-" || path == "/dev/stdout" || path == "/dev/null") return "csv";
  throw Error(ErrorKind::kUsage,
              fmt::format("the name '{}' does not say which format to write; end it in .parquet, "
                          ".orc, .arrow, .csv, .tsv or .jsonl, or use --to",
                          visible(path)));
}

}  // namespace

Options with_format_of(const std::string& path, Options options) {
  const std::string lowered = lower_case(path);
  std::string_view name = lowered;
  while (name.ends_with('/')) name.remove_suffix(1);
  for (const std::string_view other : {".bz2", ".xz", ".zip", ".7z", ".br", ".snappy"}) {
    if (!name.ends_with(other)) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("cleave does not write {} files; use .gz, .zst or .lz4", other));
  }
  const Extension codec = take_extension(name, kCodecExtensions);
  const Extension format = take_extension(name, kFormatExtensions);
  if (options.to.empty()) options.to = format.meaning;
  if (options.to.empty()) options.to = default_format(path, options);
  if (format.spelling == ".tsv" && !options.out.expanded().delimiter) options.out.delimiter = "\t";
  if (codec.meaning.empty()) return options;
  if (!is_text_format(options.to)) {
    throw Error(ErrorKind::kUsage,
                fmt::format("{} files are compressed inside; drop '{}' and use --compression {}",
                            options.to, codec.spelling, codec.meaning));
  }
  if (options.compression.empty()) options.compression = codec.meaning;
  return options;
}

std::string extension_for(const Options& options) {
  return spelling_of(options.to, kFormatExtensions) +
         (is_text_format(options.to) ? spelling_of(options.compression, kCodecExtensions) : "");
}

std::unique_ptr<Sink> file_sink(std::unique_ptr<Output> output, const Options& options) {
  if (options.to == "csv") return csv_sink(std::move(output), options);
  if (options.to == "jsonl") return jsonl_sink(std::move(output), options);
  if (options.to == "arrow") return arrow_sink(std::move(output), options);
  if (options.to == "orc") return orc_sink(std::move(output), options);
  return parquet_sink(std::move(output), options);
}

std::unique_ptr<Sink> open_sink(const std::string& path, const Options& options,
                                const Control* control) {
  // A wrong scheme matters more than a wrong extension.
  if (is_remote(path)) remote::open_writable_store(path);
  const Options chosen = with_format_of(shown_location(path), options);
  if (chosen.old_readers) require_fit_for_old_readers(arrow::Schema({}), chosen);
  refuse_to_write_in_table(path, control);
  if (chosen.max_file_size || !chosen.partition_by.empty()) {
    return is_remote(path) ? remote_folder_sink(path, chosen, control)
                           : partitioned_folder_sink(without_file_scheme(path), chosen, control);
  }
  return file_sink(open_output(path, control), chosen);
}

}  // namespace cleave
