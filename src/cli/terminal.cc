#include "cli/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <system_error>

namespace cleave::cli {
namespace {

constexpr std::size_t kUsualWidth = 80;
constexpr std::size_t kBarWidth = 30;
constexpr std::chrono::milliseconds kRedrawPeriod{100};
constexpr std::string_view kEraseLine = "\r\x1b[K";

std::string progress_line(std::uint64_t done, std::uint64_t total) {
  const double megabytes = static_cast<double>(done) / 1e6;
  if (total == 0) return fmt::format("{:.1f} MB", megabytes);
  done = std::min(done, total);
  return fmt::format("{:3}% [{:<{}}] {:.1f} of {:.1f} MB", done * 100 / total,
                     std::string(done * kBarWidth / total, '#'), kBarWidth, megabytes,
                     static_cast<double>(total) / 1e6);
}

void draw_progress(const std::stop_token& stop, const Control& control, std::size_t width) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  bool drawn = false;
  while (!stopped.wait_for(lock, stop, kRedrawPeriod, [&] { return stop.stop_requested(); })) {
    const std::string line = progress_line(control.bytes_done, control.bytes_total);
    tell(fmt::format("{}{:.{}}", kEraseLine, line, width - 1));
    drawn = true;
  }
  if (drawn) tell(kEraseLine);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(ErrorKind::kIo,
                "cannot write to stdout: " + std::generic_category().message(errno));
  }
}

void tell(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::optional<std::size_t> terminal_width(int descriptor) {
  winsize size = {};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

Progress::Progress(const Control& control, std::string_view output) {
  const std::optional<std::size_t> width = terminal_width(STDERR_FILENO);
  if (!width || (output == "-" && isatty(STDOUT_FILENO) == 1)) return;
  thread_ = std::jthread(draw_progress, std::cref(control), *width);
}

}  // namespace cleave::cli
