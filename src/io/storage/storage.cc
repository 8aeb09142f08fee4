#include "io/storage/storage.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <fmt/format.h>
#include <isa-l/crc64.h>

#include <algorithm>
#include <random>

#include "core/arrow_check.h"
#include "core/pipeline.h"

namespace cleave {

std::string Storage::at(std::string_view path) const { return path_in(root_, path); }

void Storage::throw_if_cancelled() const {
  if (control_ != nullptr) control_->throw_if_cancelled();
}

std::shared_ptr<arrow::io::RandomAccessFile> Storage::open(const std::string& path) const {
  if (is_local()) return unwrap(arrow::io::ReadableFile::Open(at(path)));
  return std::make_shared<arrow::io::BufferReader>(
      arrow::Buffer::FromString(get(path).value_or("")));
}

std::string Storage::checksum(const std::string& path) const {
  std::uint64_t sum = 0;
  const bool exists = read(path, [&](std::string_view bytes) {
    sum = crc64_ecma_refl(sum, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  });
  if (!exists) throw_fault("read", at(path), make_error_code(std::errc::no_such_file_or_directory));
  return fmt::format("crc64:{:016x}", sum);
}

void Storage::for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
  constexpr std::size_t kRequestsAtOnce = 16;
  const std::size_t threads = is_local() ? 1 : std::clamp<std::size_t>(count, 1, kRequestsAtOnce);
  parallel_for(static_cast<unsigned>(threads), count, work);
}

std::string random_uuid() {
  std::random_device random;
  const auto half = [&] { return random() & 0xffffU; };
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", random(), half(), half() >> 4U,
                     (half() >> 2U) | 0x8000U, half(), random());
}

}  // namespace cleave
