// What a feed must know about a file's text before the file is read.
#pragma once

#include <optional>
#include <string_view>

#include "contract/feeds/files/inbox_file.h"
#include "core/options.h"
#include "formats/layout.h"

namespace cleave {

/// Whether a file with these last bytes is empty or ends with a record end.
bool ends_in_record_end(std::string_view last_bytes, const Options& options);

/// How far a run has loaded a file. The first three are those of its `LoadedPart`.
struct EarlierLoad {
  std::uint64_t size = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool may_end_in_reject = false;
};

/// Looks into one file, as the contract's options would read it.
class FileText {
 public:
  FileText(Input& input, const Options& options, const Control* control)
      : input_(input), options_(options), control_(control) {}

  /// By the options, or else by its content.
  [[nodiscard]] bool is_log();

  /// Whether it stores typed values, as Parquet and workbooks do. Such a file cannot grow.
  [[nodiscard]] bool is_typed();

  /// Whether anything follows its header, and with `whole`, whether a record end follows that.
  [[nodiscard]] bool has_record(bool whole);

  /// Requires: the file starts with `loaded`.
  [[nodiscard]] Boundary boundary_after(const EarlierLoad& loaded);

 private:
  /// Null if it cannot be sniffed. The read will then report why.
  const Layout* layout();
  [[nodiscard]] std::string text(std::uint64_t offset, std::size_t count) const;
  [[nodiscard]] bool was_rejected_for_its_cut(const EarlierLoad& loaded);
  [[nodiscard]] std::string record_end();

  Input& input_;
  const Options& options_;
  const Control* control_;
  bool is_sniffed_ = false;
  bool is_binary_ = false;  // Set by `layout`.
  std::optional<Layout> layout_;
};

}  // namespace cleave
