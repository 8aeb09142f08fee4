#pragma once

#include <map>
#include <string>
#include <vector>

#include "contract/feeds/files/freshness.h"
#include "native/files.h"

namespace cleave::spark {

/// The folder that a stream follows. A file is read only once, so it must be finished by then: it
/// needs its marker, if there is to be one, and must be quiet unless the marker is at least as new.
class Inbox {
 public:
  struct File {
    std::string name;
    std::string version;
    std::string complaint;  ///< Set if it was taken before and has changed, which ends the stream.
  };

  explicit Inbox(const Request& request);

  [[nodiscard]] const StreamSettings& settings() const { return stream_; }

  void note_taken(const std::string& name, std::string version);

  /// The files that are ready and not yet taken, oldest first. If it `waits`, those count too that
  /// become quiet within a few seconds.
  std::vector<File> look(bool waits, FileSearch search);

 private:
  struct Taken {
    std::string name;
    std::string version;
  };

  std::vector<InboxFile> list_new(const FileSearch& search, std::vector<File>& changed);
  void judge(InboxFile& file);

  const std::vector<std::string> paths_;
  ReadSettings settings_;
  const StreamSettings& stream_;
  Freshness freshness_;
  std::map<std::string, Taken, std::less<>> taken_;  // By name without a compression ending.
};

}  // namespace cleave::spark
