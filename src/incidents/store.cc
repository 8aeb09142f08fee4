#include "incidents/store.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "io/storage/output.h"

namespace cleave::incidents {

Store::Store(const std::string& folder, std::uint64_t memory)
    : path_(folder + "/events"),
      file_(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (!file_.is_open()) throw_errno("make", path_);
  unlink(path_.c_str());  // Even a killed process then leaves none of the logs behind.
  // Only pages that are written take memory. If the mapping fails, everything goes to the file.
  void* start = mmap(nullptr, memory, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start != MAP_FAILED) memory_ = {static_cast<char*>(start), memory};
}

Store::~Store() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

void Store::clear() {
  size_ = 0;
  entries = {};
  errors = {};
  seconds = {};
  durations = {};
}

void Store::write(std::uint64_t offset, std::span<const std::string_view> pieces) const {
  constexpr int kPopulateForWriting = 23;  // MADV_POPULATE_WRITE, which older headers lack.
  constexpr std::uint64_t kMemoryPageBytes = 4096;
  std::vector<std::string_view> rest;
  for (std::string_view piece : pieces) {
    if (offset < memory_.size()) {
      const std::size_t count = std::min(piece.size(), memory_.size() - offset);
      const std::size_t lead = offset % kMemoryPageBytes;
      madvise(&memory_[offset - lead], lead + count, kPopulateForWriting);  // Avoids page faults.
      offset += piece.copy(&memory_[offset], count);
      piece.remove_prefix(count);
    }
    if (!piece.empty()) rest.push_back(piece);
  }
  if (!rest.empty()) write_fully(file_, offset - memory_.size(), rest, path_);
}

void Store::read(std::uint64_t offset, std::span<char> out) const {
  std::size_t done = offset < memory_.size() ? in_memory().copy(out.data(), out.size(), offset) : 0;
  while (done < out.size()) {
    done += file_.read_some(offset + done - memory_.size(), out.subspan(done), path_);
  }
}

std::string_view EventReader::bytes_from(std::uint64_t offset) {
  if (offset < store_.in_memory().size()) return store_.in_memory().substr(offset);
  const std::uint64_t start = offset - offset % kPageBytes;
  Page& page = pages_[offset / kPageBytes % pages_.size()];
  if (page.start != start) {
    page.bytes.resize(std::min<std::uint64_t>(kPageBytes, store_.size() - start));
    store_.read(start, page.bytes);
    page.start = start;
  }
  return std::string_view(page.bytes).substr(offset - start);
}

Event EventReader::read(std::uint64_t offset, std::span<char> room) {
  for (std::size_t done = 0; done < room.size();) {
    done += bytes_from(offset + done).copy(&room[done], room.size() - done);
  }
  return decode(offset, room);
}

Event EventReader::decode(std::uint64_t offset, std::span<const char> bytes) const {
  Event event = Event::decode({bytes.data(), bytes.size()});
  const LogFile& file = store_.files[event.file_number];
  event.offset = offset;
  event.file = file.path;
  event.source = event.service.empty() ? file.name : event.service;
  return event;
}

Event EventReader::read(std::uint64_t offset, std::size_t size) {
  room_.resize(size);
  store_.read(offset, room_);
  return decode(offset, room_);
}

}  // namespace cleave::incidents
