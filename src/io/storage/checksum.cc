#include "io/storage/checksum.h"

#include <fmt/format.h>
#include <isa-l/crc64.h>

namespace cleave {

std::string file_checksum(const Storage& storage, const std::string& path) {
  std::uint64_t sum = 0;
  const bool exists = storage.read(path, [&](std::string_view bytes) {
    sum = crc64_ecma_refl(sum, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  });
  if (!exists) {
    throw_fault("read", storage.at(path), make_error_code(std::errc::no_such_file_or_directory));
  }
  return fmt::format("crc64:{:016x}", sum);
}

}  // namespace cleave
