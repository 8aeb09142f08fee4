// Computes the permissions of files that cleave creates on HDFS. It does no I/O.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::remote {

/// What Hadoop's client asks for, before the umask or a default ACL takes bits away.
inline constexpr unsigned kNewFileMode = 0666;
inline constexpr unsigned kNewFolderMode = 0777;

/// Reads `027` or `u=rwx,g=rx,o=` as Hadoop does. Nothing if Hadoop would refuse it.
std::optional<unsigned> parse_umask(std::string_view text);

struct Permissions {
  unsigned mode = 0;             ///< With an ACL, the group's bits are its mask.
  std::vector<std::string> acl;  ///< Further entries, such as `user:ann:r--` and `group::---`.

  /// The mode and the entries, as SETACL takes them.
  [[nodiscard]] std::string acl_spec() const;
};

/// The mode that a new file gets in a folder with these ACL entries.
unsigned mode_of_new_file(std::span<const std::string> folder_acl, unsigned umask);

/// The permissions of a file that replaces `old`: what both `old` and `new_mode` allow.
Permissions permissions_to_replace(Permissions old, unsigned new_mode, bool keeps_group);

}  // namespace cleave::remote
