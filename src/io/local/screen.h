// Lets a message on stderr start on a new line when data is written to the same terminal or file.
#pragma once

#include <string_view>

namespace cleave {

/// Whether output to `descriptor` may be mixed with stderr: it is the same terminal, pipe or file,
/// or a pipe whose reader may print to stderr's terminal.
bool shows_beside_stderr(int descriptor);

/// Records that `bytes` were written to such a descriptor.
void note_shown(std::string_view bytes);

/// Whether those bytes stop in the middle of a line.
bool is_line_open();

}  // namespace cleave
