#include "contract/stored_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "io/descriptor.h"
#include "io/local/local_input.h"
#include "io/remote/remote_input.h"

namespace cleave {
namespace {

constexpr std::uint64_t kStoredBlockBytes = 256 << 10;

void pass_blocks(const Control* control, const TakeBytes& take,
                 const std::function<std::size_t(std::uint64_t, std::span<char>)>& read) {
  const auto block = std::make_unique_for_overwrite<std::array<char, kStoredBlockBytes>>();
  for (std::uint64_t offset = 0;;) {
    if (control != nullptr) control->throw_if_cancelled();
    const std::size_t count = read(offset, *block);
    if (count == 0) return;
    take({block->data(), count});
    offset += count;
  }
}

}  // namespace

std::shared_ptr<Input> find_local_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  return local_input(path, status);
}

std::shared_ptr<Input> find_beside(const Input& input, const std::string& name,
                                   const Control* control) {
  const auto* far = dynamic_cast<const remote::RemoteInput*>(&input);
  return far != nullptr ? far->find_beside(name, control) : find_local_file(name);
}

bool is_same_file(const Input& one, const Input& other) {
  const auto* first = dynamic_cast<const LocalInput*>(&one);
  const auto* second = dynamic_cast<const LocalInput*>(&other);
  return first != nullptr && second != nullptr && first->identity() == second->identity();
}

void read_content(Input& input, const Control* control, const TakeBytes& take,
                  std::uint64_t enough) {
  const auto text = input.open({.binary = true, .control = control});
  pass_blocks(control, take, [&](std::uint64_t offset, std::span<char> room) {
    text->release(offset);
    return offset < enough ? text->read_at(offset, room) : 0;
  });
}

void read_stored(Input& input, const Control* control, const TakeBytes& take) {
  const auto* far = dynamic_cast<const remote::RemoteInput*>(&input);
  if (const auto served = far != nullptr ? far->open_stored(control) : nullptr) {
    return pass_blocks(control, take, std::bind_front(&StoredBytes::read, served.get()));
  }
  if (far != nullptr || !input.file_status()) return read_content(input, control, take);
  const Descriptor file(::open(input.name().c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) throw_errno("open", input.name());
  const std::uint64_t size = input.stored_size().value_or(0);
  pass_blocks(control, take, [&](std::uint64_t offset, std::span<char> room) {
    room = room.first(std::min<std::uint64_t>(room.size(), size - offset));
    return room.empty() ? 0 : file.read_some(offset, room, input.name());
  });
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
