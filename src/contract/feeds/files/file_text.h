// The few things that a feed of files must know about their text before it reads them.
#pragma once

#include <optional>
#include <string_view>

#include "contract/feeds/files/candidate.h"
#include "core/options.h"
#include "formats/layout.h"

namespace cleave {

/// Whether content with these last bytes is empty or ends with a record end.
bool ends_in_record_end(std::string_view last_bytes, const Options& options);

/// Looks into one file, as the contract's options would read it.
class FileText {
 public:
  FileText(Input& input, const Options& options, const Control* control)
      : input_(input), options_(options), control_(control) {}

  /// By the options, or else by its content.
  [[nodiscard]] bool is_log();

  /// Whether anything follows its header, and with `whole`, whether a record end follows that.
  [[nodiscard]] bool has_record(bool whole);

  /// Requires: the file starts with `loaded`.
  [[nodiscard]] Seam seam_after(const PartOf& loaded);

 private:
  /// Null if it cannot be told, which the read will then explain.
  const Layout* layout();
  [[nodiscard]] std::string text(std::uint64_t offset, std::size_t count) const;
  [[nodiscard]] bool was_rejected_for_its_cut(const PartOf& loaded);
  [[nodiscard]] std::string record_end();

  Input& input_;
  const Options& options_;
  const Control* control_;
  bool is_sniffed_ = false;
  std::optional<Layout> layout_;
};

}  // namespace cleave
