#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {

/// The bytes of a file. Throws an error of `kind` if it cannot be read or has more than `most`.
inline std::string read_small_file(const std::string& path, std::size_t most, ErrorKind kind) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  std::string bytes;
  std::string block(std::size_t{16} << 10, '\0');
  for (std::size_t count = 1; file != nullptr && count > 0 && bytes.size() <= most;) {
    count = std::fread(block.data(), 1, block.size(), file.get());
    bytes.append(block, 0, count);
  }
  if (file != nullptr && std::ferror(file.get()) == 0 && bytes.size() <= most) return bytes;
  throw Error(kind, fmt::format("cannot read {}: {}", visible(path),
                                bytes.size() > most ? "it has more than " + counted(most, "byte")
                                                    : std::generic_category().message(errno)));
}

}  // namespace cleave
