#include "table/model/task_folder.h"

#include <fmt/format.h>

#include <filesystem>

#include "io/url.h"
#include "table/model/run_record.h"

namespace cleave {
namespace {

constexpr std::string_view kOpenMarker = "/open";

std::string task_folders() { return fmt::format("{}/tasks", kOwnFolder); }

// Starts a task folder's name, so that the names sort by time.
std::string day_and_hour(std::chrono::system_clock::time_point time) {
  return utc_text(time).substr(0, std::string_view("2024-03-01T08").size());
}

}  // namespace

TaskFolder::TaskFolder(const std::string& table, const std::string& near) {
  const std::string id = random_uuid();
  if (is_remote(table)) {
    remote_ = remote_storage(table, nullptr);  // No control: a cancelled run must clear up too.
    path_ =
        fmt::format("{}/{}-{}", task_folders(), day_and_hour(std::chrono::system_clock::now()), id);
    remote_->put(path_ + std::string(kOpenMarker), "");
    return;
  }
  std::filesystem::path parent = std::filesystem::absolute(near).lexically_normal();
  while (!path_exists(parent)) parent = parent.parent_path();
  path_ = parent / (".cleave-tasks-" + id);
  FileOps().make_folder(path_);
}

// The folder is closed before it is deleted, so that tasks that still run cannot add to it.
TaskFolder::~TaskFolder() {
  try {
    if (remote_) {
      remote_->remove(path_ + std::string(kOpenMarker));
      remote_->remove_folder(path_);
    } else {
      FileOps().rename(path_, path_ + "-done");
      FileOps().remove(path_ + "-done");
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing reads what is left
  }
}

bool is_open_to_tasks(const Storage& storage, const std::string& path) {
  return storage.size_of(storage.is_local() ? path : path + std::string(kOpenMarker)).has_value();
}

void remove_old_task_folders(Storage& table) {
  const std::string oldest = day_and_hour(std::chrono::system_clock::now() - std::chrono::days(1));
  for (const std::string& name : table.list(task_folders(), "")) {
    if (name < oldest) table.remove_folder(task_folders() + '/' + name);
  }
}

}  // namespace cleave
