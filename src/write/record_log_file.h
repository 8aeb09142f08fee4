#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/record_log.h"
#include "io/storage/output.h"

namespace cleave {

/// Writes one JSON line for each record: `file`, `line`, `offset`, `column` (or null), `reason`,
/// and the exact bytes, as `text` if they are UTF-8 and as `base64` otherwise. A record whose
/// private text was taken out also has `redacted`.
class RecordLogFile final : public RecordLog {
 public:
  explicit RecordLogFile(std::unique_ptr<Output> output);

  [[nodiscard]] bool can_restart() const override { return output_->seekable(); }
  void restart() override;
  void add(std::span<const LoggedRecord> records) override;

  /// Adds the next bytes of another such file.
  void add_lines(std::string_view lines);

  /// Makes the file appear, empty if there were no records.
  void finish();

 private:
  void flush();

  std::unique_ptr<Output> output_;
  std::string lines_;
};

/// Whole lines of such a file, with `shift` added to each record's `line`.
std::string with_lines_shifted(std::string_view lines, std::uint64_t shift);

}  // namespace cleave
