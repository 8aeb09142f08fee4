#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/url.h"

namespace cleave::remote {

/// The `http(s)://host:port` of each name node that may serve an `hdfs://` URL, by Hadoop's own
/// settings. A URL without a host gets that of the default file system. Throws a usage error if
/// the settings do not tell.
std::vector<std::string> name_nodes_of(Url& url);

/// Whether the same settings give `hadoop.security.authentication` as `kerberos`.
bool hadoop_uses_kerberos();

/// `fs.permissions.umask-mode` from the same settings. Throws a usage error if it is no umask.
unsigned hadoop_umask();

/// Looks up keys in one file of Hadoop's format, which may be missing. An unknown key gives "".
std::function<std::string(const std::string& key)> settings_in(const std::string& file);

}  // namespace cleave::remote
