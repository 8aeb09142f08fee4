#include "io/local/screen.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

namespace cleave {
namespace {

std::atomic<char> last_shown_byte = '\n';

}  // namespace

bool shows_beside_stderr(int descriptor) {
  struct stat data{};
  struct stat messages{};
  if (fstat(descriptor, &data) != 0 || fstat(STDERR_FILENO, &messages) != 0) return false;
  if (data.st_dev == messages.st_dev && data.st_ino == messages.st_ino) return true;
  return isatty(STDERR_FILENO) == 1 && (S_ISFIFO(data.st_mode) || isatty(descriptor) == 1);
}

void note_shown(std::string_view bytes) {
  if (!bytes.empty()) last_shown_byte = bytes.back();
}

bool is_line_open() { return last_shown_byte != '\n'; }

}  // namespace cleave
