#include "write/table_folder.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "io/remote/store.h"
#include "io/storage/storage.h"
#include "io/url.h"

namespace cleave {
namespace {

std::string local_table_around(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code fault;
  const fs::path spelled = fs::absolute(path, fault);
  if (path == "-" || fs::is_other(spelled, fault)) return "";
  for (fs::path folder = fs::weakly_canonical(spelled, fault); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (fs::exists(folder / kDeltaLogFolder, fault) ||
        fs::exists(folder / kPlainLogFolder, fault) ||
        (folder.has_filename() && fs::exists(history_folder_of(folder) / "runs", fault))) {
      return folder;
    }
  }
  return "";
}

std::string remote_table_around(const std::string& url, const Control* control) {
  const auto store = remote::open_writable_store(url);
  const std::string path = store->start();
  for (std::size_t end = path.rfind('/'); end != std::string::npos && end > 0;
       end = path.rfind('/', end - 1)) {
    const std::string folder = path.substr(0, end);
    try {
      if (store->find(fmt::format("{}/{}", folder, kProbeFile), control)) {
        return store->name_of(folder);
      }
    } catch (const Error& fault) {
      if (fault.kind() != ErrorKind::kIo) throw;
      break;  // A user may have the right to write but not to list.
    }
  }
  return "";
}

}  // namespace

std::filesystem::path history_folder_of(const std::filesystem::path& table) {
  return table.parent_path() / fmt::format("_{}.cleave", table.filename().string());
}

void refuse_to_write_in_table(const std::string& path, const Control* control) {
  const std::string table = is_remote(path) ? remote_table_around(path, control)
                                            : local_table_around(without_file_scheme(path));
  if (table.empty()) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("writing '{}' would change the table '{}' behind its history; write "
                          "elsewhere, or load the rows with `cleave run`",
                          visible(shown_location(path)), visible(table)),
              {.file = shown_location(path)});
}

}  // namespace cleave
