#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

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

}  // namespace cleave::incidents
