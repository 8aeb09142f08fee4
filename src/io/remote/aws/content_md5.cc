#include "io/remote/aws/content_md5.h"

#include <arrow/util/base64.h>
#include <unistd.h>

#include <algorithm>

#include "core/digest.h"
#include "core/error.h"

namespace cleave::remote {

std::string content_md5(const Payload& payload) {
  constexpr std::uint64_t kReadBytes = 256 << 10;
  Digest digest(Digest::kMd5);
  digest.add(payload.text);
  std::string block(payload.file < 0 ? 0 : kReadBytes, '\0');
  for (std::uint64_t done = payload.text.size(); done < payload.size;) {
    const ssize_t count =
        ::pread(payload.file, block.data(), std::min(kReadBytes, payload.size - done),
                static_cast<off_t>(payload.offset + done));
    if (count <= 0) throw Error(ErrorKind::kIo, "cannot read back the file that is to be uploaded");
    digest.add(std::string_view(block).substr(0, count));
    done += count;
  }
  const std::string hex = digest.hex();
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  return arrow::util::base64_encode(bytes);
}

}  // namespace cleave::remote
