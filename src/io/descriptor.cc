#include "io/descriptor.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {

void throw_errno(std::string_view action, const std::string& name) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(ErrorKind::kIo, "cannot " + std::string(action) + " " + visible(name) + ": " + cause,
              {.file = name});
}

Descriptor::~Descriptor() {
  if (is_open()) ::close(number_);
}

std::size_t Descriptor::read_some(std::uint64_t offset, std::span<char> out,
                                  const std::string& name) const {
  while (true) {
    const ssize_t count = ::pread(number_, out.data(), out.size(), static_cast<off_t>(offset));
    if (count > 0) return static_cast<std::size_t>(count);
    if (count == 0) {
      throw Error(ErrorKind::kIo,
                  visible(name) + " shrank while it was being read; try again once it is complete",
                  {.file = name});
    }
    if (errno != EINTR) throw_errno("read", name);
  }
}

}  // namespace cleave
