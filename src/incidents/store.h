#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "incidents/event.h"
#include "incidents/files.h"
#include "io/descriptor.h"

namespace cleave::incidents {

// What a pass over the logs keeps of them. These rows hold nothing but 64-bit numbers, so that
// DuckDB can take any of them and never has to move text.

/// A record that may belong to an incident.
struct Entry {
  enum Flag : std::uint32_t {
    kError = 1,
    kMatchesRule = 2,  ///< As an error.
    kPrecursor = 4,
    kNearByTrace = 8,  ///< An error of its trace may be within the window.
    kNearByThread = 16,
  };

  std::int64_t time;
  std::uint64_t place;
  std::uint64_t trace;   ///< Zero for none.
  std::uint64_t thread;  ///< Of the thread and its source.
  std::uint32_t size;
  std::uint32_t flags;

  /// What gathers the events of its incident, if it is an error.
  [[nodiscard]] std::uint64_t key() const { return trace != 0 ? trace : thread; }
};

struct Failure {
  Entry entry;
  std::uint64_t code;       ///< Zero for none.
  std::uint64_t request;    ///< Zero for none.
  std::uint64_t shape = 0;  ///< Of its template. Filled in when it is read back.
};

/// Consecutive records of one second.
struct Tick {
  std::int64_t second;
  std::int64_t records;
  std::int64_t errors;
};

struct Lap {
  std::int64_t series;  ///< Twice the number of its column, plus one if the text named a unit.
  double duration;      ///< Not negative, so its bits sort as it does.
};

/// Where in the store the rows of one type lie, in the order of the input.
template <typename Row>
struct Shelf {
  struct Block {
    std::uint64_t offset;
    std::size_t rows;
  };

  std::vector<Block> blocks;
  std::uint64_t rows = 0;
};

/// Encoded events and blocks of rows: the first in memory, and the rest in a temporary file.
class Store {
 public:
  Store(const std::string& folder, std::uint64_t memory);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  void clear();

  /// These two make room and return its offset. One thread at a time may call them.
  std::uint64_t reserve(std::size_t bytes) { return std::exchange(size_, size_ + bytes); }

  template <typename Row>
  std::uint64_t reserve(Shelf<Row>& shelf, std::size_t rows) {
    if (rows > 0) shelf.blocks.push_back({size_, rows});
    shelf.rows += rows;
    return reserve(rows * sizeof(Row));
  }

  /// Any thread may call these three.
  void write(std::uint64_t offset, std::span<const std::string_view> pieces) const;
  void read(std::uint64_t offset, std::span<char> out) const;

  template <typename Row>
  [[nodiscard]] std::vector<Row> read(const Shelf<Row>& shelf, std::size_t block) const {
    std::vector<Row> rows(shelf.blocks[block].rows);
    read(shelf.blocks[block].offset,
         {reinterpret_cast<char*>(rows.data()), rows.size() * sizeof(Row)});
    return rows;
  }

  /// The start of the store, which needs no reading.
  [[nodiscard]] std::string_view in_memory() const { return {memory_.data(), memory_.size()}; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  LogFiles files;
  Shelf<Entry> entries;
  Shelf<Failure> failures;
  Shelf<Tick> ticks;
  Shelf<Lap> laps;

 private:
  std::string path_;
  Descriptor file_;
  std::span<char> memory_;
  std::uint64_t size_ = 0;
};

/// Reads events back through a small cache. Each thread has its own.
class EventReader {
 public:
  explicit EventReader(const Store& store) : store_(store) {}

  /// The event's text goes to `room`, which has the size of its entry.
  Event read(std::uint64_t place, std::span<char> room);

  /// For an event far from the last, so past the cache. Its text lasts until the next call.
  Event read(std::uint64_t place, std::size_t size);

 private:
  struct Page {
    std::uint64_t start = UINT64_MAX;
    std::string bytes;
  };

  static constexpr std::size_t kPageBytes = 8 << 10;

  [[nodiscard]] Event decode(std::uint64_t place, std::span<const char> bytes) const;
  std::string_view bytes_from(std::uint64_t offset);

  const Store& store_;
  std::vector<Page> pages_{512};
  std::string room_;
};

}  // namespace cleave::incidents
