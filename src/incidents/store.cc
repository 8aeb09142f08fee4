#include "incidents/store.h"

#include <fcntl.h>
#include <unistd.h>

#include "write/output.h"

namespace cleave::incidents {

Store::Store(const std::string& folder)
    : path_(folder + "/events"),
      file_(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (!file_.is_open()) throw_errno("make", path_);
  unlink(path_.c_str());  // Even a killed process then leaves none of the logs behind.
}

void Store::clear() {
  size_ = 0;
  entries = {};
  failures = {};
  ticks = {};
  laps = {};
}

void Store::write(std::uint64_t offset, std::span<const std::string_view> pieces) const {
  write_fully(file_, offset, pieces, path_);
}

void Store::read(std::uint64_t offset, std::span<char> out) const {
  for (std::size_t done = 0; done < out.size();) {
    done += file_.read_some(offset + done, out.subspan(done), path_);
  }
}

std::string_view EventReader::bytes_from(std::uint64_t offset) {
  const std::uint64_t start = offset - offset % kPageBytes;
  Page& page = pages_[offset / kPageBytes % pages_.size()];
  if (page.start != start) {
    page.bytes.resize(std::min<std::uint64_t>(kPageBytes, store_.size() - start));
    store_.read(start, page.bytes);
    page.start = start;
  }
  return std::string_view(page.bytes).substr(offset - start);
}

Event EventReader::read(std::uint64_t place, std::span<char> room) {
  for (std::size_t done = 0; done < room.size();) {
    done += bytes_from(place + done).copy(&room[done], room.size() - done);
  }
  Event event = Event::decode({room.data(), room.size()});
  const LogFile& file = store_.files[event.file_number];
  event.place = place;
  event.file = file.path;
  event.source = event.service.empty() ? file.name : event.service;
  return event;
}

Event EventReader::read(std::uint64_t place, std::size_t size) {
  room_.resize(size);
  return read(place, room_);
}

}  // namespace cleave::incidents
