#pragma once

#include <deque>

#include "formats/format.h"
#include "formats/log/grammar.h"
#include "formats/plan.h"

namespace cleave {

/// Logs written as text, in the layout of `--layout` or else the one that their start shows.
Candidate text_log_format(const Options& options);

inline constexpr std::size_t kLongestSampledLine = 4 << 10;

/// The whole lines in a range of a log, without colours, blank lines and comments.
class LogSample {
 public:
  LogSample(Text& text, std::uint64_t begin, std::uint64_t end, std::size_t size,
            const Dialect& dialect, bool starts_line = true);

  std::vector<std::string_view> lines;
  std::vector<std::uint64_t> offsets;
  bool is_whole = false;
  bool ends_line = false;

 private:
  std::string bytes_;
  std::deque<std::string> plain_;
};

/// dating.cc: dates the timestamps of `layout` that have no year or date: by their order in all of
/// `source` before `end`, and by its name or age.
void date_text_log(Layout& layout, const Plan& plan, const Source& source, std::uint64_t end);

/// records.cc: reads records that are a first line and the lines that continue it.
std::unique_ptr<FrontEnd> make_log_front_end(LogGrammar grammar, const Dialect& dialect);

}  // namespace cleave
