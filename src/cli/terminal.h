#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "core/control.h"
#include "core/ticker.h"

namespace cleave::cli {

/// Writes data to stdout. Throws if that fails.
void print(std::string_view text);

/// Writes guesses, summaries and faults to stderr, from the start of a line.
void eprint(std::string_view text);

/// The width in columns, or nothing if `descriptor` is not a terminal.
std::optional<std::size_t> terminal_width(int descriptor);

/// Shows a progress bar on stderr until it is destroyed, if that is a terminal and the job is slow.
class Progress {
 public:
  /// No bar is shown if `output` is stdout and that is a terminal too.
  explicit Progress(const Control& control, std::string_view output = {});
  ~Progress();

 private:
  bool is_drawn_ = false;
  std::optional<Ticker> ticker_;
};

}  // namespace cleave::cli
