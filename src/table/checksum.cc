#include "table/checksum.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <isa-l/crc64.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "core/error.h"
#include "core/strings.h"
#include "table/file_ops.h"

namespace cleave {

std::string file_checksum(const std::string& path, std::uint64_t size) {
  constexpr std::uint64_t kBlockBytes = 128 << 10;  // Stays in the cache from copy to sum.
  const OpenFile file(path, O_RDONLY);
  std::vector<unsigned char> block(std::min(size, kBlockBytes));
  std::uint64_t sum = 0;
  while (size > 0) {
    const ssize_t count = read(file.descriptor(), block.data(), std::min(size, kBlockBytes));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_on_file("read", path, errno);
    if (count == 0) {
      throw Error(ErrorKind::kIo, fmt::format("'{}' shrank while it was read", visible(path)),
                  {.file = path});
    }
    sum = crc64_ecma_refl(sum, block.data(), count);
    size -= count;
  }
  return fmt::format("crc64:{:016x}", sum);
}

}  // namespace cleave
