#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "incidents/event.h"
#include "io/descriptor.h"

namespace cleave::incidents {

struct LogFile {
  std::uint64_t number = 0;
  std::string path;
  std::string name;  ///< Without its folder or rotation: `app.log` for `old/app.log.2.gz`.
  std::uint64_t folder_key = 0;
  std::uint64_t key = 0;  ///< Of the folder and `name`, so the rotations of one log share it.
};

/// Numbers the files that records come from.
class LogFiles {
 public:
  /// Any thread may call this. The reference stays valid.
  const LogFile& named(std::string_view path);

  /// Requires that no thread is still calling `named`.
  const LogFile& operator[](std::uint64_t number) const { return files_[number]; }

 private:
  std::mutex mutex_;
  std::deque<LogFile> files_;
  std::unordered_map<std::string_view, std::uint64_t> numbers_;
};

// The rows that a pass over the logs stores. They hold only 64-bit numbers, so that DuckDB never
// has to move text. `kColumns` names every eight bytes of a row for SQL.

/// A record that may belong to an incident.
struct Entry {
  static constexpr std::string_view kColumns = "micros address trace thread size_and_flags";

  enum Flag : std::uint32_t {
    kError = 1,
    kMatchesRule = 2,  ///< It is an error that some rule may explain.
    kPrecursor = 4,
    kNearByTrace = 8,  ///< An error of its trace may be within the window.
    kNearByThread = 16,
  };

  std::int64_t time;
  std::uint64_t offset;
  std::uint64_t trace;   ///< Zero for none.
  std::uint64_t thread;  ///< A hash of the thread and its source.
  std::uint32_t size;
  std::uint32_t flags;

  /// If this is an error, the events of its incident share this key.
  [[nodiscard]] std::uint64_t key() const { return trace != 0 ? trace : thread; }
};

struct ErrorEntry {
  static constexpr std::string_view kColumns =
      "micros address trace thread size_and_flags code request template_key";
  Entry entry;
  std::uint64_t code;              ///< Zero for none.
  std::uint64_t request;           ///< Zero for none.
  std::uint64_t template_key = 0;  ///< Filled in when it is read back.
};

/// Consecutive records of one second.
struct SecondCount {
  static constexpr std::string_view kColumns = "tick records errors";
  std::int64_t second;
  std::int64_t records;
  std::int64_t errors;
};

struct Duration {
  static constexpr std::string_view kColumns = "series bits";
  std::int64_t series;  ///< Twice the number of its column, plus one if the text named a unit.
  double duration;      ///< Not negative, so its bits sort as it does.
};

/// Where in the store the rows of one type lie, in the order of the input.
template <typename Row>
struct BlockList {
  struct Block {
    std::uint64_t offset;
    std::size_t rows;
  };

  std::vector<Block> blocks;
  std::uint64_t rows = 0;
};

/// Holds encoded events and blocks of rows. It fills `memory` first, and then a temporary file.
class Store {
 public:
  Store(const std::string& folder, std::uint64_t memory);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  void clear();

  /// These two make room at the end. One thread at a time may call them.
  std::uint64_t reserve(std::size_t bytes) { return std::exchange(size_, size_ + bytes); }
  template <typename Row>
  void reserve(BlockList<Row>& list, std::size_t rows) {
    if (rows > 0) list.blocks.push_back({reserve(rows * sizeof(Row)), rows});
    list.rows += rows;
  }

  /// Any thread may call these three.
  void write(std::uint64_t offset, std::span<const std::string_view> pieces) const;
  void read(std::uint64_t offset, std::span<char> out) const;

  template <typename Row>
  [[nodiscard]] std::vector<Row> read(const BlockList<Row>& list, std::size_t block) const {
    std::vector<Row> rows(list.blocks[block].rows);
    read(list.blocks[block].offset,
         {reinterpret_cast<char*>(rows.data()), rows.size() * sizeof(Row)});
    return rows;
  }

  /// The part of the store that is in memory.
  [[nodiscard]] std::string_view in_memory() const { return {memory_.data(), memory_.size()}; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  LogFiles files;
  BlockList<Entry> entries;
  BlockList<ErrorEntry> errors;
  BlockList<SecondCount> seconds;
  BlockList<Duration> durations;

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
  Event read(std::uint64_t offset, std::span<char> room);

  /// Bypasses the cache, for an event far from the last. Its text lasts until the next call.
  Event read(std::uint64_t offset, std::size_t size);

 private:
  struct Page {
    std::uint64_t start = UINT64_MAX;
    std::string bytes;
  };

  static constexpr std::size_t kPageBytes = 8 << 10;

  [[nodiscard]] Event decode(std::uint64_t offset, std::span<const char> bytes) const;
  std::string_view bytes_from(std::uint64_t offset);

  const Store& store_;
  std::vector<Page> pages_{512};
  std::string room_;
};

}  // namespace cleave::incidents
