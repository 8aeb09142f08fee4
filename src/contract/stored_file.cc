#include "contract/stored_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "io/descriptor.h"
#include "io/local_file.h"
#include "io/remote/remote_input.h"

namespace cleave {
namespace {

constexpr std::uint64_t kStoredBlockBytes = 256 << 10;

}  // namespace

std::optional<std::int64_t> change_time_ns(const Input& input) {
  const auto* local = dynamic_cast<const LocalInput*>(&input);
  struct stat status{};
  if (local == nullptr || !input.stored_size() || ::stat(input.name().c_str(), &status) != 0 ||
      FileIdentity(status) != local->identity()) {
    return std::nullopt;
  }
  return status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
}

void read_stored(Input& input, std::uint64_t most, const Control* control,
                 const std::function<void(std::string_view)>& take, bool unpack) {
  Descriptor file;
  std::unique_ptr<Text> piped;
  const auto* far = dynamic_cast<const remote::RemoteInput*>(&input);
  const std::unique_ptr<StoredBytes> served =
      far != nullptr && !unpack ? far->open_stored(control) : nullptr;
  if (!unpack && change_time_ns(input)) {
    file = Descriptor(::open(input.name().c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.is_open()) throw_errno("open", input.name());
    most = std::min(most, input.stored_size().value_or(0));
  } else if (!served) {
    piped = input.open({.binary = true, .control = control});
  }
  std::string block(std::min(most, kStoredBlockBytes), '\0');
  for (std::uint64_t offset = 0; offset < most;) {
    if (control != nullptr) control->throw_if_cancelled();
    const std::span room(block.data(), std::min<std::uint64_t>(block.size(), most - offset));
    const std::size_t count = served  ? served->read(offset, room)
                              : piped ? piped->read_at(offset, room)
                                      : file.read_some(offset, room, input.name());
    if (count == 0) return;
    take({block.data(), count});
    offset += count;
    if (piped) piped->release(offset);
  }
}

std::string text_at(Input& input, const OpenOptions& options, std::uint64_t offset,
                    std::size_t count) {
  const auto text = input.open(options);
  for (std::uint64_t passed = 0; !text->seekable() && passed < offset;
       passed += kStoredBlockBytes) {
    char byte = 0;
    if (text->read_at(passed, {&byte, 1}) == 0) return "";
    text->release(passed);
  }
  std::string bytes(count, '\0');
  bytes.resize(text->read_at(offset, bytes));
  return bytes;
}

}  // namespace cleave
