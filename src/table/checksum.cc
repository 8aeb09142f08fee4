#include "table/checksum.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <isa-l/crc64.h>

#include <algorithm>
#include <vector>

#include "table/file_ops.h"

namespace cleave {

std::string file_checksum(const std::string& path, std::uint64_t size) {
  constexpr std::uint64_t kBlockBytes = 128 << 10;  // Stays in the cache from copy to sum.
  const Descriptor file = open_file(path, O_RDONLY);
  std::vector<char> block(std::min(size, kBlockBytes));
  std::uint64_t sum = 0;
  for (std::uint64_t offset = 0; offset < size;) {
    const std::size_t count =
        file.read_some(offset, {block.data(), std::min(size - offset, kBlockBytes)}, path);
    sum = crc64_ecma_refl(sum, reinterpret_cast<const unsigned char*>(block.data()), count);
    offset += count;
  }
  return fmt::format("crc64:{:016x}", sum);
}

}  // namespace cleave
