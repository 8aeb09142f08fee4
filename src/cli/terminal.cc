#include "cli/terminal.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <system_error>

#include "io/local/screen.h"

namespace cleave::cli {
namespace {

constexpr std::size_t kUsualWidth = 80;
constexpr std::size_t kBarWidth = 30;
constexpr std::chrono::milliseconds kRedrawPeriod{100};
constexpr std::string_view kEraseLine = "\r\x1b[K";

void write_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

// In `cleave ... | cat` on a terminal, waits for the reader to take the last rows, so that the
// summary comes after them. It gives up on a reader that has stopped, such as a pager.
void wait_for_stdout_reader() {
  constexpr int kPauseMilliseconds = 10;
  constexpr int kMostIdlePauses = 50;
  struct stat status{};
  if (isatty(STDERR_FILENO) != 1 || fstat(STDOUT_FILENO, &status) != 0 ||
      !S_ISFIFO(status.st_mode)) {
    return;
  }
  pollfd closed{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  int left = 0;
  for (int idle = 0; idle < kMostIdlePauses;) {
    const int before = left;
    if (ioctl(STDOUT_FILENO, FIONREAD, &left) != 0) return;
    // The last pause lets the reader print what it has taken.
    if (poll(&closed, 1, kPauseMilliseconds) != 0 || left == 0) return;
    idle = left == before ? idle + 1 : 0;
  }
}

std::string progress_line(std::uint64_t done, std::uint64_t total) {
  const double megabytes = static_cast<double>(done) / 1e6;
  if (total == 0) return fmt::format("{:.1f} MB", megabytes);
  done = std::min(done, total);
  return fmt::format("{:3}% [{:<{}}] {:.1f} of {:.1f} MB", done * 100 / total,
                     std::string(done * kBarWidth / total, '#'), kBarWidth, megabytes,
                     static_cast<double>(total) / 1e6);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(ErrorKind::kIo,
                "cannot write to stdout: " + std::generic_category().message(errno));
  }
  if (shows_beside_stderr(STDOUT_FILENO)) note_shown(text);
}

void eprint(std::string_view text) {
  // Once is enough for the several lines of a summary.
  static std::once_flag drained;
  std::call_once(drained, wait_for_stdout_reader);
  if (is_line_open()) {
    write_to_stderr("\n");
    note_shown("\n");
  }
  write_to_stderr(text);
}

std::optional<std::size_t> terminal_width(int descriptor) {
  winsize size = {};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

Progress::Progress(const Control& control, std::string_view output) {
  const std::optional<std::size_t> width = terminal_width(STDERR_FILENO);
  if (!width || (output == "-" && isatty(STDOUT_FILENO) == 1)) return;
  ticker_.emplace(kRedrawPeriod, [this, &control, width] {
    const std::string line = progress_line(control.bytes_done, control.bytes_total);
    if (is_line_open()) return;  // The bar would erase data.
    write_to_stderr(fmt::format("{}{:.{}}", kEraseLine, line, *width - 1));
    is_drawn_ = true;
  });
}

Progress::~Progress() {
  ticker_.reset();
  if (is_drawn_ && !is_line_open()) write_to_stderr(kEraseLine);
}

}  // namespace cleave::cli
